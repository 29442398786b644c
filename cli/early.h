/* Early answers from a big file: estimates that tighten while the exact pass runs, or in its place.
 */
#pragma once

#include "cli/run.h"

/* Adds a watcher that shows estimates, if anyone is there to see them. */
bool early_attach(Run *run, Error *error);

/* The first rows of a sorted file mislead, so until the exact pass ends, an estimate stands in for
 * its result where there is one. */
bool early_describe(Run *run, Value *result, bool *described, Error *error);

/* For --until-error: prints an estimate and sets `answered`, if one gets tight enough. */
bool early_answer(Run *run, bool *answered, Error *error);
