#include "methods/affinity/judge.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    GAP_PROBES = 128,
    FEW_LEVELS = 3, /* a column with no more is taken for categories, not rounded measures */
};

/* ---- Ward's tree: the summaries, and then one node for each merge ---- */

typedef struct Node {
    double weight, error;
    uint32_t parent;
} Node;

static Node *grow_tree(const Summaries *set, const double *factors, const Merge *merges,
                       Arena *arena) {
    size_t count = set->count;
    Node *nodes = ARENA_NEW(arena, Node, 2 * count - 1);
    uint32_t *tops = ARENA_NEW(arena, uint32_t, 2 * count - 1);
    if (arena->failed) return NULL;
    for (uint32_t i = 0; i < 2 * count - 1; i++) tops[i] = i;
    for (size_t i = 0; i < count; i++)
        nodes[i] = (Node){set->weights[i], summary_error(set, i, factors), NO_GROUP};
    for (size_t i = 0; i + 1 < count; i++) {
        uint32_t a = ward_root(tops, merges[i].first), b = ward_root(tops, merges[i].second);
        nodes[count + i] = (Node){nodes[a].weight + nodes[b].weight,
                                  nodes[a].error + nodes[b].error + merges[i].cost, NO_GROUP};
        nodes[a].parent = nodes[b].parent = tops[a] = tops[b] = (uint32_t)(count + i);
    }
    return nodes;
}

/* ---- The score ---- */

static double likelihood(const Judge *judge, double weight, double error) {
    double variance = (error / judge->dimensions + judge->prior) / MAX(weight, 1) + judge->floor;
    return -weight / judge->weight * judge->dimensions / 2 * log(variance);
}

static double entropy(const Judge *judge, double weight) {
    return -weight / judge->weight * log(weight / judge->weight);
}

static double penalty(const Judge *judge) {
    return (judge->dimensions + 2) / 2 * log(MAX(judge->weight, 2)) / judge->weight;
}

static double cluster_score(const Judge *judge, double weight, double error) {
    return likelihood(judge, weight, error) - entropy(judge, weight) - penalty(judge);
}

double judge_score(const Judge *judge, const Summaries *clusters) {
    double score = 0;
    for (size_t i = 0; i < clusters->count; i++)
        score +=
            cluster_score(judge, clusters->weights[i], summary_error(clusters, i, judge->factors));
    return score;
}

/* The best clusters below a node. */
typedef struct Parts {
    double score, error, entropy;
} Parts;

/* Parts must also pay their way with one variance between them. Otherwise a cluster's dense core
 * would be cut from its halo, which no labelling by the nearest centre can follow. */
static bool stays_whole(const Judge *judge, Node node, Parts whole, Parts parts) {
    double gain =
        likelihood(judge, node.weight, parts.error) - likelihood(judge, node.weight, node.error);
    return whole.score >= parts.score || gain <= parts.entropy - whole.entropy;
}

bool judge_prune(const Judge *judge, const Summaries *set, const Merge *merges, uint32_t *groups) {
    Arena arena = {0};
    size_t count = set->count, size = 2 * count - 1;
    Parts *below = ARENA_NEW(&arena, Parts, size);
    uint32_t *heads = ARENA_NEW(&arena, uint32_t, size);
    const Node *nodes = grow_tree(set, judge->factors, merges, &arena);
    for (uint32_t i = 0; nodes && i < size; i++) {
        Node node = nodes[i];
        Parts whole = {cluster_score(judge, node.weight, node.error), node.error,
                       entropy(judge, node.weight)};
        heads[i] = i < count || stays_whole(judge, node, whole, below[i]) ? i : NO_GROUP;
        if (node.parent == NO_GROUP) continue;
        Parts best = heads[i] == i ? whole : below[i];
        below[node.parent].score += best.score;
        below[node.parent].error += best.error;
        below[node.parent].entropy += best.entropy;
    }
    uint32_t used = 0;
    for (size_t i = size; nodes && i-- > 0;) {
        uint32_t above = nodes[i].parent == NO_GROUP ? NO_GROUP : heads[nodes[i].parent];
        heads[i] = above != NO_GROUP || heads[i] == NO_GROUP ? above : used++;
        if (i < count) groups[i] = heads[i];
    }
    arena_free(&arena);
    return nodes != NULL;
}

/* ---- Calibration ---- */

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The step that a column seems to be rounded to, from the real rows that the pieces hold. */
static double rounding_step(const Summaries *pieces, size_t column) {
    double values[GAP_PROBES], step = INFINITY;
    size_t count = MIN(pieces->count, GAP_PROBES), levels = 1;
    for (size_t i = 0; i < count; i++)
        values[i] = summary_exemplar(pieces, i * pieces->count / count)[column];
    qsort(values, count, sizeof *values, ascending);
    for (size_t i = 1; i < count; i++) {
        if (values[i] == values[i - 1]) continue;
        step = MIN(step, values[i] - values[i - 1]);
        levels++;
    }
    return levels == 1 ? 0 : levels <= FEW_LEVELS ? step / 4 : step;
}

static bool varies(const Summaries *pieces, size_t column) {
    for (size_t i = 0; i < pieces->count; i++)
        if (summary_errors(pieces, i)[column] > 0 ||
            summary_mean(pieces, i)[column] != pieces->means[column])
            return true;
    return false;
}

static void measure_columns(Judge *judge, const Summaries *pieces) {
    double steps = 0, dimensions = 0;
    for (size_t column = 0; column < pieces->width; column++) {
        double step = rounding_step(pieces, column) * judge->factors[column];
        steps += step * step;
        dimensions += varies(pieces, column);
    }
    judge->dimensions = MAX(dimensions, 1);
    judge->floor = MAX(steps / 12 / judge->dimensions, DBL_MIN);
}

/* A level cut of the tree. */
typedef struct Cut {
    double prior, likelihood, entropy;
} Cut;

static Cut measure_cut(Judge judge, const Node *nodes, size_t leaves, size_t count) {
    size_t end = 2 * leaves - count;
    double error = 0;
    for (size_t i = 0; i < end; i++) error += nodes[i].parent >= end ? nodes[i].error : 0;
    judge.prior = error / (MAX(judge.weight - (double)count, judge.weight / 2) * judge.dimensions);
    Cut cut = {judge.prior, 0, 0};
    for (size_t i = 0; i < end; i++) {
        if (nodes[i].parent < end) continue;
        cut.likelihood += likelihood(&judge, nodes[i].weight, nodes[i].error);
        cut.entropy += entropy(&judge, nodes[i].weight);
    }
    return cut;
}

bool judge_calibrate(Judge *judge, const Summaries *pieces, const Merge *merges) {
    Arena arena = {0};
    size_t leaves = pieces->count;
    const Node *nodes = grow_tree(pieces, judge->factors, merges, &arena);
    if (nodes) {
        judge->weight = nodes[2 * leaves - 2].weight;
        measure_columns(judge, pieces);
        size_t most = (size_t)MIN((double)leaves, MAX(judge->weight / 2, 1));
        double best = -INFINITY;
        for (size_t k = 1; k <= most; k = next_count(k)) {
            Cut cut = measure_cut(*judge, nodes, leaves, k);
            double score = cut.likelihood - cut.entropy - penalty(judge) * (double)k;
            if (score > best) best = score, judge->prior = cut.prior;
        }
    }
    arena_free(&arena);
    return nodes != NULL;
}

bool judge_slope(const Judge *judge, const Summaries *pieces, const Merge *merges, size_t from,
                 size_t to, double *slope) {
    Arena arena = {0};
    const Node *nodes = grow_tree(pieces, judge->factors, merges, &arena);
    if (nodes) {
        Cut coarse = measure_cut(*judge, nodes, pieces->count, from);
        Cut fine = measure_cut(*judge, nodes, pieces->count, to);
        *slope = (fine.likelihood - coarse.likelihood) / (fine.entropy - coarse.entropy);
    }
    arena_free(&arena);
    return nodes != NULL;
}
