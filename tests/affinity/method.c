#include "tests/affinity/run.h"
#include "tests/support/shell.h"

#include <math.h>

TestSuite(method, .fini = finish);

static void push_on_grid(Random *random, size_t cell, size_t side, double offset) {
    size_t column = cell % side, line = cell / side;
    push_near(random, offset + 10 * (double)column, 10 * (double)line, 1);
}

Test(method, finds_100_clusters_shuffled_or_sorted_at_any_number_of_sites) {
    const int sites[] = {1, 3, 50};
    for (size_t at = 0; at < 2 * COUNT_OF(sites); at++) {
        start("sites=%d batch=100 scale=none", sites[at / 2]);
        Random random = {at};
        for (size_t i = 0; i < 8000; i++)
            push_on_grid(&random, at % 2 ? i / 80 : random_below(&random, 100), 10, 1e9);
        size_t count = count_clusters();
        cr_assert_eq(count, 100, "%zu clusters in run %zu", count, at);
        cr_assert_eq(total_weight(), 8000);
        for (int x = 0; x < 100; x += 10)
            for (int y = 0; y < 100; y += 10) cr_assert_neq(cluster_at(1e9 + x, y, 1), SIZE_MAX);
    }
}

Test(method, finds_a_small_cluster_late_in_a_long_stream) {
    start("seed=1");
    Random random = {1};
    for (size_t i = 0; i < 100000; i++) push_on_grid(&random, i % 4, 2, 0);
    for (size_t i = 0; i < 2000; i++) push_on_grid(&random, i % 40 ? i % 4 : 6, 2, 0);
    cr_assert_eq(count_clusters(), 5);
    cr_assert_eq(cluster_field(cluster_at(0, 30, 1), "weight"), 50);
}

Test(method, keeps_an_oblong_cluster_whole) {
    start("scale=none");
    Random random = {1};
    for (int i = 0; i < 6000; i++) {
        double along = 2.5 * random_normal(&random);
        push_near(&random, i % 3 * 40 + along, along, 1);
    }
    cr_assert_eq(count_clusters(), 3);
}

Test(method, sets_background_noise_aside) {
    start("seed=1");
    Random random = {1};
    for (size_t i = 0; i < 8000; i++) {
        double x = 200 * random_unit(&random) - 100;
        if (i % 51 == 0) push(x, 200 * random_unit(&random) - 100);
        else push_on_grid(&random, i % 4, 2, 0);
    }
    cr_assert_eq(count_clusters(), 4);
    cr_assert_float_eq(shoal_result_number(last_result(), "outliers"), 150, 15);
}

Test(method, gives_exactly_k_clusters_while_there_are_rows_for_them) {
    for (size_t k = 1; k <= 40; k += 3) {
        start("k=%zu", k);
        Random random = {k};
        for (size_t i = 0; i < 600; i++) push_on_grid(&random, i % 4, 2, 0);
        cr_assert_eq(count_clusters(), k);
    }
    start("k=5");
    for (int i = 0; i < 20; i++) push(i % 2, i % 2);
    cr_assert_eq(count_clusters(), 2);
    cr_assert_gt(shoal_result_text(last_result(), "note").length, 0);
}

Test(method, a_dearer_preference_gives_fewer_clusters) {
    const struct {
        double preference;
        size_t clusters;
    } cases[] = {{0, 360}, {-200, 9}, {-1e6, 1}};
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        start("preference=%g", cases[at].preference);
        Random random = {1};
        for (size_t i = 0; i < 360; i++) push_on_grid(&random, i % 9, 3, 0);
        cr_assert_eq(count_clusters(), cases[at].clusters);
    }
}

Test(method, a_batch_with_too_many_pairs_is_pooled_first) {
    start("preference=-20000 batch=9000");
    Random random = {1};
    for (size_t i = 0; i < 9000; i++) push_on_grid(&random, i % 4, 2, 0);
    cr_assert_eq(count_clusters(), 4);
    for (size_t i = 0; i < 4; i++) cr_assert_float_eq(cluster_field(i, "weight"), 2250, 3);
}

Test(method, outliers_stay_rare_on_skewed_data) {
    enum { ROWS = 10000 };
    static double rows[ROWS][2];
    static ShoalLabel labels[ROWS];
    for (size_t varying = 1; varying <= 2; varying++) {
        start("seed=1");
        Random random = {1};
        for (size_t i = 0; i < ROWS; i++) {
            for (size_t column = 0; column < varying; column++)
                rows[i][column] = exp(random_normal(&random));
            push(rows[i][0], rows[i][1]);
        }
        ShoalRows all = {.count = ROWS, .numbers = rows[0]};
        cr_assert_eq(shoal_assign(current_job(), &all, labels, NULL), SHOAL_OK);
        size_t outliers = 0;
        for (size_t i = 0; i < ROWS; i++) outliers += labels[i].outlier;
        cr_assert_lt(outliers, ROWS / 100);
    }
}

Test(method, a_huge_sentinel_value_hides_no_cluster) {
    start("seed=1");
    Random random = {1};
    push(3.4e38, 3.4e38);
    for (size_t i = 0; i < 2000; i++) push_on_grid(&random, i % 4, 2, 0);
    cr_assert_eq(count_clusters(), 4);
    cr_assert_eq(shoal_result_number(last_result(), "outliers"), 1);
}

Test(method, threads_and_instruction_sets_change_nothing) {
    shell_ok("shoal generate blobs --rows 2500 --clusters 5 > in.csv;"
             "for options in '' '--batch 2500 --preference=-300'; do"
             "  shoal cluster in.csv $options --format json --threads 1 > one || exit 1;"
             "  for level in baseline avx2; do"
             "    SHOAL_SIMD=$level shoal cluster in.csv $options --format json --threads 3 | cmp "
             "- one || exit 1;"
             "  done;"
             "done");
}
