#include "numeric/neighbours.h"
#include "base/random.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

static int ascending(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static double squared_gap(const double *a, const double *b, size_t width) {
    double sum = 0;
    for (size_t column = 0; column < width; column++) sum += pow(a[column] - b[column], 2);
    return sum;
}

/* Compares the lists of some queries with a sort of all their distances. */
static void check_lists(const double *points, size_t count, size_t width, const Neighbours *found,
                        bool within, Arena *arena) {
    double *all = ARENA_NEW(arena, double, count);
    size_t wrong = 0;
    for (size_t query = 0; query < count; query += 7) {
        const double *from = points + query * width;
        for (size_t point = 0; point < count; point++)
            all[point] = squared_gap(from, points + point * width, width);
        qsort(all, count, sizeof *all, ascending);
        for (size_t place = 0; place < found->k; place++) {
            size_t entry = query * found->k + place, point = found->index[entry];
            double right = all[place + within];
            wrong += fabs(found->distance[entry] - right) > 1e-7 * right;
            wrong += fabs(squared_gap(from, points + point * width, width) - right) > 1e-7 * right;
            wrong += within && point == query;
        }
    }
    cr_assert_eq(wrong, 0, "%zu points in %zu columns", count, width);
}

static void check_search(size_t count, size_t width, size_t k, bool ties) {
    Arena arena = {0};
    Random random = {count};
    double *points = ARENA_NEW(&arena, double, (count * width));
    for (size_t at = 0; at < count * width; at++)
        points[at] = 1e9 + (ties ? (double)random_below(&random, 4) : random_normal(&random));
    const NeighbourTree *tree = neighbour_tree(points, count, width, &arena);
    Context context = {.pool = pool_new(2)};
    Neighbours baseline, found;
    cr_assert(neighbours_within(&context, tree, k, &arena, &baseline));
    cr_assert_eq(baseline.k, MIN(k, count - 1));
    check_lists(points, count, width, &baseline, true, &arena);
    for (; context.simd <= simd_level(); context.simd++) {
        cr_assert(neighbours_within(&context, tree, k, &arena, &found));
        cr_assert_arr_eq(found.index, baseline.index, count * found.k * sizeof *found.index);
        cr_assert(neighbours_of(&context, tree, points, count, k, &arena, &found));
        cr_assert_eq(found.k, MIN(k, count));
        check_lists(points, count, width, &found, false, &arena);
    }
    pool_free(context.pool);
    arena_free(&arena);
}

Test(neighbours, match_a_full_sort_at_every_simd_level) {
    check_search(700, 2, 11, false);
    check_search(300, 6, 1, false);
    check_search(600, 17, 31, false);
}

Test(neighbours, cope_with_repeated_points) {
    check_search(500, 1, 11, true);
    check_search(500, 3, 31, true);
    check_search(600, 12, 11, true);
}

Test(neighbours, give_short_lists_for_few_points) {
    check_search(1, 2, 5, false);
    check_search(2, 2, 5, false);
    check_search(33, 2, 31, false);
}
