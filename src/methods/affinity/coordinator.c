#include "methods/affinity/coordinator.h"

#include "base/random.h"
#include "methods/affinity/exemplars.h"
#include "methods/affinity/noise.h"
#include "methods/affinity/separation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_PIECES = 448, /* that the sites' summaries are reduced to */
    MOST_PIECES = 2 * MOST_SUMMARIES,
    PIECES_PER_ROW = 2, /* that a comparison may read for each new row */
};

/* What calls for a fresh search: a change of the mean squared error by this ratio, ... */
#define ERROR_RATIO 1.15
/* ... this ratio of growth in the weight outside every fence, ... */
#define OUTSIDE_RATIO 2.0
/* ... or the rows doubling, or replacing the remembered ones this many times. */
#define TURNOVERS 16.0

/* Centres are moved whenever this share of the weight is new. */
#define NEW_SHARE 0.125

static bool sets_outliers_aside(const Context *context) {
    return !context->settings.k && preference_of(context).kind == PREFER_AUTO;
}

/* ---- Deciding how much to do ---- */

/* How well the clusters suit the summaries. */
typedef struct Fit {
    double weight;
    double error;    /* the mean squared distance to a centre, inside the fences */
    double outside;  /* the weight beyond them */
    double lightest; /* cluster */
} Fit;

typedef struct Census {
    const Clusters *clusters;
    Nearest *nearest;
    uint32_t *homes;
    double *distances, *weights;
} Census;

static bool count_part(const Census *census, const Part *part, Fit *fit) {
    const Summaries *set = affinity_summaries(part->summary);
    if (!nearest_find(census->nearest, NULL, set->means, set->count, census->homes,
                      census->distances))
        return false;
    for (size_t i = 0; i < set->count; i++) {
        double weight = set->weights[i] * part->weight,
               fence = census->clusters->fences[census->homes[i]];
        fit->weight += weight;
        if (census->distances[i] > fence * fence) {
            fit->outside += weight;
            continue;
        }
        census->weights[census->homes[i]] += weight;
        fit->error += weight * census->distances[i] +
                      part->weight * summary_error(set, i, census->clusters->scale.factors);
    }
    return true;
}

static bool measure_fit(const Context *context, const Clusters *clusters, const View *view,
                        Fit *fit) {
    *fit = (Fit){.lightest = INFINITY};
    if (clusters->groups.count == 0) return true;
    size_t most = 0;
    for (size_t i = 0; i < view->part_count; i++)
        most = MAX(most, affinity_summaries(view->parts[i].summary)->count);
    Arena arena = {0};
    Census census = {
        clusters,
        nearest_new(summary_points(&clusters->groups, clusters->scale.factors), context->simd),
        ARENA_NEW(&arena, uint32_t, most), ARENA_NEW(&arena, double, most),
        ARENA_NEW(&arena, double, clusters->groups.count)};
    bool ok = census.nearest && !arena.failed;
    for (size_t i = 0; ok && i < view->part_count; i++)
        ok = count_part(&census, &view->parts[i], fit);
    for (size_t i = 0; ok && i < clusters->groups.count; i++)
        fit->lightest = MIN(fit->lightest, census.weights[i]);
    fit->error = fit->weight > fit->outside ? fit->error / (fit->weight - fit->outside) : 0;
    nearest_free(census.nearest);
    arena_free(&arena);
    return ok;
}

static double rows_since(const View *view, uint64_t rows) {
    return fabs((double)view->rows - (double)rows);
}

static bool has_moved(const Context *context, const AffinityModel *model, const View *view,
                      Fit fit) {
    return rows_since(view, model->solved_rows) >=
               MIN((double)model->solved_rows, TURNOVERS * fit.weight) ||
           fit.error > ERROR_RATIO * model->solved_error ||
           ERROR_RATIO * fit.error < model->solved_error ||
           fit.outside >= OUTSIDE_RATIO * model->solved_outside + STRAY_ROWS || fit.lightest == 0 ||
           (sets_outliers_aside(context) && fit.lightest < stray_weight(fit.weight) / 2);
}

/* Changes whenever a summary of the view does. */
static uint64_t view_print(const View *view) {
    uint64_t print = view->rows;
    for (size_t i = 0; i < view->part_count; i++) {
        const Summaries *set = affinity_summaries(view->parts[i].summary);
        if (set->count == 0) continue;
        print = hash_bytes(&view->parts[i].weight, sizeof(double), print);
        print = hash_bytes(set->weights, set->count * sizeof(double), print);
        print = hash_bytes(set->means, set->count * set->width * sizeof(double), print);
    }
    return print;
}

static size_t count_pieces(const View *view) {
    size_t count = 0;
    for (size_t i = 0; i < view->part_count; i++)
        count += affinity_summaries(view->parts[i].summary)->count;
    return count;
}

/* ---- Finding the clusters ---- */

/* Enough pieces for the clusters that the sites have seen, and for those found so far. */
static size_t piece_budget(const Context *context, const Clusters *clusters, const View *view) {
    size_t budget = MAX(LEAST_PIECES, SUMMARIES_PER_CLUSTER * clusters->groups.count);
    for (size_t i = 0; i < view->part_count; i++)
        budget = MAX(budget, ((const AffinitySite *)view->parts[i].summary)->budget);
    return MAX(MIN(MAX(budget, context->settings.summaries), MOST_PIECES), 2 * context->settings.k);
}

/* One of Lloyd's steps. What lies beyond the fences stays outside until the next search. */
static bool follow(const Context *context, const Clusters *clusters, const Summaries *pieces,
                   uint32_t *groups) {
    if (!clusters_nearest(clusters, context, pieces->means, pieces->count, groups)) return false;
    for (size_t i = 0; sets_outliers_aside(context) && i < pieces->count; i++) {
        double fence = clusters->fences[groups[i]];
        if (squared_distance(summary_mean(pieces, i), summary_mean(&clusters->groups, groups[i]),
                             clusters->scale.factors, pieces->width) > fence * fence)
            groups[i] = NO_GROUP;
    }
    return true;
}

/* Under a given preference. A lone summary has been through message passing at it already. */
static bool elect_at_preference(const Search *search, const View *view, Finding *finding) {
    const Summaries *pieces = search->pieces;
    Preference preference = preference_of(search->context);
    size_t parts = 0;
    bool as_pooled = search->context->settings.decay == 0;
    for (size_t i = 0; i < view->part_count; i++) {
        const AffinitySite *site = view->parts[i].summary;
        parts += site->set.count > 0;
        finding->unconverged |= site->unconverged;
    }
    Election election = {search->context, pieces, search->factors,
                         .price = finding->price = preference.price};
    if (preference.kind == PREFER_FIXED) {
        for (uint32_t i = 0; i < pieces->count; i++) finding->groups[i] = i;
        return (parts == 1 && as_pooled) ||
               elect_exemplars(&election, finding->groups, &finding->unconverged);
    }
    double *prices = NEW(double, pieces->count);
    election.prices = prices;
    bool ok = prices && price_newcomers(pieces, pieces->weights, search->factors, 0, prices) &&
              elect_exemplars(&election, finding->groups, &finding->unconverged);
    free(prices);
    return ok;
}

static bool find_groups(const Context *context, const AffinityModel *model, const View *view,
                        bool afresh, Summaries *pieces, Finding *finding) {
    const Clusters *clusters = &model->clusters;
    Search search = {context, pieces, clusters->scale.factors, &clusters->groups,
                     model->solved_rows};
    size_t k = context->settings.k;
    if (!afresh) return follow(context, clusters, pieces, finding->groups);
    if (!pool_repeats(pieces, search.factors)) return false;
    if (preference_of(context).kind != PREFER_AUTO)
        return elect_at_preference(&search, view, finding);
    return summaries_thin(pieces, context, piece_budget(context, clusters, view), search.factors) &&
           (k ? search_count(&search, k, finding) : search_best(&search, finding));
}

/* New clusters then get their ids in the order of their first rows, so that results taken before
 * the first epoch closes agree with each other. */
static bool number_by_first_piece(uint32_t *groups, size_t count) {
    uint32_t *numbers = NEW(uint32_t, count), used = 0; /* each plus 1 */
    if (!numbers) return false;
    for (size_t i = 0; i < count; i++) {
        if (groups[i] == NO_GROUP) continue;
        if (!numbers[groups[i]]) numbers[groups[i]] = ++used;
        groups[i] = numbers[groups[i]] - 1;
    }
    free(numbers);
    return true;
}

static bool update(const Context *context, AffinityModel *model, const View *view, bool afresh,
                   Error *error) {
    Clusters *clusters = &model->clusters;
    Summaries pieces = {.width = clusters->groups.width};
    Finding finding = {.groups = NEW(uint32_t, count_pieces(view))};
    bool ok = finding.groups &&
              summaries_gather(&pieces, view->parts, view->part_count, affinity_summaries) &&
              (!afresh || scale_update(&clusters->scale, context, &pieces)) &&
              (pieces.count == 0 || find_groups(context, model, view, afresh, &pieces, &finding)) &&
              (!afresh || number_by_first_piece(finding.groups, pieces.count));
    Grouping grouping = {&pieces, finding.groups,
                         .group_count = MAX(pieces.count, clusters->groups.count)};
    ok = ok ? clusters_update(clusters, context, &grouping, view->rows, error) : FAIL_MEMORY(error);
    summaries_free(&pieces);
    free(finding.groups);
    model->updated_rows = view->rows;
    if (afresh) {
        model->unconverged = finding.unconverged;
        model->price = finding.price;
    }
    return ok;
}

static bool solve(const Context *context, AffinityModel *model, const View *view, Error *error) {
    Fit fit;
    if (!update(context, model, view, true, error)) return false;
    if (!measure_fit(context, &model->clusters, view, &fit)) return FAIL_MEMORY(error);
    model->solved_rows = model->checked_rows = view->rows;
    model->solved_error = fit.error;
    model->solved_outside = fit.outside;
    model->solved_print = view_print(view);
    return true;
}

bool affinity_advance(const Context *context, void *state, const View *view, bool settle,
                      Error *error) {
    AffinityModel *model = state;
    if (settle)
        return view_print(view) == model->solved_print || solve(context, model, view, error);
    if (model->clusters.groups.count == 0) return solve(context, model, view, error);
    double new_rows = rows_since(view, model->checked_rows);
    if (new_rows > 0 && new_rows * PIECES_PER_ROW < (double)count_pieces(view)) return true;
    Fit fit;
    if (!measure_fit(context, &model->clusters, view, &fit)) return FAIL_MEMORY(error);
    model->checked_rows = view->rows;
    if (has_moved(context, model, view, fit)) return solve(context, model, view, error);
    return rows_since(view, model->updated_rows) < NEW_SHARE * fit.weight ||
           update(context, model, view, false, error);
}
