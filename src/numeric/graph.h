/* Sparse undirected graphs with positive weights, and the ladder of their coarser versions.
 * Everything lives in an arena; false means that memory ran out. */
#pragma once

#include "base/memory.h"

#include <stdint.h>

#define NO_NODE UINT32_MAX

/* Each edge is listed at both ends. A node's volume is its `inner` weight plus its edges. */
typedef struct Graph {
    size_t count;
    size_t *start; /* count + 1 */
    uint32_t *target;
    double *weight;
    double *volume, *inner;
} Graph;

#define FOR_EACH_EDGE(edge, graph, node)                                                           \
    for (size_t edge = (graph)->start[node]; (edge) < (graph)->start[(node) + 1]; (edge)++)

/* A = (W + W') / 2, where row i of W has `degree` targets and weights. A weight of 0 or a target
 * of NO_NODE is no edge. */
bool graph_symmetric(size_t count, size_t degree, const uint32_t *targets, const double *weights,
                     Arena *arena, Graph *graph);

/* One node for each group. */
bool graph_contract(const Graph *graph, const uint32_t *groups, size_t group_count, Arena *arena,
                    Graph *coarse);

/* The places in a list of keys, by key: those of key i are members[start[i]] up to
 * members[start[i + 1]]. Keys of `limit` or more all count as `limit`. */
typedef struct Buckets {
    size_t *start;
    uint32_t *members;
} Buckets;

bool bucket(const uint32_t *keys, size_t count, size_t limit, Arena *arena, Buckets *out);

/* Disjoint sets. Each root is the lowest member of its set. */
uint32_t *sets_new(size_t count, Arena *arena);
uint32_t sets_find(uint32_t *sets, uint32_t member);
bool sets_join(uint32_t *sets, uint32_t a, uint32_t b); /* false if they were one already */

/* Replaces each entry with its set's number, counted from 0, and gives the number of sets. */
size_t sets_number(uint32_t *sets, size_t count);

/* Each node's connected component, counted from 0; or NULL. */
uint32_t *graph_components(const Graph *graph, Arena *arena, size_t *count);

/* Numbers the distinct labels from 0 as they appear, leaving NO_NODE. All are under `limit`. */
bool labels_compact(uint32_t *labels, size_t count, size_t limit, Arena *arena, size_t *distinct);

typedef struct Rung {
    Graph graph;
    struct Rung *finer, *coarser;
    uint32_t *parent; /* each node's node in the coarser rung */
} Rung;

/* Adds coarser rungs above `top` by joining the most strongly tied nodes, until `goal` nodes or no
 * edges are left. Gives the new top, or NULL. Time and memory are linear in the edges. */
Rung *graph_coarsen(Rung *top, size_t goal, Arena *arena);
