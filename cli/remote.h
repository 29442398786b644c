/* `shoal site` and `shoal coordinator`. */
#pragma once

#include "base/option.h"

typedef struct Call Call;

typedef struct RemoteOptions {
    const char *broker, *job, *id;
} RemoteOptions;

extern const Option remote_options[];

bool site_command(Call *call, Error *error);
bool coordinator_command(Call *call, Error *error);
