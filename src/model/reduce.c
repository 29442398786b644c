/* Ward's reduction in near-linear time. A large set is cut into cells of near neighbours; each
 * cell proposes merges, and the cheapest of them all are made. */
#include "model/summaries.h"

#include "base/memory.h"
#include "base/random.h"
#include "numeric/ward.h"

#include <math.h>

enum {
    WHOLE_LIMIT = 1024, /* up to here the reduction is exact */
    CELL_LIMIT = 256,
    SHRINK = 3, /* the most that a pass over cells divides the count by */
    PROBES = 64,
};

typedef struct Cell {
    size_t first, count;
    bool done;
} Cell;

typedef struct Pass {
    WardPoints points;
    SimdLevel simd;
    uint32_t *members;
    Cell *cells;
    size_t cell_count;
    Merge *merges;
} Pass;

static double value_at(const Pass *pass, size_t place, size_t column) {
    return pass->points.rows[pass->members[place] * pass->points.width + column];
}

static size_t widest_column(const Pass *pass, Cell cell) {
    size_t widest = 0, step = MAX(cell.count / PROBES, 1);
    double most = -1;
    for (size_t column = 0; column < pass->points.width; column++) {
        double sum = 0;
        for (size_t i = cell.first + step; i < cell.first + cell.count; i += step)
            sum += fabs(value_at(pass, i, column) - value_at(pass, i - step, column));
        sum *= pass->points.factors[column];
        if (sum > most) most = sum, widest = column;
    }
    return widest;
}

/* Hoare's selection: orders the cell's members about its median in one column. */
static void part_at_median(const Pass *pass, Cell cell, size_t column) {
    ptrdiff_t low = (ptrdiff_t)cell.first, high = low + (ptrdiff_t)cell.count - 1;
    ptrdiff_t middle = low + (ptrdiff_t)cell.count / 2;
    Random random = {cell.first};
    while (low < high) {
        double pivot = value_at(pass, low + random_below(&random, high - low + 1), column);
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (value_at(pass, left, column) < pivot) left++;
            while (value_at(pass, right, column) > pivot) right--;
            if (left > right) break;
            uint32_t held = pass->members[left];
            pass->members[left++] = pass->members[right];
            pass->members[right--] = held;
        }
        if (right < middle) low = left;
        if (middle < left) high = right;
    }
}

static void cut_cells(Pass *pass, Cell cell, size_t limit) {
    if (cell.count <= limit) {
        pass->cells[pass->cell_count++] = cell;
        return;
    }
    part_at_median(pass, cell, widest_column(pass, cell));
    size_t half = cell.count / 2;
    cut_cells(pass, (Cell){.first = cell.first, .count = half}, limit);
    cut_cells(pass, (Cell){.first = cell.first + half, .count = cell.count - half}, limit);
}

static void merge_cell(void *argument, size_t item) {
    Pass *pass = argument;
    Cell *cell = &pass->cells[item];
    cell->done = ward_merges(&pass->points, pass->members + cell->first, cell->count, pass->simd,
                             pass->merges + cell->first - item);
}

static bool reduce_once(Summaries *set, const Context *context, size_t budget,
                        const double *factors, double *price) {
    Arena arena = {0};
    size_t count = set->count;
    bool whole = count <= WHOLE_LIMIT;
    Pass pass = {
        .points = {set->means, set->weights, factors, set->width},
        .simd = context->simd,
        .members = ARENA_NEW(&arena, uint32_t, count),
        .cells = ARENA_NEW(&arena, Cell, 2 * count / CELL_LIMIT + 1),
        .merges = ARENA_NEW(&arena, Merge, count),
    };
    bool ok = !arena.failed;
    if (ok) {
        for (uint32_t i = 0; i < count; i++) pass.members[i] = i;
        cut_cells(&pass, (Cell){.count = count}, whole ? WHOLE_LIMIT : CELL_LIMIT);
        pool_run(context->pool, pass.cell_count, merge_cell, &pass);
        for (size_t i = 0; i < pass.cell_count; i++) ok &= pass.cells[i].done;
    }
    if (ok) {
        size_t left = whole ? budget : MAX(budget, count / SHRINK);
        ward_sort(pass.merges, count - pass.cell_count);
        ward_cut(pass.merges, count - left, count, pass.members);
        *price = MAX(*price, pass.merges[count - left - 1].cost);
        ok = summaries_regroup(set, pass.members, left, factors);
    }
    arena_free(&arena);
    return ok;
}

bool summaries_reduce(Summaries *set, const Context *context, size_t budget, const double *factors,
                      double *price) {
    double dearest = 0;
    budget = MAX(budget, 1);
    while (set->count > budget)
        if (!reduce_once(set, context, budget, factors, &dearest)) return false;
    if (price) *price = dearest;
    return true;
}
