/* A bounded, mergeable sample of routed rows, from which the share of cut edges is estimated. */
#pragma once

#include "base/context.h"

/* It holds the rows whose random keys start with `level` zeros. Start from {.width = columns}. */
typedef struct EdgeSample {
    size_t width, count;
    uint32_t level;
    uint64_t *keys;
    uint32_t *nodes;
    double *rows;
    size_t key_room, node_room, row_room;
} EdgeSample;

void edges_free(EdgeSample *sample);

/* These three give false when memory runs out. A row with a missing value is left out. */
bool edges_offer(EdgeSample *sample, uint64_t key, const double *row, uint32_t node);
bool edges_merge(EdgeSample *sample, const EdgeSample *other);

/* The share of edges from each row to its ten nearest that join two nodes; NaN without edges. */
bool edges_cut(const EdgeSample *sample, const Context *context, double *share);

bool edges_pack(const EdgeSample *sample, Buffer *out, Error *error);
bool edges_unpack(EdgeSample *sample, size_t nodes, ShoalText bytes, Error *error);

/* The weight of each column under the option `scale`, judged from these rows alone. */
bool scale_of_rows(const Context *context, const double *rows, size_t count, double *factors);
