/* How far from its centre a row may lie before it is an outlier. */
#pragma once

#include "model/summaries.h"

/* Fills in one fence for each of `groups`, which pools `pieces` as `places` says. False when memory
 * runs out. */
bool place_fences(const Summaries *pieces, const uint32_t *places, const Summaries *groups,
                  const double *factors, double *fences);
