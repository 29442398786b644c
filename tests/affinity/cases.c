/* Small inputs that clusterers are known to get wrong. */
#include "base/buffer.h"
#include "tests/affinity/run.h"
#include "tests/support/shell.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

TestSuite(cases, .fini = finish);

Test(cases, every_row_is_labelled_when_messages_do_not_settle) {
    const char *preferences[] = {"auto", "adaptive", "-8"};
    for (size_t at = 0; at < COUNT_OF(preferences); at++) {
        start("max-rounds=3 preference=%s", preferences[at]);
        for (int x = 0; x < 6; x++)
            for (int y = 0; y < 6; y++) push(x, y);
        cr_assert_geq(count_clusters(), 1);
        cr_assert_eq(shoal_result_number(last_result(), "converged"), 0);
        cr_assert_eq(total_weight(), 36);
        for (int x = 0; x < 6; x++)
            for (int y = 0; y < 6; y++) cr_assert_geq(label_of(x, y).cluster, 0);
    }
}

Test(cases, copies_of_a_point_are_one_cluster) {
    for (int seed = 0; seed < 10; seed++) {
        start("seed=%d", seed);
        for (int i = 0; i < 60; i++) push(i < 30 ? 0 : 9, i < 30 ? 0 : 9);
        cr_assert_eq(count_clusters(), 2);
        cr_assert(cluster_field(0, "weight") == 30 && cluster_field(1, "weight") == 30);
        start("seed=%d", seed);
        for (int i = 0; i < 40; i++) push(0.1, 0.7);
        cr_assert_eq(count_clusters(), 1);
        cr_assert_not(label_of(0.1, 0.7).outlier);
    }
}

Test(cases, far_rows_are_outliers_and_not_clusters) {
    start("seed=1");
    Random random = {1};
    for (int i = 0; i < 300; i++) {
        double x = 4.3 + 1.4 * random_unit(&random);
        push(x, 4.3 + 1.4 * random_unit(&random));
    }
    push(400, 0);
    push(0, -400);
    cr_assert_eq(count_clusters(), 1);
    cr_assert_eq(shoal_result_number(last_result(), "outliers"), 2);
    cr_assert(label_of(400, 0).outlier && label_of(400, 0).column == 0);
    cr_assert(label_of(0, -400).outlier && label_of(0, -400).column == 1);
    cr_assert_not(label_of(5.7, 5.7).outlier);
}

Test(cases, a_forgotten_cluster_ends_and_its_id_is_not_used_again) {
    const char *options[] = {"decay=1", "decay=0.5 batch=100"};
    for (size_t at = 0; at < COUNT_OF(options); at++) {
        start("%s", options[at]);
        Random random = {at};
        for (int i = 0; i < 500; i++) push_near(&random, i % 2 * 100, 0, 1);
        cr_assert_eq(count_clusters(), 2);
        double kept = cluster_field(cluster_at(100, 0, 1), "id");
        for (int i = 0; i < 5000; i++) push_near(&random, 100, 0, 1);
        for (int i = 0; i < 500; i++) push_near(&random, 100 + i % 2 * 100, 0, 1);
        cr_assert_eq(count_clusters(), 2);
        cr_assert_eq(cluster_field(cluster_at(100, 0, 1), "id"), kept);
        cr_assert_eq(cluster_field(cluster_at(200, 0, 1), "id"), 2);
        cr_assert_eq(count_events("ended"), 1);
    }
}

Test(cases, decay_halves_the_older_batch) {
    start("k=1 sites=1 batch=100 decay=1");
    for (int i = 0; i < 200; i++) push(i < 100 ? 0 : 10, 0);
    cr_assert_eq(count_clusters(), 1);
    cr_assert_float_eq(cluster_field(0, "center/0"), 20.0 / 3, 1e-12);
}

Test(cases, a_long_stream_keeps_its_three_clusters_and_a_small_state) {
    const char *options[] = {"batch=500", "batch=200000"};
    for (size_t at = 0; at < COUNT_OF(options); at++) {
        start("%s", options[at]);
        Random random = {at};
        for (int i = 0; i < 200000; i++) push_near(&random, i % 3 * 50, i % 3 == 1 ? 50 : 0, 1);
        cr_assert_eq(count_clusters(), 3);
        cr_assert_eq(total_weight(), 200000);
        ShoalBytes model;
        cr_assert_eq(shoal_save_model(current_job(), &model, NULL), SHOAL_OK);
        cr_assert_lt(model.length, 30000);
        shoal_bytes_free(&model);
    }
}

Test(cases, labels_keep_every_row_and_leave_an_incomplete_one_blank) {
    scratch_write("in.csv", "id,x,y\na,0,0\nb,0,1\nc,,5\nd,50,50\ne,50,51\n");
    ASSERT_CONTAINS(shell_ok("shoal cluster in.csv --labels out.csv --format json"),
                    "\"skipped\": 1");
    cr_assert_str_eq(shell_ok("cut -d, -f1,4 out.csv"), "id,cluster\na,0\nb,0\nc,\nd,1\ne,1\n");
}

Test(cases, wrong_options_are_named) {
    const char *calls[][2] = {{"--preference 5", "not positive"},
                              {"--preference often", "'often'"},
                              {"--preference=-5 -k 2", "give one of them"},
                              {"--summaries 2 -k 3", "too few"}};
    for (size_t at = 0; at < COUNT_OF(calls); at++) {
        Outcome outcome = shell("printf 'x\\n1\\n' | shoal cluster %s", calls[at][0]);
        cr_assert_eq(outcome.status, 2);
        ASSERT_CONTAINS(outcome.err, calls[at][1]);
    }
}

Test(cases, groups_in_columns_of_very_different_units_stay_whole) {
    for (uint64_t seed = 1; seed <= 3; seed++) {
        start("seed=1");
        Random random = {seed};
        for (int i = 0; i < 90; i++)
            push(i % 3 * 20 + random_normal(&random), i % 3 * 1500 + 30 * random_normal(&random));
        cr_assert_eq(count_clusters(), 3);
        cr_assert_str_eq(shoal_result_text(last_result(), "scale").bytes, "standard");
    }
}

Test(cases, a_few_rows_along_a_line_are_not_cut_at_chance_gaps) {
    int whole = 0;
    for (uint64_t seed = 1; seed <= 20; seed++) {
        start("seed=1");
        Random random = {seed};
        for (int i = 0; i < 150; i++)
            push(i % 3 * 100 + 6 * random_normal(&random),
                 i % 3 % 2 * 100 + random_normal(&random));
        whole += count_clusters() == 3;
    }
    cr_assert_geq(whole, 18);
}

static int clusters_in(Buffer *rows, const char *options) {
    scratch_write("rows.csv", rows->data);
    buffer_free(rows);
    const char *count =
        shell_ok("shoal cluster rows.csv %s --format json | jq '.clusters | length'", options);
    return (int)strtol(count, NULL, 10);
}

Test(cases, a_stretched_cloud_is_not_cut_into_crumbs) {
    Random random = {1};
    Buffer rows = {0};
    for (int i = 0; i < 8 * 5000; i++)
        buffer_printf(&rows, "%.3f%c", (1 + i % 8) * random_normal(&random),
                      i % 8 < 7 ? ',' : '\n');
    cr_assert_leq(clusters_in(&rows, ""), 5);
}

Test(cases, clusters_that_overlap_are_not_taken_for_one) {
    for (uint64_t seed = 0; seed < 6; seed++) {
        Random random = {seed};
        Buffer rows = {0};
        for (int i = 0; i < 5000; i++) {
            uint64_t column = random_below(&random, 4), row = random_below(&random, 4);
            double x = 3.5 * (double)column + random_normal(&random);
            buffer_printf(&rows, "%.3f,%.3f\n", x, 3.5 * (double)row + random_normal(&random));
        }
        int count = clusters_in(&rows, "--sites 50 --batch 50");
        cr_assert(count >= 14 && count <= 17, "seed %d gives %d", (int)seed, count);
    }
}

Test(cases, clusters_that_outnumber_a_first_batch_stay_apart) {
    enum { SIDE = 20, COUNT = SIDE * SIDE };
    start("seed=1");
    Random random = {1};
    for (int i = 0; i < 30 * COUNT; i++) {
        uint64_t column = random_below(&random, SIDE), row = random_below(&random, SIDE);
        push_near(&random, 100 * (double)column, 100 * (double)row, 1);
    }
    cr_assert_eq(count_clusters(), COUNT);
}

Test(cases, a_sensor_that_repeats_itself_keeps_a_small_state) {
    start("seed=1");
    Random random = {1};
    for (int i = 0; i < 2000; i++) {
        double x = random_normal(&random), y = random_normal(&random);
        for (int copy = 0; copy < 2; copy++) push_near(&random, x, y, 1e-4);
    }
    ShoalBytes model;
    cr_assert_eq(shoal_save_model(current_job(), &model, NULL), SHOAL_OK);
    cr_assert_lt(model.length, 30000);
    shoal_bytes_free(&model);
}

/* Cluster c lies out along column c, and all but the first two are rare. */
Test(cases, a_window_keeps_rare_clusters_apart_in_many_columns) {
    enum { WIDTH = 64, COUNT = 12 };
    Random random = {1};
    Buffer rows = {0};
    for (int row = 0; row < 24000; row++) {
        uint64_t cluster = random_below(&random, row % 16 ? 2 : COUNT);
        for (uint64_t column = 0; column < WIDTH; column++)
            buffer_printf(&rows, "%.2f%c", 12 * (column == cluster) + random_normal(&random),
                          column + 1 < WIDTH ? ',' : '\n');
    }
    cr_assert_eq(clusters_in(&rows, "--window 12000 --scale none"), COUNT);
}
