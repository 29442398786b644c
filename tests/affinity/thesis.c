/* The experiments of the thesis that the method comes from: 50 epochs of 200 rows at three sites.
 */
#include "tests/affinity/run.h"

TestSuite(thesis, .fini = finish);

enum { BATCH = 200, SITES = 3, ROWS = 30000 };

static const double FIRST[][2] = {{3, 3}, {13, 11.5}, {20, 17}};
static const double LATER[][2] = {{0, 0}, {2, 2}, {-2, 3}, {3, -2}, {5, 5}};

/* In the first set clusters arrive one by one. In the third, one site sees only [5, 5] for 15
 * epochs. */
static void push_set(int set) {
    Random random = {(uint64_t)set};
    for (int row = 0; row < ROWS; row++) {
        int epoch = row / (BATCH * SITES);
        const double *center = set == 1
                                   ? FIRST[random_below(&random, 1 + (epoch >= 10) + (epoch >= 20))]
                                   : LATER[random_below(&random, 4)];
        if (set == 3 && epoch < 15 && row / BATCH % SITES == 0) center = LATER[4];
        push_near(&random, center[0], center[1], set == 1 ? 1 : 0.5);
    }
}

Test(thesis, one_site_and_three_find_the_same_3_4_and_5_clusters) {
    for (int set = 1; set <= 3; set++) {
        size_t count = (size_t)set + 2;
        double centers[5][2];
        start("sites=3 batch=200");
        push_set(set);
        cr_assert_eq(count_clusters(), count);
        cr_assert_eq(count_events("born"), count);
        cr_assert_eq(shoal_result_count(last_result(), "events"), count);
        for (size_t i = 0; i < count; i++) {
            const double *truth = set == 1 ? FIRST[i] : LATER[i];
            size_t index = cluster_at(truth[0], truth[1], 0.06);
            cr_assert_neq(index, SIZE_MAX);
            centers[i][0] = cluster_field(index, "center/0");
            centers[i][1] = cluster_field(index, "center/1");
        }
        start("sites=1 batch=600");
        push_set(set);
        cr_assert_eq(count_clusters(), count);
        for (size_t i = 0; i < count; i++)
            cr_assert_neq(cluster_at(centers[i][0], centers[i][1], 0.02), SIZE_MAX);
    }
}

Test(thesis, a_silent_cluster_stays_under_slow_decay_and_goes_under_fast) {
    start("sites=3 batch=200 decay=0.01");
    push_set(3);
    cr_assert_eq(count_clusters(), 5);
    cr_assert_neq(cluster_at(5, 5, 0.1), SIZE_MAX);
    start("sites=3 batch=200 decay=10");
    push_set(3);
    cr_assert_eq(count_clusters(), 4);
    cr_assert_eq(cluster_at(5, 5, 2), SIZE_MAX);
    cr_assert_eq(count_events("ended"), 1);
}

Test(thesis, the_published_preferences_find_four_clusters_and_keep_the_mass) {
    start("sites=3 batch=200 preference=adaptive");
    push_set(2);
    cr_assert_eq(count_clusters(), 4);
    cr_assert_eq(total_weight(), ROWS);
}
