/* `shoal site` and `shoal coordinator`. */
#pragma once

#include "base/option.h"

typedef struct Call Call;

typedef struct RemoteOptions {
    const char *broker, *job, *id, *ca, *redis;
    const char *parent, *parent_broker;
    const char *queue, *queue_header, *publish;
    Span report_every, late_after, idle, broker_timeout;
    bool fresh;
} RemoteOptions;

extern const Option remote_options[];

bool site_command(Call *call, Error *error);
bool coordinator_command(Call *call, Error *error);
