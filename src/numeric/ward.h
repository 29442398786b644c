/* Ward's agglomeration of weighted points, by the nearest-neighbour chain. */
#pragma once

#include "base/simd.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct WardPoints {
    const double *rows; /* row after row */
    const double *weights;
    const double *factors; /* multiply each column */
    size_t width;
} WardPoints;

/* Joins the groups that hold two points, and adds `cost` to the squared error. */
typedef struct Merge {
    double cost;
    uint32_t first, second;
} Merge;

/* Writes the count - 1 merges that join the points `members` into one group. A merge never costs
 * less than those it builds on. O(count^2 x width) time and O(count x width) memory; the same on
 * every SIMD level. False when memory runs out. */
bool ward_merges(const WardPoints *points, const uint32_t *members, size_t count, SimdLevel simd,
                 Merge *merges);

/* Cheapest first. */
void ward_sort(Merge *merges, size_t count);

/* The root of a point in a union-find forest, for replaying merges. */
uint32_t ward_root(uint32_t *parents, uint32_t point);

/* Applies merges to `count` points, and numbers the groups in the order of their first points. */
void ward_cut(const Merge *merges, size_t merge_count, size_t count, uint32_t *groups);
