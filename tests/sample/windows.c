/* A window's sample is the one that its rows alone would give. To get that one with the same keys,
 * a job without a window reads the whole stream, with the expired rows in a stratum of their own.
 */
#include "base/memory.h"
#include "base/text.h"
#include "tests/sample/support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 90000, SIZE = 6 };

typedef struct Case {
    const char *options;
    double length;
    bool timed, stratified;
} Case;

static bool *rows_in_window(const Case *test, const Population *population, size_t end) {
    bool *inside = NEW(bool, end);
    cr_assert(inside);
    double newest = 0;
    for (size_t i = 0; i < end; i++)
        newest = fmax(newest, test->timed ? population->times[i] : (double)i);
    for (size_t i = 0; i < end; i++)
        inside[i] = (test->timed ? population->times[i] : (double)i) > newest - test->length;
    return inside;
}

static ShoalResult *without_window(const Case *test, Population population, const bool *inside,
                                   size_t end) {
    ShoalText *groups = NEW(ShoalText, end);
    cr_assert(groups);
    for (size_t i = 0; i < end; i++)
        groups[i] = !inside[i]         ? text_of("expired")
                    : test->stratified ? population.groups[i]
                                       : text_of("");
    population.groups = groups;
    ShoalJob *job = new_job("size=6 by=g", 3);
    push_rows(job, "feed", &population, 0, end);
    ShoalResult *result = result_of(job);
    shoal_job_free(job);
    free(groups);
    return result;
}

static void check_at(const Case *test, const Population *population, ShoalJob *job, size_t end) {
    bool *inside = rows_in_window(test, population, end);
    ShoalResult *expected = without_window(test, *population, inside, end), *got = result_of(job);
    size_t place = 0;
    for (size_t i = 0; i < shoal_result_count(expected, "sample"); i++) {
        size_t row = sampled_row(expected, i);
        if (!inside[row]) continue;
        cr_assert_eq(sampled_row(got, place), row, "%s after %zu rows", test->options, end);
        if (!test->timed && !test->stratified)
            cr_assert_eq(shoal_result_number(got, "sample/%zu/weight", place), test->length / SIZE);
        place++;
    }
    cr_assert_eq(place, shoal_result_count(got, "sample"));
    cr_assert_geq(place, SIZE);
    shoal_result_free(expected);
    shoal_result_free(got);
    free(inside);
}

static void check(Case test) {
    Population population = varied_population(ROWS);
    /* A stratum that lies wholly in the pane that the window's edge is about to cross. */
    ShoalText *groups = (ShoalText *)population.groups;
    for (size_t i = 9000; i < 9400; i++) groups[i] = text_of("burst");

    ShoalJob *job = new_job(test.options, 3), *coordinator = new_job(test.options, 3);
    const size_t ends[] = {79300, 79397, ROWS};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        push_rows(job, "feed", &population, i ? ends[i - 1] : 0, ends[i]);
        check_at(&test, &population, job, ends[i]);
        send_report(job, "feed", SHOAL_REPORT_NEWS, coordinator);
    }
    check_at(&test, &population, coordinator, ROWS);
    shoal_job_free(job);
    shoal_job_free(coordinator);
    population_free(&population);
}

Test(windows, small_window_of_rows) {
    check((Case){"size=6 window=999", 999, false, false});
}

Test(windows, large_window_of_rows_dealt_to_sites) {
    check((Case){"size=6 window=70000 sites=3", 70000, false, false});
}

Test(windows, large_window_of_rows_with_strata) {
    check((Case){"size=6 window=70000 by=g", 70000, false, true});
}

Test(windows, large_window_of_time_with_strata) {
    check((Case){"size=6 window=70000s time=t by=g", 70000, true, true});
}

Test(windows, tumbling_windows_start_afresh) {
    ShoalJob *job = new_job("size=6 window=100 tumble", 3);
    push_rows(job, "feed", &(Population){0}, 0, 330);
    ShoalResult *result = result_of(job);
    cr_assert_eq(shoal_result_count(result, "sample"), SIZE);
    cr_assert_geq(sampled_row(result, 0), 300);
    cr_assert_eq(shoal_result_number(result, "sample/0/weight"), 5);
    shoal_result_free(result);
    shoal_job_free(job);
}
