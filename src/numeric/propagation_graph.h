/* The pairs that messages pass between. Private to the propagation_* files.
 *
 * Points are put in an order that keeps neighbours together, and each holds costs for whole tiles
 * of TILE consecutive candidates, so that every loop runs on full vectors without a gather. */
#pragma once

#include "numeric/propagation.h"

enum { TILE = 16 };

/* Costs are in units of the highest price, and stop here. A point's cost to itself and to padding
 * is this too, which keeps those cells out of every choice. */
#define FAR_COST 4.0F

typedef struct PairGraph {
    size_t count, padded; /* points, and the same rounded up to whole tiles */
    uint32_t *members;    /* the problem's index of each point */
    float *prices;
    size_t *starts;    /* each point's first tile, and the end of the last */
    uint32_t *columns; /* each tile's first candidate */
    float *costs;      /* TILE for each tile */
} PairGraph;

/* False if there are too many pairs, or the arena has failed. */
bool pair_graph_build(PairGraph *graph, const Propagation *problem, Arena *arena);

/* Adds, drops and swaps exemplars while that lowers the cost, and gives each point its own. `open`
 * marks the exemplars to start from, and may mark none. False if the arena has failed. */
bool swap_exemplars(const PairGraph *graph, SimdLevel simd, int32_t *open, uint32_t *exemplars,
                    Arena *arena);
