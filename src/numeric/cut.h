/* The normalised cut (Shi and Malik 2000) of a labelled graph, and local search that lowers it.
 * Scratch memory comes from the arena; false means that it ran out. */
#pragma once

#include "numeric/graph.h"

typedef struct Cut {
    size_t k;
    uint32_t *labels;
    double least; /* a group with less volume than this pays up to 1 more */
    double cost;  /* the sum over groups of the share of its volume that leaves it */
} Cut;

/* Moves single nodes between groups while that helps, and sets the cost. No group is emptied. */
bool cut_refine(const Graph *graph, Cut *cut, Arena *arena);

/* Starts with a group for each node of `top`, and refines on the way down to the finest rung. */
bool cut_descend(const Rung *top, double least, Arena *arena, Cut *cut);

/* Gives each NO_NODE label that of its most strongly tied labelled neighbour, spreading outward.
 * `complete` says whether that reached every node. */
bool cut_spread(const Graph *graph, uint32_t *labels, Arena *arena, bool *complete);
