/* Places rows through representative rows, since a centre says little about a ring.
 * False means that memory ran out. */
#pragma once

#include "model/summaries.h"
#include "numeric/neighbours.h"

/* Rows with a group each, ready for searching. */
typedef struct Atlas {
    Arena arena;
    size_t count;
    double *rows; /* in the input's units */
    uint32_t *groups;
    double *factors;
    const NeighbourTree *tree; /* of the scaled rows */
} Atlas;

/* Where a row falls: the group that its nearest rows vote for, and the nearest of that group. */
typedef struct Spot {
    uint32_t group; /* NO_GROUP for a row with a missing value, or in an empty atlas */
    uint32_t anchor;
    double distance;
} Spot;

/* Replaces the atlas with a copy of the rows whose group is not NO_GROUP. */
bool atlas_fill(Atlas *atlas, size_t width, const double *rows, const uint32_t *groups,
                size_t count, const double *factors);

bool atlas_find(const Atlas *atlas, const Context *context, const double *rows, size_t count,
                Spot *spots);

/* Gives each group the distance from its rows beyond which a row is an outlier, and marks the
 * atlas's own rows that are that far from the others. */
bool atlas_fences(const Atlas *atlas, const Context *context, size_t group_count, double *fences,
                  bool *strays);
