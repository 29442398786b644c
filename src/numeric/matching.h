/* The assignment problem, by the Hungarian method with shortest augmenting paths. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UNMATCHED UINT32_MAX

/* Pairs rows with columns, one to one, for the highest total of `gains` (rows x columns, row-major,
 * finite). Every row gets a column in `partner`, even at no gain, unless there are more rows than
 * columns: the rest are then UNMATCHED. It takes at most min^2 x max steps, and rows x columns when
 * the best pairs are plain. False when memory runs out. */
bool match_best(const double *gains, size_t rows, size_t columns, uint32_t *partner);
