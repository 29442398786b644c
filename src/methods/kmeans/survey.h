/* What a search of a batch found, summed up by the threads that made it. Fetching every row's
 * figures from another core would cost more than the sums. */
#pragma once

#include "base/context.h"

enum { SURVEY_ROWS = 64 };
#define NO_ROW UINT32_MAX

/* Rows, each with its seed and its squared distance to it. */
typedef struct Covered {
    const double *rows;
    size_t count;
    uint32_t *seeds;
    double *distances;
} Covered;

/* Of SURVEY_ROWS rows. */
typedef struct Patch {
    double cost, farthest;
    size_t complete;
} Patch;

/* Start from {0}. */
typedef struct Survey {
    double cost; /* of the complete rows */
    size_t complete;
    Patch *patches;
    uint32_t *first_rows; /* of each seed, or NO_ROW */
    size_t patch_capacity, seed_capacity;
} Survey;

/* False when memory runs out. */
bool survey_take(Survey *survey, Covered covered, size_t seed_count, Pool *pool);
void survey_free(Survey *survey);
