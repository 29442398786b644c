#include "methods/affinity/exemplars.h"

#include "base/random.h"
#include "numeric/propagation.h"

#include <stdlib.h>
#include <string.h>

/* Past either limit, near summaries are pooled before messages pass. */
enum { POINT_LIMIT = 8192, PAIR_LIMIT = 3 << 20 };

static PropagationEnd run(const Election *election, uint32_t *exemplars) {
    const Context *context = election->context;
    const Summaries *set = election->set;
    if (set->count > POINT_LIMIT) return PROPAGATION_TOO_LARGE;
    double *prices = NEW(double, set->count);
    if (!prices) return PROPAGATION_NO_MEMORY;
    for (size_t i = 0; i < set->count; i++)
        prices[i] = election->prices ? election->prices[i] : election->price;
    Propagation problem = {
        .points = summary_points(set, election->factors),
        .weights = election->weights ? election->weights : set->weights,
        .prices = prices,
        .damping = context->settings.damping,
        .max_rounds = election->max_rounds ? election->max_rounds : context->settings.max_rounds,
        .seed = context->settings.seed,
        .pair_limit = PAIR_LIMIT,
        .simd = context->simd,
        .pool = context->pool,
    };
    PropagationEnd end = propagate(&problem, exemplars);
    free(prices);
    return end;
}

/* A coarse summary's exemplar is the mean of one of the fine ones, which stands for it. */
static bool coarsen(const Election *election, Summaries *coarse) {
    const Summaries *set = election->set;
    for (size_t i = 0; i < set->count; i++)
        if (!summaries_add_row(coarse, summary_mean(set, i),
                               election->weights ? election->weights[i] : set->weights[i]))
            return false;
    return summaries_reduce(coarse, election->context, MIN(set->count / 2, POINT_LIMIT),
                            election->factors, NULL);
}

/* Holds the election among fewer, pooled summaries; then every summary joins the nearest winner. */
static bool elect_coarsely(const Election *election, const Summaries *coarse, uint32_t *exemplars,
                           bool *unconverged, Arena *arena) {
    const Context *context = election->context;
    const Summaries *set = election->set;
    uint32_t *delegates = ARENA_NEW(arena, uint32_t, coarse->count);
    uint32_t *chosen = ARENA_NEW(arena, uint32_t, coarse->count);
    double *prices = ARENA_NEW(arena, double, coarse->count);
    double *winners = ARENA_NEW(arena, double, (coarse->count * set->width));
    if (arena->failed ||
        !nearest_once(summary_points(set, election->factors), context->simd, context->pool,
                      coarse->exemplars, coarse->count, delegates, NULL))
        return false;
    Election fewer = *election;
    fewer.set = coarse;
    fewer.weights = NULL;
    if (election->prices) {
        for (size_t i = 0; i < coarse->count; i++) prices[i] = election->prices[delegates[i]];
        fewer.prices = prices;
    }
    if (!elect_exemplars(&fewer, chosen, unconverged)) return false;

    size_t count = 0;
    for (size_t i = 0; i < coarse->count; i++) {
        if (chosen[i] != i) continue;
        memcpy(winners + count * set->width, summary_exemplar(coarse, i),
               set->width * sizeof(double));
        delegates[count++] = delegates[i];
    }
    if (!nearest_once((Points){winners, count, set->width, election->factors}, context->simd,
                      context->pool, set->means, set->count, exemplars, NULL))
        return false;
    for (size_t i = 0; i < set->count; i++) exemplars[i] = delegates[exemplars[i]];
    return true;
}

bool elect_exemplars(const Election *election, uint32_t *exemplars, bool *unconverged) {
    exemplars[0] = 0;
    if (election->set->count == 1) return true;
    PropagationEnd end = run(election, exemplars);
    if (end == PROPAGATION_STOPPED) *unconverged = true;
    if (end != PROPAGATION_TOO_LARGE) return end != PROPAGATION_NO_MEMORY;
    Arena arena = {0};
    Summaries coarse = {.width = election->set->width};
    bool ok = coarsen(election, &coarse) &&
              elect_coarsely(election, &coarse, exemplars, unconverged, &arena);
    summaries_free(&coarse);
    arena_free(&arena);
    return ok;
}

bool pool_repeats(Summaries *set, const double *factors) {
    size_t size = 4, bytes = set->width * sizeof(double);
    while (size < 2 * set->count) size *= 2;
    uint32_t *slots = NEW(uint32_t, size + set->count); /* each holds an index plus 1 */
    if (!slots) return false;
    uint32_t *groups = slots + size;
    bool repeats = false;
    for (uint32_t i = 0; i < set->count; i++) {
        const double *mean = summary_mean(set, i);
        size_t slot = hash_bytes(mean, bytes, 0) & (size - 1);
        while (slots[slot] && memcmp(summary_mean(set, slots[slot] - 1), mean, bytes) != 0)
            slot = (slot + 1) & (size - 1);
        if (slots[slot]) repeats = true;
        else slots[slot] = i + 1;
        groups[i] = slots[slot] - 1;
    }
    bool ok = !repeats || summaries_regroup(set, groups, set->count, factors);
    free(slots);
    return ok;
}

bool price_newcomers(const Summaries *set, const double *weights, const double *factors,
                     size_t first, double *prices) {
    double *center = NEW(double, set->width), weight = 0, scatter = 0;
    if (!center) return false;
    for (size_t i = 0; i < set->count; i++) {
        weight += weights[i];
        for (size_t column = 0; column < set->width; column++)
            center[column] +=
                (summary_mean(set, i)[column] - center[column]) * (weights[i] / weight);
    }
    /* The sum of squared distances to a point is that to the centre, plus the centre's own. */
    for (size_t i = 0; i < set->count; i++)
        scatter += weights[i] * squared_distance(summary_mean(set, i), center, factors, set->width);
    for (size_t i = first; i < set->count; i++)
        prices[i] = (scatter +
                     weight * squared_distance(summary_mean(set, i), center, factors, set->width)) /
                    (double)set->count;
    free(center);
    return true;
}
