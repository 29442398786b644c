#include "methods/affinity/compress.h"

#include "methods/affinity/exemplars.h"
#include "methods/affinity/opening.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_BUDGET = 160,
    SUMMARIES_PER_GAP = 4,
    TREE_LIMIT = 2 * MOST_SUMMARIES,
    SITE_ROUNDS = 20, /* swaps do the rest: any good cover serves as a summary */
};

/* A group has empty space about it if the squared distance to the next is GAP times its squared
 * radius; the halves of an even line reach 12. A radius needs GAP_FREEDOM degrees of freedom. */
#define GAP 24.0
#define GAP_FREEDOM 6.0

/* Squared radii are alike if their logarithms are this near the mean. */
#define ALIKE 0.7

/* Serving a group from one of its members costs about twice as much as from its mean. */
#define EXEMPLAR_MARKUP 2.0

static size_t budget_of(const Work *work) {
    const Settings *settings = &work->context->settings;
    if (settings->summaries) return settings->summaries;
    size_t called_for =
        MAX(work->site->budget, SUMMARIES_PER_CLUSTER * work->model->clusters.groups.count);
    return MAX(MIN(MAX(called_for, LEAST_BUDGET), MOST_SUMMARIES),
               SUMMARIES_PER_CLUSTER * settings->k);
}

typedef struct Branch {
    double rows, weight, error; /* the last two are tempered */
} Branch;

/* The squared radius of a group that stands apart; otherwise 0. */
static double radius_if_apart(Branch branch, double distance, size_t width) {
    if ((branch.rows - 1) * (double)width < GAP_FREEDOM) return 0;
    double radius = branch.error / branch.weight * branch.rows / (branch.rows - 1);
    return distance > GAP * radius ? radius : 0;
}

/* Along a curve, rows also bunch by chance, but at every scale. Only bunches of a like size count.
 */
static size_t count_alike(const double *radii, size_t count) {
    double center = 0;
    for (size_t i = 0; i < count; i++) center += log(radii[i]) / (double)count;
    size_t alike = 0;
    for (size_t i = 0; i < count; i++) alike += fabs(log(radii[i]) - center) < ALIKE;
    return alike;
}

/* Counts the merges that would close a gap. They show a site how many clusters it has to keep
 * apart, even if no feedback ever comes. */
static size_t count_gaps(const Work *work, const double *weights, const Merge *merges,
                         Branch *branches, uint32_t *parents, double *radii) {
    const Summaries *set = &work->site->set;
    for (uint32_t i = 0; i < set->count; i++) {
        double radius = summary_error(set, i, work->factors) / set->weights[i];
        branches[i] = (Branch){set->weights[i], weights[i], radius * weights[i]};
        parents[i] = i;
    }
    size_t gaps = 0;
    for (size_t i = 0; i + 1 < set->count; i++) {
        uint32_t first = ward_root(parents, merges[i].first),
                 second = ward_root(parents, merges[i].second);
        Branch a = branches[first], b = branches[second];
        double distance = merges[i].cost * (1 / a.weight + 1 / b.weight);
        radii[gaps] = fmax(radius_if_apart(a, distance, set->width),
                           radius_if_apart(b, distance, set->width));
        gaps += radii[gaps] > 0;
        branches[first] =
            (Branch){a.rows + b.rows, a.weight + b.weight, a.error + b.error + merges[i].cost};
        parents[second] = first;
    }
    return count_alike(radii, gaps);
}

/* Ward's tree gives the budget, and the price that leaves about that many exemplars. */
static bool pool_to_budget(const Work *work, Arena *arena) {
    const Context *context = work->context;
    Summaries *set = &work->site->set;
    size_t count = set->count;
    const double *weights = summaries_tempered(set, arena);
    uint32_t *groups = ARENA_NEW(arena, uint32_t, count);
    Branch *branches = ARENA_NEW(arena, Branch, count);
    double *radii = ARENA_NEW(arena, double, count);
    const Merge *merges = summaries_merges(set, context, weights, work->factors, count, arena);
    if (!merges) return false;
    size_t gaps = count_gaps(work, weights, merges, branches, groups, radii);
    work->site->budget = MIN(SUMMARIES_PER_GAP * gaps, MOST_SUMMARIES);
    size_t budget = budget_of(work);
    if (count <= budget) return true;
    Election election = {context,
                         set,
                         work->factors,
                         weights,
                         .price = EXEMPLAR_MARKUP * merges[count - budget].cost,
                         .max_rounds = MIN(context->settings.max_rounds, SITE_ROUNDS)};
    bool unconverged = false;
    return elect_exemplars(&election, groups, &unconverged) &&
           summaries_regroup(set, groups, count, work->factors);
}

bool compress_to_budget(const Work *work, bool roughly) {
    Summaries *set = &work->site->set;
    bool strict = work->context->settings.summaries;
    size_t budget = budget_of(work), most = strict ? budget : 2 * budget;
    if (set->count <= most) return true;
    if (!pool_repeats(set, work->factors)) return false;
    if (set->count <= budget) return true;
    bool done = false;
    if (!roughly && !strict && !open_site(work, budget, &done)) return false;
    if (done) return true;
    if (!roughly && set->count <= TREE_LIMIT) {
        Arena arena = {0};
        bool ok = pool_to_budget(work, &arena);
        arena_free(&arena);
        if (!ok) return false;
    }
    return summaries_thin(set, work->context, budget_of(work), work->factors);
}

/* Under a given preference the count of summaries follows from it, up to this. */
static size_t limit_of(const Work *work) {
    return work->context->settings.summaries ? work->context->settings.summaries : MOST_SUMMARIES;
}

bool compress_at_price(const Work *work) {
    Summaries *set = &work->site->set;
    if (set->count == 0) return true;
    uint32_t *groups = NEW(uint32_t, set->count);
    Election election = {work->context, set, work->factors, .price = work->preference.price};
    work->site->unconverged = false;
    bool ok = groups && pool_repeats(set, work->factors) &&
              elect_exemplars(&election, groups, &work->site->unconverged) &&
              summaries_regroup(set, groups, set->count, work->factors) &&
              summaries_reduce(set, work->context, limit_of(work), work->factors, NULL);
    free(groups);
    return ok;
}

/* Feedback: the summary nearest to each global centre counts 1 + that cluster's share times in this
 * epoch's similarities. Stored weights stay as they are. */
static bool weigh_with_feedback(const Work *work, size_t held, double *weights, Arena *arena) {
    const Summaries *set = &work->site->set, *global = &work->model->clusters.groups;
    for (size_t i = 0; i < set->count; i++) weights[i] = set->weights[i];
    if (held == 0) return true;
    uint32_t *local = ARENA_NEW(arena, uint32_t, global->count);
    uint32_t *homes = ARENA_NEW(arena, uint32_t, held);
    if (arena->failed ||
        !clusters_nearest(&work->model->clusters, work->context, set->means, held, homes) ||
        !nearest_once((Points){set->means, held, set->width, work->factors}, work->context->simd,
                      NULL, global->means, global->count, local, NULL))
        return false;
    double total = summaries_weight(global);
    for (size_t i = 0; i < global->count; i++)
        if (homes[local[i]] == i) weights[local[i]] *= 1 + global->weights[i] / total;
    return true;
}

/* An earlier exemplar's price falls with its share of the weight and rises with its variance. */
static void price_veterans(const Work *work, size_t held, double *prices) {
    const Summaries *set = &work->site->set;
    double total = 0;
    for (size_t i = 0; i < held; i++) total += set->weights[i];
    for (size_t i = 0; i < held; i++)
        prices[i] = work->site->prices[i] * (1 - set->weights[i] / total) +
                    summary_error(set, i, work->factors) / set->weights[i];
}

/* Each pooled summary keeps the price of its exemplar. */
static bool keep_prices(AffinitySite *site, const uint32_t *groups, const double *prices,
                        Arena *arena) {
    size_t count = site->set.count;
    uint32_t *places = ARENA_NEW(arena, uint32_t, count);
    if (!places) return false;
    free(site->prices);
    site->prices = NEW(double, number_groups(groups, count, count, places));
    for (size_t i = 0; site->prices && i < count; i++)
        if (places[i] != NO_GROUP) site->prices[places[i]] = prices[i];
    return site->prices != NULL;
}

static bool pool_adaptively(const Work *work, size_t held, Arena *arena) {
    AffinitySite *site = work->site;
    Summaries *set = &site->set;
    size_t count = set->count, priced = site->prices ? held : 0;
    double *weights = ARENA_NEW(arena, double, count), *prices = ARENA_NEW(arena, double, count);
    uint32_t *groups = ARENA_NEW(arena, uint32_t, count);
    if (arena->failed || !weigh_with_feedback(work, held, weights, arena) ||
        !price_newcomers(set, weights, work->factors, priced, prices))
        return false;
    price_veterans(work, priced, prices);
    site->unconverged = false;
    return elect_exemplars(
               &(Election){work->context, set, work->factors, weights, .prices = prices}, groups,
               &site->unconverged) &&
           keep_prices(site, groups, prices, arena) &&
           summaries_regroup(set, groups, count, work->factors);
}

bool compress_adaptively(const Work *work, size_t held) {
    AffinitySite *site = work->site;
    if (site->set.count == held) return true;
    Arena arena = {0};
    /* Earlier summaries have distinct means, so pooling repeats leaves them in their places. */
    bool ok = pool_repeats(&site->set, work->factors) &&
              pool_adaptively(work, MIN(held, site->set.count), &arena);
    arena_free(&arena);
    if (ok && site->set.count <= limit_of(work)) return true;
    free(site->prices);
    site->prices = NULL;
    return ok && summaries_reduce(&site->set, work->context, limit_of(work), work->factors, NULL);
}
