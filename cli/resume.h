/* --checkpoint: the engine's state, with where the command stood in its inputs and outputs. */
#pragma once

#include "cli/run.h"
#include "cli/run.pb-c.h"
#include "engine/stored.h"

typedef struct Resumed {
    Opened opened;
    const ShoalColumns *columns; /* as in `opened`, for as long as the run */
    const Progress__Run *progress;
} Resumed;

/* Reads the checkpoint if there is one, and sets run->resumed. */
bool resume_read(Run *run, Resumed *resumed, Error *error);

/* Replaces the run's fresh engine by the checkpoint's, if the two are the same job. */
bool resume_engine(Run *run, const Resumed *resumed, Error *error);

/* Does nothing without --checkpoint. */
bool run_checkpoint(Run *run, Error *error);
