/* Early answers for `stats`: estimates with 95% intervals, from small blocks of the input read in
 * a seeded, scattered order. It reads no clock, so the same steps give the same bytes. */
#pragma once

#include "io/reader.h"

typedef struct Estimator Estimator;

/* Why this job can have no estimate, as a clause such as "the input is not a plain file"; or NULL
 * if it can. */
const char *estimator_obstacle(Reader *const *readers, size_t reader_count, const Context *context);

/* For a job with no obstacle. The readers and the context must outlast the estimator. */
bool estimator_new(Reader *const *readers, size_t reader_count, const Context *context,
                   Estimator **estimator, Error *error);
void estimator_free(Estimator *estimator);

/* Refuses, for --until-error, statistics of which none has an interval. */
bool estimator_check_target(const Context *context, Error *error);

/* Reads some more blocks: half a megabyte at first, and then half of what it has read, up to
 * 16 megabytes. */
bool estimator_step(Estimator *estimator, Error *error);

/* True when more steps are of no use and the exact pass should give the answer: much of the input
 * has been read, or its blocks cannot be read out of order. */
bool estimator_spent(const Estimator *estimator);

/* False while there is nothing honest to describe. */
bool estimator_ready(const Estimator *estimator);

/* The farthest that an end of an interval lies from its estimate, as a share of the estimate.
 * Infinity while any interval rests on too few blocks. Statistics that never have an interval do
 * not count, and the result's "note" names them. */
double estimator_error(const Estimator *estimator);

/* Fills in a whole result, from value_root: method, estimate, rows (read), total_rows, share,
 * error, skipped, columns, stats (each entry with "intervals") and perhaps a note. */
bool estimator_describe(const Estimator *estimator, Value *result, Error *error);
