#include "methods/affinity/opening.h"

#include "methods/affinity/twins.h"
#include "numeric/select.h"

#include <math.h>
#include <string.h>

/* A seed reaches at most this many times the median squared distance from a row to its seed. */
#define SEED_REACH 5.0

static bool holds_single_rows(const Summaries *set) {
    for (size_t i = 0; i < set->count * set->width; i++)
        if (set->errors[i] > 0) return false;
    return true;
}

/* In many columns the distances hardly vary, and a row that is a little farther is foreign. */
static double seed_reach(const double *distances, size_t count, size_t seeds) {
    double zeros = (double)seeds / (double)count;
    double median = rough_quantile(distances, count, 1, zeros + (1 - zeros) / 2);
    double quartile = rough_quantile(distances, count, 1, zeros + (1 - zeros) / 4);
    return median * fmin(pow(median / quartile, 4), SEED_REACH);
}

/* Evenly spaced rows stand as exemplars, and a row that is far from them all stays alone. */
static bool pool_around_seeds(const Work *work, size_t seeds, Arena *arena) {
    Summaries *set = &work->site->set;
    size_t count = set->count, width = set->width;
    double *means = ARENA_NEW(arena, double, (seeds * width));
    double *distances = ARENA_NEW(arena, double, count);
    uint32_t *groups = ARENA_NEW(arena, uint32_t, count);
    if (arena->failed) return false;
    for (size_t i = 0; i < seeds; i++)
        memcpy(means + i * width, summary_mean(set, i * count / seeds), width * sizeof *means);
    if (!nearest_once((Points){means, seeds, width, work->factors}, work->context->simd, NULL,
                      set->means, count, groups, distances))
        return false;
    double reach = seed_reach(distances, count, seeds);
    for (size_t i = 0; i < count; i++)
        if (distances[i] > reach) groups[i] = (uint32_t)(seeds + i);
    return summaries_regroup(set, groups, seeds + count, work->factors);
}

bool open_site(const Work *work, size_t budget, bool *done) {
    Summaries *set = &work->site->set;
    *done = false;
    if (set->count > MOST_SUMMARIES || !holds_single_rows(set)) return true;
    if (!find_if_twins_abound(set, work->context, work->factors, done)) return false;
    if (*done) work->site->budget = set->count;
    /* Each pane of a window starts afresh, which is too often to pass messages every time. */
    if (*done || !has_window(&work->context->settings) || !work->model->clusters.groups.count)
        return true;
    Arena arena = {0};
    bool ok = pool_around_seeds(work, budget / 2, &arena);
    arena_free(&arena);
    *done = set->count <= 2 * budget;
    return ok;
}
