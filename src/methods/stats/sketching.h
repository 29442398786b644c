/* Deals a batch's numbers to a summary's percentile sketches. */
#pragma once

#include "methods/stats/summary.h"

/* `groups` is NULL where all rows belong to group 0. False when memory runs out. */
bool sketch_rows(const Context *context, Summary *summary, const ShoalRows *rows,
                 const uint32_t *groups, size_t exact_limit);
