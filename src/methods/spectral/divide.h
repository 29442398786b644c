/* Divides the core's graph into groups with a low normalised cut. False means no memory. */
#pragma once

#include "methods/spectral/adaptive.h"
#include "numeric/cut.h"

/* Past this k, eigenvectors cost more than they gain, and joining tied nodes has the last word. */
enum { MOST_EMBEDDED = 100 };

typedef struct Division {
    const Context *context;
    const Core *core;
    Arena *arena;
    bool warm; /* the carried groups were the best start */
} Division;

/* Makes k groups, from 1 to the number of nodes; call it once. `carried` is an earlier answer for
 * some of the nodes, or NULL, and is overwritten. */
bool divide(Division *division, size_t k, uint32_t *carried, Cut *cut);
