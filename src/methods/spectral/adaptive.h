/* The adaptive-neighbour graph (Nie, Wang and Huang 2014) of a problem's core: all its points but
 * the loose ones, which are outliers and tiny groups far from the rest. */
#pragma once

#include "methods/spectral/solve.h"

typedef struct Core {
    Graph graph;
    uint32_t *components; /* each node's */
    size_t component_count;
    uint32_t *points;    /* each node's point */
    double *coordinates; /* each node's row */
    uint32_t *nodes;     /* each point's node; for a loose point, the nearest node */
    double least;        /* the fewest points of an ordinary cluster */
    double scale;

    /* An island is a loose group so tight and so far off that it may be a class. */
    uint32_t *islands; /* each point's island, numbered from the largest, or NO_NODE */
    size_t island_count;
} Core;

/* There are at least three points, and more than k. False when memory runs out. */
bool core_build(const Context *context, const Problem *problem, Arena *arena, Core *core);
