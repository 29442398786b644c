/* Early answers from a big file: estimates that tighten while the exact pass runs, or in its place.
 */
#pragma once

#include "cli/run.h"

/* Adds a watcher that shows estimates, if anyone is there to see them. */
bool early_attach(Run *run, Error *error);

/* For --until-error: prints an estimate and sets `answered`, if one gets tight enough. */
bool early_answer(Run *run, bool *answered, Error *error);
