#include "numeric/cut.h"

enum { MOST_PASSES = 20 };

typedef struct Group {
    double volume, inner, cost;
    double link; /* from the node in hand */
    size_t size;
} Group;

static inline double group_cost(double volume, double inner, double least) {
    return (volume - inner) / volume + (volume < least ? 1 - volume / least : 0);
}

/* Also marks the nodes that have a neighbour in another group. */
static void measure_groups(const Graph *graph, const Cut *cut, Group *groups, bool *open) {
    for (size_t node = 0; node < graph->count; node++) {
        uint32_t label = cut->labels[node];
        double inner = graph->inner[node];
        bool border = false;
        FOR_EACH_EDGE(edge, graph, node) {
            bool same = cut->labels[graph->target[edge]] == label;
            inner += graph->weight[edge] * same;
            border |= !same;
        }
        open[node] = border;
        groups[label].volume += graph->volume[node];
        groups[label].inner += inner;
        groups[label].size++;
    }
    for (Group *group = groups; group < groups + cut->k; group++)
        group->cost = group->size ? group_cost(group->volume, group->inner, cut->least) : 2;
}

/* A group as it would be with the node added (`sign` 1) or taken away (-1). */
static inline Group changed(const Group *group, const Graph *graph, size_t node, int sign,
                            double least) {
    double volume = group->volume + sign * graph->volume[node];
    double inner = group->inner + sign * (graph->inner[node] + 2 * group->link);
    return (Group){volume, inner, group_cost(volume, inner, least), 0, group->size + (size_t)sign};
}

static bool move_node(const Graph *graph, Cut *cut, Group *groups, size_t node) {
    uint32_t home = cut->labels[node], best = home;
    if (groups[home].size == 1) return false;
    FOR_EACH_EDGE(edge, graph, node)
    groups[cut->labels[graph->target[edge]]].link += graph->weight[edge];
    Group left = changed(&groups[home], graph, node, -1, cut->least), entered = left;
    double lowest = groups[home].cost - left.cost - 1e-12;
    groups[home].link = 0;
    FOR_EACH_EDGE(edge, graph, node) {
        uint32_t label = cut->labels[graph->target[edge]];
        if (groups[label].link == 0) continue;
        Group grown = changed(&groups[label], graph, node, 1, cut->least);
        groups[label].link = 0;
        if (grown.cost - groups[label].cost >= lowest) continue;
        lowest = grown.cost - groups[label].cost;
        best = label;
        entered = grown;
    }
    if (best == home) return false;
    groups[home] = left;
    groups[best] = entered;
    cut->labels[node] = best;
    return true;
}

bool cut_refine(const Graph *graph, Cut *cut, Arena *arena) {
    Group *groups = ARENA_NEW(arena, Group, cut->k);
    bool *open = ARENA_NEW(arena, bool, graph->count), moved = true;
    if (arena->failed) return false;
    measure_groups(graph, cut, groups, open);
    for (int pass = 0; moved && pass < MOST_PASSES; pass++) {
        moved = false;
        for (size_t node = 0; node < graph->count; node++) {
            if (!open[node]) continue;
            open[node] = false;
            if (!move_node(graph, cut, groups, node)) continue;
            moved = true;
            FOR_EACH_EDGE(edge, graph, node) open[graph->target[edge]] = true;
        }
    }
    cut->cost = 0;
    for (size_t group = 0; group < cut->k; group++) cut->cost += groups[group].cost;
    return true;
}

bool cut_descend(const Rung *top, double least, Arena *arena, Cut *cut) {
    *cut = (Cut){top->graph.count, sets_new(top->graph.count, arena), least, 0};
    if (!cut->labels || !cut_refine(&top->graph, cut, arena)) return false;
    for (const Rung *rung = top->finer; rung; rung = rung->finer) {
        uint32_t *labels = ARENA_NEW(arena, uint32_t, rung->graph.count);
        if (!labels) return false;
        for (size_t node = 0; node < rung->graph.count; node++)
            labels[node] = cut->labels[rung->parent[node]];
        cut->labels = labels;
        if (!cut_refine(&rung->graph, cut, arena)) return false;
    }
    return true;
}

bool cut_spread(const Graph *graph, uint32_t *labels, Arena *arena, bool *complete) {
    uint32_t *queue = ARENA_NEW(arena, uint32_t, graph->count);
    double *pull = ARENA_NEW(arena, double, graph->count);
    bool *settled = ARENA_NEW(arena, bool, graph->count);
    if (arena->failed) return false;
    size_t queued = 0;
    for (size_t node = 0; node < graph->count; node++) {
        settled[node] = labels[node] != NO_NODE;
        if (settled[node]) queue[queued++] = (uint32_t)node;
    }
    for (size_t next = 0; next < queued; next++) {
        uint32_t node = queue[next];
        settled[node] = true;
        FOR_EACH_EDGE(edge, graph, node) {
            uint32_t other = graph->target[edge];
            if (settled[other] || graph->weight[edge] <= pull[other]) continue;
            if (labels[other] == NO_NODE) queue[queued++] = other;
            labels[other] = labels[node];
            pull[other] = graph->weight[edge];
        }
    }
    *complete = queued == graph->count;
    return true;
}
