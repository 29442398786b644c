#include "numeric/nearest.h"
#include "base/random.h"

#include <criterion/criterion.h>
#include <math.h>

typedef struct Layout {
    size_t rows, centers, width;
    double offset, spread, gap; /* points lie at offset + spread * normal + gap * (0, 1 or 2) */
} Layout;

static double *scatter(Arena *arena, Random *random, size_t count, const Layout *layout) {
    double *values = ARENA_NEW(arena, double, count * layout->width);
    for (size_t at = 0; at < count * layout->width; at++)
        values[at] = layout->offset + layout->spread * random_normal(random) +
                     layout->gap * (double)(at / layout->width % 3);
    return values;
}

static uint32_t plain_nearest(Points centers, const double *row, double *least) {
    uint32_t best = NO_CENTER;
    *least = INFINITY;
    for (uint32_t center = 0; center < centers.count; center++) {
        double sum = 0;
        for (size_t column = 0; column < centers.width; column++) {
            double gap = row[column] - centers.values[center * centers.width + column];
            gap *= centers.scale[column];
            sum += gap * gap;
        }
        if (sum >= *least) continue;
        *least = sum;
        best = center;
    }
    return best;
}

static void check(Layout layout) {
    Arena arena = {0};
    Random random = {layout.rows};
    Pool *pool = pool_new(3);
    double *scale = ARENA_NEW(&arena, double, layout.width);
    for (size_t column = 0; column < layout.width; column++)
        scale[column] = 0.5 + random_unit(&random);
    Points centers = {scatter(&arena, &random, layout.centers, &layout), layout.centers,
                      layout.width, scale};
    double *rows = scatter(&arena, &random, layout.rows, &layout);
    uint32_t *found = ARENA_NEW(&arena, uint32_t, layout.rows);
    double *distances = ARENA_NEW(&arena, double, layout.rows);
    for (SimdLevel simd = SIMD_BASELINE; simd <= simd_level(); simd++) {
        cr_assert(nearest_once(centers, simd, pool, rows, layout.rows, found, distances));
        size_t wrong = 0;
        for (size_t row = 0; row < layout.rows; row++) {
            double least;
            wrong += found[row] != plain_nearest(centers, rows + row * layout.width, &least) ||
                     !(fabs(distances[row] - least) <= 1e-12 * least);
        }
        cr_assert_eq(wrong, 0, "%zu wrong at level %d, width %zu", wrong, simd, layout.width);
    }
    pool_free(pool);
    arena_free(&arena);
}

Test(nearest, agrees_with_a_plain_loop_for_every_shape) {
    const size_t widths[] = {1, 2, 3, 4, 7, 16, 33}, counts[] = {1, 2, 5, 32, 301};
    for (size_t w = 0; w < COUNT_OF(widths); w++)
        for (size_t c = 0; c < COUNT_OF(counts); c++)
            check((Layout){1 + 67 * c + w, counts[c], widths[w], .spread = 1});
    check((Layout){450, 20, 768, .spread = 1});
    check((Layout){3000, 1000, 2, .spread = 1});
}

Test(nearest, is_right_far_from_the_origin) {
    check((Layout){500, 40, 5, .offset = 1e12, .spread = 1});
}

Test(nearest, is_right_for_tight_clusters_far_apart) {
    for (int power = 1; power < 14; power++)
        check((Layout){500, 40, 5, .spread = 1, .gap = pow(10, power)});
}

Test(nearest, is_right_at_extreme_magnitudes) {
    check((Layout){300, 40, 5, .spread = 1e-70});
    check((Layout){300, 40, 5, .spread = 1e69});
    check((Layout){300, 40, 5, .spread = 1e-70, .gap = 1e69});
}

Test(nearest, handles_missing_values_ties_and_rows_that_overflow_a_float) {
    const double centers[] = {0, 0, 2, 0, 2, 0}, rows[] = {1, 0, NAN, 0, 3, 0, 0, NAN, -1e70, 0};
    const uint32_t right[] = {0, NO_CENTER, 1, NO_CENTER, 0};
    uint32_t found[5];
    double distances[5];
    for (SimdLevel simd = SIMD_BASELINE; simd <= simd_level(); simd++) {
        cr_assert(
            nearest_once((Points){centers, 3, 2, NULL}, simd, NULL, rows, 5, found, distances));
        cr_assert_arr_eq(found, right, sizeof right);
        cr_assert(distances[0] == 1 && isnan(distances[1]));
    }
    cr_assert(nearest_once((Points){NULL, 0, 2, NULL}, simd_level(), NULL, rows, 5, found, NULL));
    cr_assert_eq(found[0], NO_CENTER);
}
