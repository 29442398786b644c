/* An order of points in which neighbours tend to be close: the leaves of a k-d tree. */
#pragma once

#include "numeric/nearest.h"

/* Fills in a permutation in which each run of `cell_size` points is a leaf. `points.scale` must be
 * given. O(count x log count) time. */
void order_in_cells(Points points, size_t cell_size, uint32_t *members);
