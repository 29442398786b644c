/* Weighted affinity propagation (Frey and Dueck 2007), finished by exemplar swaps.
 *
 * It chooses exemplars to lower the sum of their prices and of every point's weight times its
 * squared distance to its exemplar. Messages pass only between pairs that could be joined in a good
 * answer. The result is the same on every SIMD level and thread count. */
#pragma once

#include "numeric/nearest.h"

typedef struct Propagation {
    Points points; /* at least one; `scale` must be given */
    const double *weights;
    const double *prices; /* of making each point an exemplar: minus its preference, at least 0 */
    double damping;
    uint64_t max_rounds, seed;
    size_t pair_limit; /* the most pairs to hold messages for, at 12 bytes each */
    SimdLevel simd;
    Pool *pool;
} Propagation;

typedef enum PropagationEnd {
    PROPAGATION_CONVERGED,
    PROPAGATION_STOPPED,   /* at max_rounds; the answer is still whole */
    PROPAGATION_TOO_LARGE, /* past pair_limit; there is no answer */
    PROPAGATION_NO_MEMORY,
} PropagationEnd;

/* Gives each point the index of its exemplar. Finding the pairs takes O(count^2 x width) time and
 * count^2 / 16 bytes; a round is linear in the pairs. */
PropagationEnd propagate(const Propagation *problem, uint32_t *exemplars);
