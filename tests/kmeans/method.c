#include "numeric/nearest.h"
#include "tests/kmeans/stream.h"
#include "tests/support/shell.h"

#include <math.h>
#include <string.h>

static ShoalJob *job;

static void release(void) {
    release_result();
    shoal_job_free(job);
    job = NULL;
}

TestSuite(kmeans, .fini = release);

static void start(const char *options) {
    release();
    job = job_new(options);
}

static void push_copies(double value, size_t count) {
    for (size_t row = 0; row < count; row++) push_rows(job, 0, (double[WIDTH]){value}, 1);
}

Test(kmeans, finds_the_blobs_and_their_cost_far_from_the_origin) {
    const char *options[] = {"k=20", "k=20 sites=7 batch=300", "k=20 window=10000 sites=3",
                             "k=20 batch=50"};
    for (size_t at = 0; at < COUNT_OF(options); at++) {
        start(options[at]);
        Blobs blobs = blobs_new(20, 1e9, at);
        push_blobs(job, 0, &blobs, 20000);
        const ShoalResult *result = result_of(job);
        cr_assert_eq(shoal_result_count(result, "clusters"), 20);
        expect_centers(result, &blobs, 0.25, NULL);
        double cost = shoal_result_number(result, "cost") / (at == 2 ? 10000 : 20000);
        cr_assert_float_eq(cost, WIDTH, 0.15, "%s: %g", options[at], cost);
    }
}

Test(kmeans, centres_are_right_one_window_after_an_abrupt_change) {
    const struct {
        const char *options;
        size_t window, before;
        double shift;
    } cases[] = {{"k=12 window=4000", 4000, 5000, 7},
                 {"k=12 window=70400 sites=2", 70400, 71400, 7},
                 {"k=12 window=70400", 70400, 2203, 1e6}};
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        start(cases[at].options);
        Blobs before = blobs_new(12, 0, 1), after = blobs_new(12, cases[at].shift, 2);
        push_blobs(job, 0, &before, cases[at].before);
        expect_centers(result_of(job), &before, 0.4, NULL);
        cr_assert_eq(shoal_result_number(result_of(job), "outliers"), 0);
        push_blobs(job, 0, &after, cases[at].window);
        expect_centers(result_of(job), &after, at ? 0.1 : 0.3, NULL);
    }
}

Test(kmeans, a_rare_far_cluster_that_comes_late_gets_a_centre) {
    start("k=6 batch=2000 scale=none");
    Blobs usual = blobs_new(5, 0, 1), rare = blobs_new(1, 300, 2);
    for (int batch = 0; batch < 15; batch++) {
        push_blobs(job, 0, &usual, 1999);
        push_blobs(job, 0, batch < 10 ? &usual : &rare, 1);
    }
    expect_centers(result_of(job), &usual, 0.2, NULL);
    expect_centers(result_of(job), &rare, 2, NULL);
}

static void expect_steady_ids(Blobs blobs, int steps, size_t rows, double drift) {
    double first[MOST_BLOBS] = {0}, ids[MOST_BLOBS] = {0};
    for (int step = 0; step < steps; step++) {
        for (size_t blob = 0; blob < blobs.count; blob++) blobs.centers[blob][0] += drift;
        push_blobs(job, 0, &blobs, rows);
        expect_centers(result_of(job), &blobs, 0.4 + 3 * drift, step ? ids : first);
        if (step) cr_assert_arr_eq(ids, first, sizeof ids);
    }
}

Test(kmeans, ids_follow_drifting_clusters) {
    start("k=3 window=600");
    expect_steady_ids(blobs_new(3, 0, 1), 150, 100, 0.3);
}

Test(kmeans, ids_are_steady_in_results_before_the_first_epoch) {
    start("k=6");
    expect_steady_ids(blobs_new(6, 0, 1), 12, 900, 0);
}

Test(kmeans, nothing_jumps_when_sites_join_and_retire) {
    start("k=8 window=4000");
    Blobs blobs = blobs_new(8, 0, 1);
    double first[8], ids[8];
    size_t second;
    push_blobs(job, 0, &blobs, 5000);
    expect_centers(result_of(job), &blobs, 0.25, first);
    cr_assert_eq(shoal_feed(job, "second", &second, NULL), SHOAL_OK);
    for (int step = 0; step < 40; step++) {
        if (step == 15) cr_assert_eq(shoal_feed_end(job, 0, true, NULL), SHOAL_OK);
        if (step < 15) push_blobs(job, 0, &blobs, 300);
        push_blobs(job, second, &blobs, step ? 300 : 1);
        const ShoalResult *result = result_of(job);
        expect_centers(result, &blobs, 0.25, ids);
        cr_assert_arr_eq(ids, first, sizeof ids);
        cr_assert_eq(shoal_result_count(result, "site_groups/0/clusters"), step < 15 ? 0 : 8);
        size_t retired = shoal_result_count(result, "site_groups/1/clusters");
        if (step == 15 || step == 39) cr_assert_eq(retired, step == 15 ? 8 : 0);
    }
}

Test(kmeans, decay_halves_the_weight_of_the_last_batch) {
    start("k=1 sites=1 batch=100 decay=1");
    push_copies(0, 100);
    push_copies(10, 100);
    cr_assert_float_eq(shoal_result_number(result_of(job), "clusters/0/center/0"), 20.0 / 3, 1e-12);
}

Test(kmeans, k_is_met_as_soon_as_there_are_that_many_distinct_rows) {
    const char *options[] = {"k=30", "k=30 batch=700 window=100000", "k=30 batch=90 sites=2"};
    for (size_t at = 0; at < COUNT_OF(options); at++) {
        start(options[at]);
        for (int value = 0; value < 29; value++)
            push_copies(0.1 * pow(3, value), value % 2 ? 1 : 400);
        const ShoalResult *result = result_of(job);
        cr_assert_eq(shoal_result_count(result, "clusters"), 29);
        ASSERT_CONTAINS(shoal_result_text(result, "problem").bytes,
                        "-k is 30, but there are only 29");
        push_copies(0.1000001, 1);
        result = result_of(job);
        cr_assert_eq(shoal_result_count(result, "clusters"), 30);
        cr_assert_eq(shoal_result_number(result, "cost"), 0);
        cr_assert_null(shoal_result_text(result, "problem").bytes);
    }
}

Test(kmeans, rows_with_a_missing_value_are_left_out) {
    start("k=1 batch=400");
    push_copies(NAN, 401);
    push_copies(2, 300);
    push_copies(NAN, 500);
    const ShoalResult *result = result_of(job);
    cr_assert_eq(shoal_result_number(result, "clusters/0/weight"), 300);
    cr_assert_eq(shoal_result_number(result, "clusters/0/center/0"), 2);
}

Test(kmeans, a_window_ten_times_as_long_takes_under_twice_the_room) {
    const char *options[] = {"k=5 window=70000", "k=5 window=700000"};
    size_t sizes[2];
    for (size_t at = 0, rows = 70000; at < 2; at++, rows *= 10) {
        start(options[at]);
        Blobs blobs = blobs_new(5, 0, 1);
        push_blobs(job, 0, &blobs, rows);
        ShoalBytes bytes;
        cr_assert_eq(shoal_save_checkpoint(job, &bytes, NULL), SHOAL_OK);
        sizes[at] = bytes.length;
        shoal_bytes_free(&bytes);
    }
    cr_assert_lt(sizes[1], 2 * sizes[0], "%zu and %zu", sizes[0], sizes[1]);
}

Test(kmeans, a_coordinator_finds_what_no_site_sees_whole_without_feedback) {
    start("k=12");
    Blobs all = blobs_new(12, 0, 1);
    for (size_t at = 0; at < 12; at++) {
        Blobs own = {2, .random = {at}};
        memcpy(own.centers[0], all.centers[at], sizeof own.centers[0]);
        memcpy(own.centers[1], all.centers[(at + 1) % 12], sizeof own.centers[1]);
        ShoalJob *site = job_new("k=12");
        push_blobs(site, 0, &own, 1000);
        ShoalBytes report;
        char name[] = {(char)('a' + at), 0};
        cr_assert_eq(shoal_report(site, name, SHOAL_REPORT_WHOLE, &report, NULL), SHOAL_OK);
        cr_assert_eq(shoal_receive(job, report.data, report.length, NULL), SHOAL_OK);
        cr_assert_eq(shoal_advance(job, NULL), SHOAL_OK);
        shoal_bytes_free(&report);
        shoal_job_free(site);
    }
    expect_centers(result_of(job), &all, 0.2, NULL);
}

Test(kmeans, a_stream_without_gaps_comes_close_to_the_best_cost) {
    /* The best 16 centres of a uniform square cost about as much as a 4 x 4 grid. */
    enum { ROWS = 100000 };
    static double rows[ROWS][WIDTH];
    Random random = {3};
    for (size_t at = 0; at < ROWS; at++)
        for (size_t column = 0; column < 2; column++) rows[at][column] = random_unit(&random);
    start("k=16 window=70000");
    push_rows(job, 0, rows[0], ROWS);
    const ShoalResult *result = result_of(job);
    double centers[16][WIDTH] = {0}, cost = 0;
    for (size_t at = 0; at < 32; at++)
        centers[at / 2][at % 2] =
            shoal_result_number(result, "clusters/%zu/center/%zu", at / 2, at % 2);
    for (size_t row = 0; row < ROWS; row++) {
        double least = INFINITY;
        for (size_t at = 0; at < 16; at++)
            least = fmin(least, squared_distance(rows[row], centers[at], NULL, WIDTH));
        cost += least;
    }
    cr_assert_lt(cost / ROWS * 96, 1.04, "%g times the grid's cost", cost / ROWS * 96);
}

Test(kmeans, the_command_fails_when_it_ends_with_too_few_distinct_rows) {
    Outcome outcome = shell("printf 'x\\n1\\n1\\n2\\n' | shoal cluster --method kmeans -k 3");
    cr_assert_eq(outcome.status, 1);
    ASSERT_CONTAINS(outcome.err, "-k is 3, but there are only 2 distinct rows");
}

Test(kmeans, a_missing_k_is_a_wrong_call) {
    ShoalError error;
    ShoalColumns columns = {(const char *[]){"x"}, .number_count = 1};
    const char *options[] = {"method=kmeans", NULL};
    cr_assert_eq(shoal_job_new(options, &columns, &job, &error), SHOAL_BAD_CALL);
    ASSERT_CONTAINS(error.message, "needs -k");
}
