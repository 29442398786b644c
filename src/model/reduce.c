/* Ward's reduction in near-linear time. A large set is cut into cells of near neighbours; each
 * cell proposes merges, and the cheapest of them all are made. */
#include "model/summaries.h"

#include "numeric/cells.h"
#include "numeric/ward.h"

#include <math.h>

enum {
    WHOLE_LIMIT = 1024, /* up to here the reduction is exact */
    CELL_SIZE = 256,
    SHRINK = 3, /* the most that a pass over cells divides the count by */
};

typedef struct Pass {
    WardPoints points;
    SimdLevel simd;
    size_t count, cell_size;
    uint32_t *members;
    Merge *merges;
    atomic_bool failed;
} Pass;

static void merge_cell(void *argument, size_t item) {
    Pass *pass = argument;
    size_t first = item * pass->cell_size;
    if (!ward_merges(&pass->points, pass->members + first,
                     MIN(pass->cell_size, pass->count - first), pass->simd,
                     pass->merges + first - item))
        pass->failed = true;
}

Merge *summaries_merges(const Summaries *set, const Context *context, const double *weights,
                        const double *factors, size_t cell_size, Arena *arena) {
    Pass pass = {
        .points = {set->means, weights, factors, set->width},
        .simd = context->simd,
        .count = set->count,
        .cell_size = cell_size,
        .members = ARENA_NEW(arena, uint32_t, set->count),
        .merges = ARENA_NEW(arena, Merge, set->count),
    };
    if (arena->failed) return NULL;
    size_t cells = set->count ? (set->count - 1) / MAX(cell_size, 1) + 1 : 0;
    order_in_cells(summary_points(set, factors), cell_size, pass.members);
    pool_run(context->pool, cells, merge_cell, &pass);
    ward_sort(pass.merges, set->count - cells);
    return pass.failed ? NULL : pass.merges;
}

double *summaries_tempered(const Summaries *set, Arena *arena) {
    double *weights = ARENA_NEW(arena, double, set->count);
    for (size_t i = 0; weights && i < set->count; i++)
        weights[i] = MIN(set->weights[i], sqrt(set->weights[i]));
    return weights;
}

static bool reduce_once(Summaries *set, const Context *context, size_t budget, bool tempered,
                        const double *factors, double *price) {
    Arena arena = {0};
    size_t count = set->count;
    bool whole = count <= WHOLE_LIMIT;
    size_t left = whole ? budget : MAX(budget, count / SHRINK);
    uint32_t *groups = ARENA_NEW(&arena, uint32_t, count);
    const double *weights = tempered ? summaries_tempered(set, &arena) : set->weights;
    const Merge *merges =
        summaries_merges(set, context, weights, factors, whole ? count : CELL_SIZE, &arena);
    if (merges) {
        ward_cut(merges, count - left, count, groups);
        *price = MAX(*price, merges[count - left - 1].cost);
    }
    bool ok = merges && summaries_regroup(set, groups, left, factors);
    arena_free(&arena);
    return ok;
}

bool summaries_reduce(Summaries *set, const Context *context, size_t budget, const double *factors,
                      double *price) {
    double dearest = 0;
    while (set->count > MAX(budget, 1))
        if (!reduce_once(set, context, MAX(budget, 1), false, factors, &dearest)) return false;
    if (price) *price = dearest;
    return true;
}

bool summaries_thin(Summaries *set, const Context *context, size_t budget, const double *factors) {
    double dearest = 0;
    while (set->count > MAX(budget, 1))
        if (!reduce_once(set, context, MAX(budget, 1), true, factors, &dearest)) return false;
    return true;
}
