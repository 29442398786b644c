/* The k nearest neighbours by squared Euclidean distance.
 *
 * Points sit in a k-d tree whose leaves are blocks for SIMD: small in few dimensions, where the
 * tree prunes, and large in many, where the search is mostly a scan. Leaves are read nearest first,
 * and a query stops after NEIGHBOUR_EFFORT points. So a search is exact up to that many points, and
 * at any size in few dimensions; past that it is approximate and its time stays near linear.
 * Results are the same at every SIMD level and thread count. No coordinate may be NaN.
 */
#pragma once

#include "base/context.h"
#include "base/memory.h"

enum { MOST_NEIGHBOURS = 31, NEIGHBOUR_EFFORT = 8192 };

/* A value as a tree takes it: so bounded that no sum of squares overflows. */
static inline double scaled_value(double value, double factor) {
    double scaled = MAX(value * factor, -1e140);
    return MIN(scaled, 1e140);
}

typedef struct NeighbourTree NeighbourTree;

/* `k` entries a query, nearest first. Distances are squared, and good to seven digits. */
typedef struct Neighbours {
    size_t count, k;
    uint32_t *index;
    double *distance;
} Neighbours;

/* Each of these allocates in the arena, and gives NULL or false when memory runs out. A list is
 * shorter than asked for when k passes MOST_NEIGHBOURS or the points on offer: read `found->k`. */

/* `points` is count x width, row after row, and must outlive the tree. */
NeighbourTree *neighbour_tree(const double *points, size_t count, size_t width, Arena *arena);

/* For each of the tree's points, the nearest others. */
bool neighbours_within(const Context *context, const NeighbourTree *tree, size_t k, Arena *arena,
                       Neighbours *found);

/* For each query, the nearest of the tree's points. */
bool neighbours_of(const Context *context, const NeighbourTree *tree, const double *queries,
                   size_t count, size_t k, Arena *arena, Neighbours *found);

/* The points in the order of the leaves, in which near points tend to be close together. */
const uint32_t *neighbour_tree_order(const NeighbourTree *tree);
