/* The commands that open what a job saved. */
#pragma once

#include "cli/call.h"

bool assign_command(Call *call, Error *error);
bool inspect_command(Call *call, Error *error);
bool merge_command(Call *call, Error *error);

typedef struct ShoalJob Engine;

/* Opens a model or a checkpoint. */
bool saved_load(const char *path, size_t threads, Engine **engine, Error *error);
bool saved_write(const char *path, Engine *engine, Error *error);

/* Prints an engine's result in the call's format. */
bool saved_print(const Call *call, Engine *engine, Error *error);
