#include "methods/spectral/divide.h"

#include "numeric/eigen.h"
#include "numeric/kmeans.h"

#include <math.h>
#include <stdlib.h>

enum { LINK_SAMPLES = 1024 };

/* The carried groups stay unless others are better by this factor, so that borders do not flap. */
#define WORTH_CHANGING 1.02

/* ---- More components than groups ---- */

typedef struct Link {
    double distance;
    uint32_t from, to; /* nodes */
} Link;

static int shortest_first(const void *a, const void *b) {
    const Link *left = a, *right = b;
    if (left->distance != right->distance) return left->distance < right->distance ? -1 : 1;
    return (left->to > right->to) - (left->to < right->to);
}

/* Prim's method on the nodes `to` of the links, with no distance within a component. */
static void span(const Division *division, const uint32_t *components, Link *links, size_t count) {
    size_t width = division->context->columns.number_count;
    const double *rows = division->core->coordinates;
    for (size_t done = 1; done < count; done++) {
        uint32_t last = links[done - 1].to;
        size_t nearest = done;
        for (size_t at = done; at < count; at++) {
            uint32_t node = links[at].to;
            double distance =
                components[node] == components[last]
                    ? -1
                    : squared_distance(rows + node * width, rows + last * width, NULL, width);
            if (distance < links[at].distance) links[at] = (Link){distance, last, node};
            if (links[at].distance < links[nearest].distance) nearest = at;
        }
        Link link = links[nearest];
        links[nearest] = links[done];
        links[done] = link;
    }
}

/* Single linkage of the cut's groups down to k, on a sample of their rows. */
static bool join_nearest(const Division *division, size_t k, Cut *cut) {
    size_t nodes = division->core->graph.count, stride = nodes / LINK_SAMPLES + 1, count = 0;
    Link *links = ARENA_NEW(division->arena, Link, cut->k + LINK_SAMPLES);
    size_t *seen = ARENA_NEW(division->arena, size_t, cut->k);
    uint32_t *sets = sets_new(cut->k, division->arena);
    if (division->arena->failed) return false;
    for (uint32_t node = 0; node < nodes; node++)
        if (seen[cut->labels[node]]++ % stride == 0) links[count++] = (Link){INFINITY, node, node};
    span(division, cut->labels, links, count);
    qsort(links, count, sizeof *links, shortest_first);
    for (size_t at = 0, left = cut->k; at < count && left > k; at++)
        left -= sets_join(sets, cut->labels[links[at].from], cut->labels[links[at].to]);
    cut->k = sets_number(sets, cut->k);
    for (size_t node = 0; node < nodes; node++) cut->labels[node] = sets[cut->labels[node]];
    return true;
}

/* ---- Candidates ---- */

/* k-means on the eigenvectors' rows, each scaled to length 1 (Ng, Jordan and Weiss 2001). */
static bool cut_embedding(const Division *division, const Rung *finest, const uint32_t *start,
                          Cut *cut) {
    const Context *context = division->context;
    size_t k = cut->k, count = division->core->graph.count;
    Eigenvectors found;
    KmeansFit fit = {.centers = ARENA_NEW(division->arena, double, (k * k)),
                     .labels = cut->labels = ARENA_NEW(division->arena, uint32_t, count)};
    if (!eigen_lowest(context, finest, k, start, division->arena, &found)) return false;
    for (double *row = found.vectors; row < found.vectors + count * k; row += k) {
        double squares = 1e-300;
        for (size_t at = 0; at < k; at++) squares += row[at] * row[at];
        double inverse = 1 / sqrt(squares);
        for (size_t at = 0; at < k; at++) row[at] *= inverse;
    }
    KmeansTask task = {.points = {found.vectors, count, k, NULL},
                       .k = k,
                       .seed = context->settings.seed,
                       .starts = 1,
                       .steps = 20,
                       .patience = 2,
                       .simd = context->simd,
                       .pool = context->pool};
    return kmeans_fit(&task, &fit) && cut_refine(&division->core->graph, cut, division->arena);
}

/* The cost stays infinite unless the labels have k groups and reach every node. */
static bool cut_carried(const Division *division, Cut *cut) {
    const Graph *graph = &division->core->graph;
    size_t distinct, limit = 0;
    bool complete;
    for (size_t node = 0; node < graph->count; node++)
        if (cut->labels[node] != NO_NODE) limit = MAX(limit, cut->labels[node] + (size_t)1);
    if (!labels_compact(cut->labels, graph->count, limit, division->arena, &distinct)) return false;
    if (distinct != cut->k) return true;
    return cut_spread(graph, cut->labels, division->arena, &complete) &&
           (!complete || cut_refine(graph, cut, division->arena));
}

/* The cut's cost over the square of its effective number of groups. Between cuts that cost about
 * the same, this prefers the even one: a cheap cut of real data often just shaves off a corner. */
static bool judge(const Division *division, const Cut *cut, double *score) {
    size_t count = division->core->graph.count;
    *score = cut->cost;
    if (!cut->labels || isinf(cut->cost)) return true;
    size_t *sizes = ARENA_NEW(division->arena, size_t, cut->k);
    if (!sizes) return false;
    for (size_t node = 0; node < count; node++) sizes[cut->labels[node]]++;
    double entropy = 0;
    for (size_t group = 0; group < cut->k; group++) {
        double share = (double)sizes[group] / (double)count;
        if (share > 0) entropy -= share * log(share);
    }
    *score *= exp(-2 * entropy);
    return true;
}

/* Replaces `best` if the other's score, times the handicap, is lower. */
static bool keep_better(const Division *division, Cut *best, const Cut *other, double handicap) {
    double best_score, other_score;
    if (!judge(division, best, &best_score) || !judge(division, other, &other_score)) return false;
    if (other_score * handicap < best_score) *best = *other;
    return true;
}

bool divide(Division *division, size_t k, uint32_t *carried, Cut *cut) {
    const Core *core = division->core;
    *cut = (Cut){core->component_count, core->components, core->least / 2, 0};
    if (cut->k >= k) return cut->k == k || join_nearest(division, k, cut);

    Cut earlier = {k, carried, cut->least, INFINITY}, embedded = earlier;
    Rung finest = {.graph = core->graph};
    const Rung *top = graph_coarsen(&finest, k, division->arena);
    if (!top || !cut_descend(top, cut->least, division->arena, cut) ||
        (carried && !cut_carried(division, &earlier)) ||
        !keep_better(division, cut, &earlier, 1 / WORTH_CHANGING))
        return false;
    division->warm = cut->labels == carried;
    if (k > MOST_EMBEDDED) return true;
    return cut_embedding(division, &finest, division->warm ? carried : NULL, &embedded) &&
           keep_better(division, cut, &embedded, division->warm ? WORTH_CHANGING : 1);
}
