/* The nearest of a set of centres, for many rows.
 *
 * Rows and centres are row-major doubles. Distance is the sum of ((x - c) * scale)^2 over the
 * columns; `scale` may be NULL for all ones. The search runs in float32 with a bound on its error,
 * and a row that the bound leaves in doubt is settled in double. So the answer is that of a plain
 * loop in double, with ties to the first centre, at every SIMD level and thread count. */
#pragma once

#include "base/memory.h"
#include "base/pool.h"
#include "base/simd.h"

#include <stdint.h>

#define NO_CENTER UINT32_MAX

typedef struct Points {
    const double *values; /* count x width */
    size_t count, width;
    const double *scale;
} Points;

/* Centres laid out for searching. Many threads may search one at a time. */
typedef struct Nearest Nearest;

/* Copies the centres, which must be finite, in about the time of 50 searches. NULL when memory runs
 * out. */
Nearest *nearest_new(Points centers, SimdLevel simd);
void nearest_free(Nearest *nearest);

/* Gives each row's centre and, unless `distances` is NULL, its squared distance. A row with a NaN,
 * or any row if there are no centres, gets NO_CENTER and NaN. `pool` may be NULL. False when memory
 * runs out. */
bool nearest_find(const Nearest *nearest, Pool *pool, const double *rows, size_t count,
                  uint32_t *found, double *distances);

/* nearest_new, nearest_find and nearest_free in one. */
bool nearest_once(Points centers, SimdLevel simd, Pool *pool, const double *rows, size_t count,
                  uint32_t *found, double *distances);

/* The squared distance from one row to every centre, in double. */
void nearest_distances(const Nearest *nearest, const double *row, double *distances);

/* Four running sums, so that it is quick and the same on every processor. */
ALWAYS_INLINE double squared_distance(const double *a, const double *b, const double *scale,
                                      size_t width) {
    typedef double Four __attribute__((vector_size(32), aligned(8), may_alias));
    Four sums = {0};
    size_t column = 0;
    for (; column + 4 <= width; column += 4) {
        Four gaps = *(const Four *)(a + column) - *(const Four *)(b + column);
        if (scale) gaps *= *(const Four *)(scale + column);
        sums += gaps * gaps;
    }
    double sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    for (; column < width; column++) {
        double gap = (a[column] - b[column]) * (scale ? scale[column] : 1);
        sum += gap * gap;
    }
    return sum;
}
