/* Finding which of 128 ranges a value lies in, without a branch. */
#pragma once

#include "base/simd.h"

#include <stddef.h>
#include <stdint.h>

enum { STRATA = 128 };

/* Where each stratum but the first starts, as a search tree: node i has the children 2i and 2i + 1,
 * and node 0 is unused. */
typedef struct Cuts {
    double nodes[STRATA];
} Cuts;

/* For a stratum from 1 on. Starts must not fall. */
void cuts_set(Cuts *cuts, size_t stratum, double start);

/* The stratum of each value, which lie `stride` apart. That of NaN is 0. */
void cuts_find(const Cuts *cuts, const double *values, size_t count, size_t stride, SimdLevel simd,
               uint8_t *strata);
