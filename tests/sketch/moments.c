#include "sketch/moments.h"

#include "base/memory.h"
#include "base/random.h"

#include <criterion/criterion.h>
#include <math.h>

enum { ROWS = 3001, GROUPS = 3 };

static MomentTable table_of(const double *numbers, const uint32_t *groups, size_t count,
                            size_t width, SimdLevel simd) {
    MomentTable table = {.width = width, .shape = true};
    cr_assert(moment_table_extend(&table, GROUPS));
    moment_table_add(&table, numbers, groups, count, simd);
    return table;
}

static Moments moments_of(const double *values, const uint32_t *groups, size_t count) {
    MomentTable table = table_of(values, groups, count, 1, simd_level());
    Moments moments = moment_table_get(&table, 0, 0);
    moment_table_free(&table);
    return moments;
}

/* Two passes in long double, about the first value. */
static void check_column(const Moments *moments, const double *values, size_t stride,
                         const uint32_t *groups) {
    long double kept[ROWS], first = NAN, mean = 0, central[5] = {0};
    double least = INFINITY, most = -INFINITY;
    size_t count = 0;
    for (size_t row = 0; row < ROWS; row++) {
        double value = values[row * stride];
        if (isnan(value) || (groups && groups[row])) continue;
        if (!count) first = value;
        mean += kept[count++] = value - first;
        least = MIN(least, value);
        most = MAX(most, value);
    }
    mean /= (long double)count;
    for (size_t i = 0; i < count; i++) {
        long double power = kept[i] - mean;
        for (int k = 2; k <= 4; k++) central[k] += power *= kept[i] - mean;
    }
    cr_assert(moments->count == (double)count && moments->min == least && moments->max == most);
    cr_assert_leq(fabsl(moments_mean(moments) / (first + mean) - 1), 1e-12);
    for (int k = 2; k <= 4; k++)
        cr_assert_leq(fabsl(moments_central(moments, k) / central[k] - 1), 1e-11, "power %d", k);
}

Test(moments, match_two_passes_at_every_width_offset_and_simd_level) {
    static double numbers[ROWS * 13];
    uint32_t by[ROWS];
    Random random = {1};
    for (size_t width = 1; width <= 13; width++) {
        for (size_t i = 0; i < ROWS * width; i++) {
            double offset = (double[]){0, 1.7e9, -1e14}[i % width % 3];
            numbers[i] = random_below(&random, 9) ? offset + exp(random_normal(&random)) : NAN;
        }
        for (size_t row = 0; row < ROWS; row++) by[row] = random_below(&random, GROUPS);
        for (int grouped = 0; grouped < 2; grouped++) {
            const uint32_t *groups = grouped ? by : NULL;
            MomentTable best = table_of(numbers, groups, ROWS, width, simd_level());
            MomentTable plain = table_of(numbers, groups, ROWS, width, SIMD_BASELINE);
            cr_assert_arr_eq(best.cells, plain.cells,
                             GROUPS * moment_table_stride(&best) * sizeof(double));
            for (size_t column = 0; column < width; column++) {
                Moments moments = moment_table_get(&best, 0, column);
                check_column(&moments, numbers + column, width, groups);
            }
            moment_table_free(&best);
            moment_table_free(&plain);
        }
    }
}

Test(moments, a_wild_first_value_costs_no_precision) {
    double values[ROWS];
    uint32_t groups[ROWS] = {0};
    Random random = {2};
    for (size_t i = 0; i < ROWS; i++) values[i] = i ? random_unit(&random) : 1e6;
    for (int grouped = 0; grouped < 2; grouped++) {
        Moments moments = moments_of(values, grouped ? groups : NULL, ROWS);
        check_column(&moments, values, 1, NULL);
    }
}

Test(moments, sums_do_not_cancel) {
    double values[300];
    uint32_t groups[300] = {0};
    for (size_t i = 0; i < 300; i++) values[i] = (double[]){1e17, 1, -1e17}[i % 3];
    for (int grouped = 0; grouped < 2; grouped++) {
        Moments moments = moments_of(values, grouped ? groups : NULL, 300);
        cr_assert_eq(moments_sum(&moments), 100);
        cr_assert_eq(moments_mean(&moments), 1.0 / 3);
    }
}

Test(moments, a_constant_has_no_spread) {
    double values[ROWS];
    for (size_t i = 0; i < ROWS; i++) values[i] = 0.1;
    Moments moments = moments_of(values, NULL, ROWS);
    cr_assert_eq(moments_mean(&moments), 0.1);
    cr_assert_eq(moments_variance(&moments), 0);
    cr_assert_eq(moments_skewness(&moments), 0);
    cr_assert_eq(moments_kurtosis(&moments), 0);
}

Test(moments, shape_is_that_of_pandas) {
    const double values[] = {1, 2, 3, 4, 10};
    Moments moments = moments_of(values, NULL, 5);
    cr_assert_eq(moments_variance(&moments), 12.5);
    cr_assert_float_eq(moments_skewness(&moments), 1.697056274847714, 1e-13);
    cr_assert_float_eq(moments_kurtosis(&moments), 3.152, 1e-13);
    moments = moments_of(values, NULL, 3);
    cr_assert(isnan(moments_kurtosis(&moments)) && moments_skewness(&moments) == 0);
    moments = moments_of(values, NULL, 1);
    cr_assert(isnan(moments_variance(&moments)) && isnan(moments_skewness(&moments)));
}
