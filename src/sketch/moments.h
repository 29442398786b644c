/* Count, sum, extremes and central moments that merge and do not cancel.
 *
 * Powers are summed about an origin, which moves to the mean whenever the two drift apart, so at
 * most one digit is lost whatever the data's offset. The plain sum carries its rounding errors
 * along (Knuth's TwoSum), which gives it twice a double's precision. */
#pragma once

#include "base/simd.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Start from {0}. The other fields mean nothing while `count` is 0. */
typedef struct Moments {
    double count, sum, carry, min, max, origin;
    double powers[4]; /* the sums of (value - origin)^1 to ^4 */
    /* The part of `count` that has been scaled, and the sum of its weights' squares. */
    double scaled, scaled_squares;
} Moments;

void moments_merge(Moments *into, const Moments *from);
void moments_scale(Moments *moments, double factor);

/* As pandas defines them: the sample forms, and NaN for too few values. Once weights differ, the
 * size of the sample is Kish's effective one, as in pandas' ewm. */
double moments_sum(const Moments *moments);
double moments_mean(const Moments *moments);
double moments_variance(const Moments *moments);
double moments_skewness(const Moments *moments);
double moments_kurtosis(const Moments *moments);

/* The sum of (value - mean)^power, for a power of 2 to 4. */
double moments_central(const Moments *moments, int power);

/* ---- Many columns and groups ---- */

/* Each group holds each field for all its columns side by side, so that a row is added in vector
 * steps. Set the first three fields, and leave the rest 0. */
typedef struct MomentTable {
    size_t width;
    bool shape;  /* keep third and fourth powers */
    bool scales; /* keep what moments_scale needs */
    double *cells;
    size_t count, capacity; /* of groups */
} MomentTable;

/* The doubles in `cells` for each group. */
size_t moment_table_stride(const MomentTable *table);

/* Adds empty groups until there are `count`. */
bool moment_table_extend(MomentTable *table, size_t count);
void moment_table_free(MomentTable *table);

Moments moment_table_get(const MomentTable *table, size_t group, size_t column);
void moment_table_set(MomentTable *table, size_t group, size_t column, const Moments *moments);
void moment_table_merge(MomentTable *table, size_t group, size_t column, const Moments *moments);

/* Adds rows of `width` numbers, passing over NaN. `groups` is NULL if all belong to group 0.
 * Every SIMD level gives the same bits. */
void moment_table_add(MomentTable *table, const double *numbers, const uint32_t *groups,
                      size_t count, SimdLevel simd);
