/* The progress bar on a terminal. */
#pragma once

#include "cli/run.h"

bool progress_attach(Run *run, Error *error);

/* Whether someone is there to see it. */
bool progress_is_seen(const Run *run);
