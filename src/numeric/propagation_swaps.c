/* Local search over exemplars. One sweep of the pairs prices every add, drop and swap, in the way
 * of Resende and Werneck's fast interchange. A point that no exemplar serves for less than its own
 * price counts as its own exemplar, so every set of exemplars has a cost. */
#include "numeric/propagation_graph.h"

#include <stdlib.h>
#include <string.h>

#define NONE UINT32_MAX

/* In prices. Smaller gains are rounding. */
#define LEAST_GAIN 1e-4F

enum { MOST_SWEEPS = 200 };

typedef struct Move {
    float gain;
    uint32_t in, out; /* either may be NONE */
} Move;

typedef struct Service {
    float best, second; /* the costs of a point's two cheapest exemplars */
    uint32_t exemplar;
    uint32_t next; /* among the points with the same exemplar */
} Service;

typedef struct Search {
    const PairGraph *graph;
    int32_t *open;
    uint16_t *open_lanes; /* for each tile of candidates, a bit for each exemplar */
    Service *services;
    uint32_t *first_served;
    float *gains;   /* of adding each candidate */
    float *refunds; /* of the loss from dropping one exemplar, by adding each candidate */
    bool *touched;  /* the tiles that have refunds */
    bool *taken;
    Move *moves;
} Search;

static Service serve_point(const Search *search, size_t point) {
    const PairGraph *graph = search->graph;
    Service service = {graph->prices[point], graph->prices[point], NONE, NONE};
    if (search->open[point]) service = (Service){0, graph->prices[point], (uint32_t)point, NONE};
    for (size_t tile = graph->starts[point]; tile < graph->starts[point + 1]; tile++) {
        uint32_t first = graph->columns[tile];
        for (unsigned lanes = search->open_lanes[first / TILE]; lanes; lanes &= lanes - 1) {
            unsigned lane = (unsigned)__builtin_ctz(lanes);
            float cost = graph->costs[tile * TILE + lane], worse = MAX(cost, service.best);
            service.second = MIN(service.second, worse);
            service.exemplar = cost < service.best ? first + lane : service.exemplar;
            service.best = MIN(cost, service.best);
        }
    }
    return service;
}

/* Gives every point its exemplar, and the whole its cost. */
static double serve(Search *search) {
    const PairGraph *graph = search->graph;
    memset(search->open_lanes, 0, graph->padded / TILE * sizeof *search->open_lanes);
    double total = 0;
    for (size_t point = 0; point < graph->count; point++) {
        search->first_served[point] = NONE;
        if (!search->open[point]) continue;
        search->open_lanes[point / TILE] |= (uint16_t)(1U << point % TILE);
        total += graph->prices[point];
    }
    for (uint32_t point = 0; point < graph->count; point++) {
        Service service = serve_point(search, point);
        total += service.best;
        if (service.exemplar != NONE) {
            service.next = search->first_served[service.exemplar];
            search->first_served[service.exemplar] = point;
        }
        search->services[point] = service;
    }
    return total;
}

/* Adds what each candidate would save the point, of a cost `high` that cannot fall below `low`. */
ALWAYS_INLINE void add_savings(const Search *search, size_t point, float low, float high,
                               float *savings) {
    const PairGraph *graph = search->graph;
    for (size_t tile = graph->starts[point]; tile < graph->starts[point + 1]; tile++) {
        const float *costs = graph->costs + tile * TILE;
        float *sums = savings + graph->columns[tile];
        search->touched[graph->columns[tile] / TILE] = true;
#pragma omp simd
        for (size_t lane = 0; lane < TILE; lane++) {
            float saving = high - MAX(costs[lane], low);
            sums[lane] += MAX(saving, 0);
        }
    }
    savings[point] += high - low;
}

/* The best way to do without one exemplar. */
ALWAYS_INLINE Move best_replacement(const Search *search, uint32_t out) {
    const PairGraph *graph = search->graph;
    memset(search->touched, 0, graph->padded / TILE);
    float drop = graph->prices[out];
    for (uint32_t point = search->first_served[out]; point != NONE;
         point = search->services[point].next) {
        Service service = search->services[point];
        drop -= service.second - service.best;
        add_savings(search, point, service.best, service.second, search->refunds);
    }
    Move best = {drop, NONE, out};
    for (uint32_t first = 0; first < graph->count; first += TILE) {
        if (!search->touched[first / TILE]) continue;
        for (uint32_t in = first; in < MIN(first + TILE, graph->count); in++) {
            float gain = drop + search->gains[in] + search->refunds[in];
            if (gain > best.gain && !search->open[in]) best = (Move){gain, in, out};
        }
        memset(search->refunds + first, 0, TILE * sizeof(float));
    }
    return best;
}

/* The best move for each exemplar, and the best add in each tile. */
ALWAYS_INLINE size_t list_moves(const Search *search) {
    const PairGraph *graph = search->graph;
    for (size_t point = 0; point < graph->padded; point++)
        search->gains[point] = -graph->prices[point];
    for (size_t point = 0; point < graph->count; point++)
        add_savings(search, point, 0, search->services[point].best, search->gains);
    size_t count = 0;
    for (uint32_t first = 0; first < graph->count; first += TILE) {
        Move add = {LEAST_GAIN, NONE, NONE};
        for (uint32_t point = first; point < MIN(first + TILE, graph->count); point++) {
            if (search->open[point]) {
                Move move = best_replacement(search, point);
                if (move.gain > LEAST_GAIN) search->moves[count++] = move;
            } else if (search->gains[point] > add.gain) {
                add = (Move){search->gains[point], point, NONE};
            }
        }
        if (add.in != NONE) search->moves[count++] = add;
    }
    return count;
}

TARGET_AVX2 static size_t list_moves_avx2(const Search *search) {
    return list_moves(search);
}

static int by_gain(const void *left, const void *right) {
    const Move *a = left, *b = right;
    if (a->gain != b->gain) return a->gain > b->gain ? -1 : 1;
    if (a->in != b->in) return a->in < b->in ? -1 : 1;
    return (a->out > b->out) - (a->out < b->out);
}

/* Keeps the best of the moves that touch each cluster. */
static size_t keep_apart(const Search *search, size_t count) {
    qsort(search->moves, count, sizeof(Move), by_gain);
    memset(search->taken, 0, search->graph->count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        Move move = search->moves[i];
        uint32_t home = move.in == NONE ? move.out : search->services[move.in].exemplar;
        if (home == NONE) home = move.in;
        uint32_t left = move.out == NONE ? home : move.out;
        if (search->taken[home] || search->taken[left]) continue;
        search->taken[home] = search->taken[left] = true;
        search->moves[kept++] = move;
    }
    return kept;
}

static void make_moves(Search *search, size_t count, bool forward) {
    for (size_t i = 0; i < count; i++) {
        Move move = search->moves[i];
        if (move.in != NONE) search->open[move.in] = forward;
        if (move.out != NONE) search->open[move.out] = !forward;
    }
}

/* Moves can spoil each other, so they are tried together and then in ever smaller numbers. */
static bool try_moves(Search *search, size_t count, double *cost) {
    for (; count > 0; count /= 2) {
        make_moves(search, count, true);
        double now = serve(search);
        if (now < *cost - search->moves[0].gain / 2) {
            *cost = now;
            return true;
        }
        make_moves(search, count, false);
    }
    return false;
}

bool swap_exemplars(const PairGraph *graph, SimdLevel simd, int32_t *open, uint32_t *exemplars,
                    Arena *arena) {
    Search search = {
        .graph = graph,
        .open = open,
        .open_lanes = ARENA_NEW(arena, uint16_t, graph->padded / TILE),
        .services = ARENA_NEW(arena, Service, graph->count),
        .first_served = ARENA_NEW(arena, uint32_t, graph->count),
        .gains = ARENA_NEW(arena, float, graph->padded),
        .refunds = ARENA_NEW(arena, float, graph->padded),
        .touched = ARENA_NEW(arena, bool, graph->padded / TILE),
        .taken = ARENA_NEW(arena, bool, graph->count),
        .moves = ARENA_NEW(arena, Move, graph->count),
    };
    if (arena->failed) return false;
    double cost = serve(&search);
    for (int sweep = 0; sweep < MOST_SWEEPS; sweep++) {
        size_t count = simd >= SIMD_AVX2 ? list_moves_avx2(&search) : list_moves(&search);
        if (!try_moves(&search, keep_apart(&search, count), &cost)) break;
    }
    serve(&search);
    for (uint32_t point = 0; point < graph->count; point++) {
        uint32_t exemplar = search.services[point].exemplar;
        exemplars[graph->members[point]] = graph->members[exemplar == NONE ? point : exemplar];
    }
    return true;
}
