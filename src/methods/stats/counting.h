/* Deals a batch's cells to a summary's sketches of distinct and frequent values. */
#pragma once

#include "methods/stats/summary.h"

/* `groups` is NULL where all rows belong to group 0. The limits are those of each sketch. */
bool count_values(const Context *context, Summary *summary, const ShoalRows *rows,
                  const uint32_t *groups, size_t hash_limit, size_t counter_limit, Error *error);
