/* Order statistics in linear time, by quickselect. Member i has the value values[i x stride], which
 * is not NaN. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Puts the `rank` lowest members first. */
void select_lowest(uint32_t *members, size_t count, size_t rank, const double *values,
                   size_t stride);

/* The value that this share of the members lie under. It reorders them; there is at least one. */
double select_share(uint32_t *members, size_t count, double share, const double *values,
                    size_t stride);

/* The same for members 0 to count - 1, from at most 255 of them, evenly spaced. */
double rough_quantile(const double *values, size_t count, size_t stride, double share);
