#include "model/placement_edges.h"

#include "base/wire.h"
#include "model/placement.pb-c.h"
#include "model/scale.h"
#include "numeric/neighbours.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    EDGES_A_ROW = 10,
    MOST_ROWS = 4096,
    FEWEST_ROWS = 512,
    MOST_NUMBERS = 1 << 16,
    LAST_LEVEL = 63
};

static size_t row_limit(size_t width) {
    return MIN(MAX(MOST_NUMBERS / MAX(width, 1), FEWEST_ROWS), MOST_ROWS);
}

static bool belongs(const EdgeSample *sample, uint64_t key) {
    return key <= UINT64_MAX >> sample->level;
}

void edges_free(EdgeSample *sample) {
    free(sample->keys);
    free(sample->nodes);
    free(sample->rows);
}

static void put(EdgeSample *sample, uint64_t key, const double *row, uint32_t node) {
    memmove(sample->rows + sample->count * sample->width, row, sample->width * sizeof *row);
    sample->keys[sample->count] = key;
    sample->nodes[sample->count++] = node;
}

static void thin(EdgeSample *sample, uint32_t level) {
    size_t count = sample->count;
    sample->level = level;
    sample->count = 0;
    for (size_t at = 0; at < count; at++)
        if (belongs(sample, sample->keys[at]))
            put(sample, sample->keys[at], sample->rows + at * sample->width, sample->nodes[at]);
}

bool edges_offer(EdgeSample *sample, uint64_t key, const double *row, uint32_t node) {
    if (!belongs(sample, key) || !row_is_complete(row, sample->width)) return true;
    while (sample->count == row_limit(sample->width)) {
        if (sample->level == LAST_LEVEL) return true;
        thin(sample, sample->level + 1);
        if (!belongs(sample, key)) return true;
    }
    size_t count = sample->count + 1;
    if (!RESERVE(sample->keys, sample->key_room, count) ||
        !RESERVE(sample->nodes, sample->node_room, count) ||
        !RESERVE(sample->rows, sample->row_room, count * sample->width))
        return false;
    put(sample, key, row, node);
    return true;
}

bool edges_merge(EdgeSample *sample, const EdgeSample *other) {
    if (other->level > sample->level) thin(sample, other->level);
    for (size_t at = 0; at < other->count; at++)
        if (!edges_offer(sample, other->keys[at], other->rows + at * other->width,
                         other->nodes[at]))
            return false;
    return true;
}

bool scale_of_rows(const Context *context, const double *rows, size_t count, double *factors) {
    size_t width = context->columns.number_count;
    Scale unknown = {0};
    bool done =
        scale_init(&unknown, width) &&
        scale_for_site(&unknown, context, &(Summaries){.width = width}, rows, count, factors);
    scale_free(&unknown);
    return done;
}

static bool find_edges(const EdgeSample *sample, const Context *context, Arena *arena,
                       Neighbours *edges) {
    size_t width = sample->width;
    double *factors = ARENA_NEW(arena, double, width);
    double *scaled = ARENA_NEW(arena, double, (sample->count * width));
    if (arena->failed || !scale_of_rows(context, sample->rows, sample->count, factors))
        return false;
    for (size_t at = 0; at < sample->count * width; at++)
        scaled[at] = (sample->rows[at] - sample->rows[at % width]) * factors[at % width];
    NeighbourTree *tree = neighbour_tree(scaled, sample->count, width, arena);
    return tree && neighbours_within(context, tree, EDGES_A_ROW, arena, edges);
}

bool edges_cut(const EdgeSample *sample, const Context *context, double *share) {
    *share = NAN;
    if (sample->count < 2) return true;
    Arena arena = {0};
    Neighbours edges;
    bool done = find_edges(sample, context, &arena, &edges);
    if (done) {
        size_t cut = 0, count = edges.count * edges.k;
        for (size_t at = 0; at < count; at++)
            cut += sample->nodes[at / edges.k] != sample->nodes[edges.index[at]];
        *share = (double)cut / (double)count;
    }
    arena_free(&arena);
    return done;
}

bool edges_pack(const EdgeSample *sample, Buffer *out, Error *error) {
    Shoal__PackedEdgeSample packed = SHOAL__PACKED_EDGE_SAMPLE__INIT;
    packed.level = sample->level;
    packed.n_keys = packed.n_nodes = sample->count;
    packed.n_rows = sample->count * sample->width;
    packed.keys = sample->keys;
    packed.nodes = sample->nodes;
    packed.rows = sample->rows;
    return wire_pack(&packed, out, error);
}

static bool restore(EdgeSample *sample, size_t nodes, const Shoal__PackedEdgeSample *packed,
                    Error *error) {
    bool sound = packed->level <= LAST_LEVEL && packed->n_nodes == packed->n_keys &&
                 packed->n_rows == packed->n_keys * sample->width;
    for (size_t at = 0; sound && at < packed->n_nodes; at++) sound = packed->nodes[at] < nodes;
    for (size_t at = 0; sound && at < packed->n_rows; at++)
        sound = fabs(packed->rows[at]) <= VALUE_LIMIT;
    if (!sound) return FAIL_DAMAGED(error, "the sample of routed rows");
    EdgeSample other = {sample->width, packed->n_keys, packed->level,
                        packed->keys,  packed->nodes,  .rows = packed->rows};
    return edges_merge(sample, &other) || FAIL_MEMORY(error);
}

bool edges_unpack(EdgeSample *sample, size_t nodes, ShoalText bytes, Error *error) {
    Arena arena = {0};
    const Shoal__PackedEdgeSample *packed =
        wire_unpack(&shoal__packed_edge_sample__descriptor, bytes, &arena, error);
    bool done = packed && restore(sample, nodes, packed, error);
    arena_free(&arena);
    return done;
}
