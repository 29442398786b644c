/* The lowest eigenvectors of a graph's normalised Laplacian, I - D^-1/2 A D^-1/2.
 *
 * Subspace iteration with a Chebyshev filter (Zhou and Saad), on a block of a few more vectors than
 * are wanted, so that repeated eigenvalues are no trouble. Work is capped at a fixed number of
 * passes over the edges: the answer is meant for clustering, and is good to a few digits.
 */
#pragma once

#include "base/context.h"
#include "numeric/graph.h"

typedef struct Eigenvectors {
    size_t k;
    double *values;  /* k, rising */
    double *vectors; /* a row of k for each node */
} Eigenvectors;

/* `finest` is the graph, and k is at most its count. Without `labels` the solver climbs down from a
 * coarse rung of the ladder. With them, it starts warm from the indicators of those k groups.
 * The answer lives in the arena; false means that memory ran out. */
bool eigen_lowest(const Context *context, const Rung *finest, size_t k, const uint32_t *labels,
                  Arena *arena, Eigenvectors *found);
