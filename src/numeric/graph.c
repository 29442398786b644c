#include "numeric/graph.h"

#include "numeric/select.h"

static bool graph_new(size_t count, size_t edges, Arena *arena, Graph *graph) {
    *graph = (Graph){
        .count = count,
        .start = ARENA_NEW(arena, size_t, count + 2),
        .target = ARENA_NEW(arena, uint32_t, edges + 1),
        .weight = ARENA_NEW(arena, double, edges + 1),
        .volume = ARENA_NEW(arena, double, count),
        .inner = ARENA_NEW(arena, double, count),
    };
    return !arena->failed;
}

/* Sums one node's edges by target, without a branch on the data. `sums` is zero between nodes. */
typedef struct Tally {
    double *sums;
    uint32_t *targets;
    size_t count;
} Tally;

static inline void tally_add(Tally *tally, uint32_t target, double weight) {
    tally->targets[tally->count] = target;
    tally->count += tally->sums[target] == 0;
    tally->sums[target] += weight;
}

/* Writes the sums as the edges of `node`, whose start is set. */
static void tally_write(Tally *tally, Graph *graph, size_t node) {
    size_t edge = graph->start[node];
    graph->inner[node] += tally->sums[node];
    for (size_t at = 0; at < tally->count; at++) {
        uint32_t target = tally->targets[at];
        graph->target[edge] = target;
        graph->weight[edge] = tally->sums[target];
        tally->sums[target] = 0;
        edge += target != node;
    }
    graph->start[node + 1] = edge;
    tally->count = 0;
}

bool bucket(const uint32_t *keys, size_t count, size_t limit, Arena *arena, Buckets *out) {
    size_t *start = ARENA_NEW(arena, size_t, limit + 3);
    *out = (Buckets){start, ARENA_NEW(arena, uint32_t, count)};
    if (arena->failed || count > UINT32_MAX) return false;
    for (size_t at = 0; at < count; at++) start[MIN(keys[at], limit) + 2]++;
    for (size_t key = 2; key < limit + 2; key++) start[key] += start[key - 1];
    for (size_t at = 0; at < count; at++)
        out->members[start[MIN(keys[at], limit) + 1]++] = (uint32_t)at;
    return true;
}

static Tally tally_new(size_t count, Arena *arena) {
    return (Tally){ARENA_NEW(arena, double, count), ARENA_NEW(arena, uint32_t, count + 1), 0};
}

bool graph_symmetric(size_t count, size_t degree, const uint32_t *targets, const double *weights,
                     Arena *arena, Graph *graph) {
    if (degree == 0) return graph_new(count, 0, arena, graph);
    Arena scratch = {0};
    Tally tally = tally_new(count, &scratch);
    Buckets incoming;
    bool ok = bucket(targets, count * degree, count, &scratch, &incoming) &&
              graph_new(count, 2 * count * degree, arena, graph);
    for (size_t node = 0; ok && node < count; node++) {
        double volume = 0;
        for (size_t entry = node * degree; entry < (node + 1) * degree; entry++) {
            if (targets[entry] == NO_NODE || weights[entry] == 0) continue;
            volume += weights[entry] / 2;
            tally_add(&tally, targets[entry], weights[entry] / 2);
        }
        for (size_t at = incoming.start[node]; at < incoming.start[node + 1]; at++) {
            size_t entry = incoming.members[at];
            volume += weights[entry] / 2;
            if (weights[entry] > 0)
                tally_add(&tally, (uint32_t)(entry / degree), weights[entry] / 2);
        }
        graph->volume[node] = volume;
        tally_write(&tally, graph, node);
    }
    arena_free(&scratch);
    return ok;
}

bool graph_contract(const Graph *graph, const uint32_t *groups, size_t group_count, Arena *arena,
                    Graph *coarse) {
    size_t crossing = 0;
    for (size_t node = 0; node < graph->count; node++)
        FOR_EACH_EDGE(edge, graph, node) crossing += groups[graph->target[edge]] != groups[node];
    Tally tally = tally_new(group_count, arena);
    Buckets nodes;
    if (!bucket(groups, graph->count, group_count, arena, &nodes) ||
        !graph_new(group_count, MIN(crossing, group_count * group_count), arena, coarse))
        return false;
    for (size_t group = 0; group < group_count; group++) {
        for (size_t at = nodes.start[group]; at < nodes.start[group + 1]; at++) {
            size_t node = nodes.members[at];
            coarse->volume[group] += graph->volume[node];
            coarse->inner[group] += graph->inner[node];
            FOR_EACH_EDGE(edge, graph, node)
            tally_add(&tally, groups[graph->target[edge]], graph->weight[edge]);
        }
        tally_write(&tally, coarse, group);
    }
    return true;
}

/* ---- Sets ---- */

uint32_t *sets_new(size_t count, Arena *arena) {
    uint32_t *sets = ARENA_NEW(arena, uint32_t, count);
    for (size_t member = 0; sets && member < count; member++) sets[member] = (uint32_t)member;
    return sets;
}

uint32_t sets_find(uint32_t *sets, uint32_t member) {
    while (sets[member] != member) member = sets[member] = sets[sets[member]];
    return member;
}

bool sets_join(uint32_t *sets, uint32_t a, uint32_t b) {
    if (sets[a] == sets[b]) return false;
    a = sets_find(sets, a);
    b = sets_find(sets, b);
    sets[MAX(a, b)] = MIN(a, b);
    return a != b;
}

size_t sets_number(uint32_t *sets, size_t count) {
    uint32_t next = 0;
    /* An entry points to a lower one, which has its number by then. */
    for (size_t member = 0; member < count; member++)
        sets[member] = sets[member] == member ? next++ : sets[sets[member]];
    return next;
}

uint32_t *graph_components(const Graph *graph, Arena *arena, size_t *count) {
    uint32_t *sets = sets_new(graph->count, arena);
    if (!sets) return NULL;
    for (uint32_t node = 0; node < graph->count; node++)
        FOR_EACH_EDGE(edge, graph, node) sets_join(sets, node, graph->target[edge]);
    *count = sets_number(sets, graph->count);
    return sets;
}

bool labels_compact(uint32_t *labels, size_t count, size_t limit, Arena *arena, size_t *distinct) {
    uint32_t *numbers = ARENA_NEW(arena, uint32_t, limit);
    if (!numbers) return false;
    *distinct = 0;
    for (size_t at = 0; at < count; at++) {
        if (labels[at] == NO_NODE) continue;
        if (!numbers[labels[at]]) numbers[labels[at]] = (uint32_t)(++*distinct);
        labels[at] = numbers[labels[at]] - 1;
    }
    return true;
}

/* ---- Coarsening ---- */

/* A node's strongest tie: the share of either end's volume that the edge takes, summed. */
typedef struct Tie {
    double strength;
    uint32_t partner;
} Tie;

static Tie strongest_tie(const Graph *graph, const double *inverse, size_t node) {
    Tie best = {0, NO_NODE};
    FOR_EACH_EDGE(edge, graph, node) {
        double strength = graph->weight[edge] * (inverse[node] + inverse[graph->target[edge]]);
        best.partner = strength > best.strength ? graph->target[edge] : best.partner;
        best.strength = MAX(strength, best.strength);
    }
    return best;
}

/* Far from the goal most nodes join in small groups; near it only the best few pairs do. */
static uint32_t *join_tied(const Graph *graph, size_t goal, Arena *arena) {
    size_t count = graph->count, spare = count - goal;
    bool far = count > 16 * goal + 128;
    Tie *ties = ARENA_NEW(arena, Tie, count);
    double *inverse = ARENA_NEW(arena, double, count);
    uint8_t *joined = ARENA_NEW(arena, uint8_t, count);
    uint32_t *sets = sets_new(count, arena);
    if (arena->failed) return NULL;
    for (size_t node = 0; node < count; node++) inverse[node] = 1 / graph->volume[node];
    for (size_t node = 0; node < count; node++) ties[node] = strongest_tie(graph, inverse, node);
    size_t wanted = far ? count * 9 / 10 : (spare + 2) / 3;
    double least = rough_quantile(&ties->strength, count, sizeof(Tie) / sizeof(double),
                                  1 - ((double)wanted - 0.5) / (double)count);
    for (size_t node = 0; node < count && spare > 0; node++) {
        if (ties[node].partner == NO_NODE || ties[node].strength < least) continue;
        uint32_t a = sets_find(sets, (uint32_t)node), b = sets_find(sets, ties[node].partner);
        int joins = joined[a] + joined[b] + 1;
        if (joins > (far ? 5 : 1) || !sets_join(sets, a, b)) continue;
        joined[MIN(a, b)] = (uint8_t)joins;
        spare--;
    }
    return sets;
}

Rung *graph_coarsen(Rung *top, size_t goal, Arena *arena) {
    while (top->graph.count > goal && top->graph.start[top->graph.count] > 0) {
        Rung *next = ARENA_NEW(arena, Rung, 1);
        top->parent = join_tied(&top->graph, goal, arena);
        if (arena->failed) return NULL;
        size_t count = sets_number(top->parent, top->graph.count);
        if (!graph_contract(&top->graph, top->parent, count, arena, &next->graph)) return NULL;
        next->finer = top;
        top = top->coarser = next;
    }
    return top;
}
