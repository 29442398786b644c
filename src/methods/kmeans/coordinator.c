#include "methods/kmeans/coordinator.h"

#include "base/random.h"
#include "numeric/kmeans.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROWS_A_PIECE = 128, /* a solve is cheap beside this many new rows for each piece */
    FEW_ROWS = 20000,   /* centres of fewer rows are rough, and are renewed sooner */
};

/* The cost of a row changes by these factors before the centres are moved, or better ones sought.
 */
#define MOVED 1.05
#define CHANGED 1.1
/* Other centres must save this share of the cost, so that results do not jump between equals. */
#define WORTH_A_JUMP 0.002
/* A search may take as long as one Lloyd step of this many multiplications. */
#define SEARCH_WORK 5e6

/* Clusters are plain if their pieces keep PLAIN_ERROR of their error, and all but CROWDED of the
 * weight has no other centre within APART standard deviations. */
#define PLAIN_ERROR 0.9
#define CROWDED 0.125
#define APART 5.0

static bool is_newest(const View *view, size_t part) {
    return part + 1 == view->part_count || view->parts[part + 1].site != view->parts[part].site;
}

static double cost_of_a_row(const Clusters *clusters) {
    return pieces_error(&clusters->groups, clusters->scale.factors) /
           summaries_weight(&clusters->groups);
}

/* Adds a part's cost under the present centres, and its weight. */
static bool add_cost(const Nearest *centers, const double *factors, const Part *part, double *cost,
                     double *weight) {
    const Summaries *pieces = part->summary;
    uint32_t *found = NEW(uint32_t, pieces->count);
    double *distances = NEW(double, pieces->count);
    bool done = found && distances &&
                nearest_find(centers, NULL, pieces->means, pieces->count, found, distances);
    for (size_t at = 0; done && at < pieces->count; at++) {
        *cost += part->weight *
                 (pieces->weights[at] * distances[at] + summary_error(pieces, at, factors));
        *weight += part->weight * pieces->weights[at];
    }
    free(found);
    free(distances);
    return done;
}

/* Whether the centres fit each site's newest rows worse than they fitted the rest. */
static bool has_moved(const Clusters *clusters, const Context *context, const View *view,
                      bool *moved) {
    const double *factors = clusters->scale.factors;
    Nearest *centers = nearest_new(summary_points(&clusters->groups, factors), context->simd);
    double cost = 0, weight = 0;
    bool done = centers != NULL;
    for (size_t part = 0; done && part < view->part_count; part++)
        if (is_newest(view, part))
            done = add_cost(centers, factors, &view->parts[part], &cost, &weight);
    nearest_free(centers);
    *moved = cost > MOVED * cost_of_a_row(clusters) * weight;
    return done;
}

static bool is_overdue(const KmeansModel *model, const Context *context, const View *view) {
    const Summaries *groups = &model->clusters.groups;
    uint64_t fresh = view->rows - model->solved_rows;
    double weight = summaries_weight(groups);
    return groups->count < context->settings.k ||
           (double)fresh >= (weight < FEW_ROWS ? weight / 5 : weight) ||
           fresh >= ROWS_A_PIECE * count_pieces(view);
}

typedef struct Solve {
    KmeansTask task;
    KmeansFit fit, rival;
    double error, weight; /* within the pieces, and of them all */
} Solve;

/* With any `keenness`, a small problem gets fresh starts and many swaps; otherwise a few swaps. */
static bool search(Solve *solve, bool first, double keenness) {
    KmeansTask task = solve->task;
    double work =
        (double)task.points.count * (double)(task.k + 16) * (double)(task.points.width + 4);
    double effort = SEARCH_WORK / work * keenness;
    task.starts = (size_t)fmin(effort / 4, 4);
    task.patience = (size_t)fmin(fmax(effort, first ? 4 : 2), 10);
    task.seed++;
    KmeansFit *fit = &solve->fit, *rival = &solve->rival;
    rival->count = fit->count;
    memcpy(rival->centers, fit->centers, fit->count * task.points.width * sizeof(double));
    if (!kmeans_fit(&task, rival)) return false;
    if (first || fit->cost - rival->cost > WORTH_A_JUMP * (fit->cost + solve->error)) *fit = *rival;
    return true;
}

static bool find_groups(KmeansModel *model, const View *view, bool settle, Solve *solve) {
    const Summaries *old = &model->clusters.groups;
    KmeansFit *fit = &solve->fit;
    fit->count = MIN(old->count, solve->task.k);
    if (fit->count) memcpy(fit->centers, old->means, fit->count * old->width * sizeof(double));
    if (!kmeans_fit(&solve->task, fit)) return false;
    if (fit->count == 0) return true;

    double cost = (fit->cost + solve->error) / solve->weight;
    bool changed = cost > CHANGED * model->searched_cost || CHANGED * cost < model->searched_cost;
    bool turned = (double)(view->rows - model->searched_rows) >= 2 * solve->weight;
    if (!settle && !changed && !turned) return true;
    bool first = old->count < fit->count;
    if (!search(solve, first, first ? 4 : settle)) return false;
    model->searched_rows = view->rows;
    model->searched_cost = (fit->cost + solve->error) / solve->weight;
    return true;
}

/* Results asked for before the first epoch closes are solved apart. Numbering the groups by their
 * first rows gives them the same ids in each. */
static void number_by_arrival(const KmeansFit *fit, size_t piece_count, uint32_t *numbers) {
    uint32_t used = 0;
    for (size_t at = 0; at < piece_count; at++) {
        uint32_t *number = &numbers[fit->labels[at]];
        if (*number == 0) *number = ++used;
        fit->labels[at] = *number - 1;
    }
}

static bool is_crowded(const Summaries *groups, size_t at, const double *factors) {
    double variance =
        summary_error(groups, at, factors) / groups->weights[at] / (double)groups->width;
    for (size_t other = 0; other < groups->count; other++)
        if (other != at && squared_distance(summary_mean(groups, at), summary_mean(groups, other),
                                            factors, groups->width) < APART * APART * variance)
            return true;
    return false;
}

static bool are_plain(const Clusters *clusters, double error_in_pieces) {
    const Summaries *groups = &clusters->groups;
    const double *factors = clusters->scale.factors;
    if (error_in_pieces <= PLAIN_ERROR * pieces_error(groups, factors)) return false;
    double room = CROWDED * summaries_weight(groups);
    for (size_t at = 0; at < groups->count && room >= 0; at++)
        if (is_crowded(groups, at, factors)) room -= groups->weights[at];
    return room >= 0;
}

static KmeansFit room_for_fit(Arena *arena, size_t k, const Summaries *pieces) {
    return (KmeansFit){.centers = ARENA_NEW(arena, double, (k * pieces->width)),
                       .labels = ARENA_NEW(arena, uint32_t, pieces->count)};
}

static bool solve_pieces(KmeansModel *model, const Context *context, const View *view, bool settle,
                         const Summaries *pieces, Arena *arena, Error *error) {
    const double *factors = model->clusters.scale.factors;
    size_t k = MIN(context->settings.k, pieces->count);
    Solve solve = {
        .task = {summary_points(pieces, factors), pieces->weights, k,
                 hash_pair(context->settings.seed, view->rows), .simd = context->simd,
                 .pool = context->pool},
        .fit = room_for_fit(arena, k, pieces),
        .rival = room_for_fit(arena, k, pieces),
        .error = pieces_error(pieces, factors),
        .weight = summaries_weight(pieces),
    };
    uint32_t *numbers = ARENA_NEW(arena, uint32_t, k);
    if (arena->failed || !find_groups(model, view, settle, &solve)) return FAIL_MEMORY(error);
    number_by_arrival(&solve.fit, pieces->count, numbers);
    model->solved_rows = view->rows;
    Grouping grouping = {pieces, solve.fit.labels, .group_count = solve.fit.count};
    if (!clusters_update(&model->clusters, context, &grouping, view->rows, error)) return false;
    model->guide.plain =
        has_lean_panes(&context->settings) && are_plain(&model->clusters, solve.error);
    return true;
}

static bool solve_view(KmeansModel *model, const Context *context, const View *view, bool settle,
                       Error *error) {
    Arena arena = {0};
    Summaries pieces = {.width = context->columns.number_count};
    double set_aside;
    bool done = gather_pieces(&model->clusters.scale, context, view, &pieces, &set_aside) &&
                scale_update(&model->clusters.scale, context, &pieces);
    done = done ? solve_pieces(model, context, view, settle, &pieces, &arena, error)
                : FAIL_MEMORY(error);
    if (done) model->clusters.outliers += set_aside;
    summaries_free(&pieces);
    arena_free(&arena);
    return done;
}

/* Active sites take turns to give their newest pane, or the one before while that is the fuller. */
static const Summaries *pick_guide(const View *view) {
    const Summaries *picked = NULL;
    uint64_t lowest = UINT64_MAX;
    for (size_t part = 0; part < view->part_count; part++) {
        size_t site = view->parts[part].site;
        uint64_t draw = hash_pair(view->rows, site);
        if (!is_newest(view, part) || view->sites[site].retired || draw > lowest) continue;
        lowest = draw;
        picked = view->parts[part].summary;
        if (part == 0 || view->parts[part - 1].site != site) continue;
        const Summaries *before = view->parts[part - 1].summary;
        if (summaries_weight(before) > 2 * summaries_weight(picked)) picked = before;
    }
    return picked;
}

bool kmeans_advance(const Context *context, void *state, const View *view, bool settle,
                    Error *error) {
    KmeansModel *model = state;
    bool due = settle || is_overdue(model, context, view);
    if (!due && !has_moved(&model->clusters, context, view, &due)) return FAIL_MEMORY(error);
    if (due && !solve_view(model, context, view, settle, error)) return false;

    const Summaries *pane = has_window(&context->settings) ? pick_guide(view) : NULL;
    return !pane || guide_set(&model->guide, context, pane, &model->clusters) || FAIL_MEMORY(error);
}
