#include "base/random.h"
#include "tests/stats/jobs.h"

#include <criterion/criterion.h>
#include <math.h>

enum { WINDOW = 100 };

/* An autoregressive series of unit variance in x, and a constant in y. */
typedef struct Series {
    ShoalJob *job;
    Random random;
    double memory, level;
} Series;

static ShoalResult *next_window(Series *series, double x_offset, double y) {
    double numbers[2 * WINDOW];
    ShoalText texts[WINDOW] = {0};
    for (size_t row = 0; row < WINDOW; row++) {
        series->level = series->memory * series->level +
                        sqrt(1 - series->memory * series->memory) * random_normal(&series->random);
        numbers[2 * row] = series->level + x_offset;
        numbers[2 * row + 1] = y;
    }
    job_push(series->job, "only", (ShoalRows){.count = WINDOW, .numbers = numbers, .texts = texts});
    return job_result(series->job);
}

static bool is_flagged(Series *series, double x_offset, double y, size_t column) {
    ShoalResult *result = next_window(series, x_offset, y);
    double flag = shoal_result_number(result, "stats/%zu/shifted", column);
    shoal_result_free(result);
    cr_assert_not(isnan(flag));
    return flag != 0;
}

static const char *const windows[] = {"window=100 tumble", "window=100"};

Test(shift, is_rare_on_steady_autocorrelated_data) {
    const double memories[] = {0, 0.9, 0.99};
    for (size_t i = 0; i < 2 * COUNT_OF(memories); i++) {
        Series series = {job_with(windows[i % 2]), {i}, memories[i / 2], 0};
        size_t flags = 0;
        for (size_t window = 0; window < 500; window++) flags += is_flagged(&series, 0, 0.1, 0);
        cr_assert_leq(flags, 5, "%zu flags at %g", flags, series.memory);
        shoal_job_free(series.job);
    }
}

Test(shift, each_departure_is_flagged_and_a_new_level_is_learnt) {
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        Series series = {job_with(windows[i]), {7}, 0.9, 0};
        for (size_t window = 0; window < 60; window++) {
            bool departs = window == 20 || window == 25;
            cr_assert_eq(is_flagged(&series, departs ? -30.0 / (double)(window - 19) : 0, 0, 0),
                         departs, "window %zu", window);
        }
        cr_assert(is_flagged(&series, 6, 0, 0));
        for (size_t window = 0; window < 30; window++) is_flagged(&series, 6, 0, 0);
        cr_assert_not(is_flagged(&series, 6, 0, 0));
        shoal_job_free(series.job);
    }
}

Test(shift, a_lasting_change_is_flagged_for_eight_windows) {
    Series series = {job_with(windows[0]), {2}, 0, 0};
    for (size_t window = 0; window < 50; window++)
        cr_assert_eq(is_flagged(&series, window < 20 ? 0 : 1000, 0, 0), window >= 20 && window < 28,
                     "window %zu", window);
    shoal_job_free(series.job);
}

Test(shift, a_constant_is_flagged_only_when_it_changes) {
    Series series = {job_with(windows[0]), {1}, 0, 0};
    for (size_t window = 0; window < 20; window++) cr_assert_not(is_flagged(&series, 0, 0.1, 1));
    cr_assert(is_flagged(&series, 0, 0.2, 1));
    shoal_job_free(series.job);
}
