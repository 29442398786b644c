/* Sampling at a rate: each row is kept or dropped on its own, so it can be written out at once. */
#pragma once

#include "base/context.h"

typedef struct RatePick {
    size_t index;  /* in the batch */
    double weight; /* the number of rows that it stands for: 1 over its chance */
} RatePick;

/* Lists the rows to keep, in order, and gives their number. `picks` has batch->rows.count places.
 * A row's chance is the rate or, with `weight`, min(1, rate x weight). The choice depends on the
 * seed, the feed and the row's number, never on how the rows are cut into batches. */
size_t sample_rate_pick(const Settings *settings, const Batch *batch, RatePick *picks);
