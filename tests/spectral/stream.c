/* Streams, through the command. */
#include "tests/spectral/shapes.h"
#include "tests/support/shell.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#define SPECTRAL "shoal cluster --method spectral --format json "

static Shapes shapes = {.random = {11}};

static void finish(void) {
    shapes_free(&shapes);
}

TestSuite(stream, .fini = finish);

static const char *cluster(const char *options) {
    shapes_write(&shapes, "rows.csv");
    return shell_ok(SPECTRAL "rows.csv --labels labels.csv --save model %s", options);
}

/* Scores the third column of a command's CSV output, from row `first` on, with one id mapping. */
static double accuracy_of(const char *command, size_t first) {
    char *text = (char *)shell_ok("%s | tail -n +2 | cut -d, -f3", command);
    uint32_t *labels = NEW(uint32_t, shapes.count);
    for (size_t row = 0; row < shapes.count; row++) labels[row] = strtoul(text, &text, 10);
    Shapes later = {.count = shapes.count - first, .classes = shapes.classes + first};
    double accuracy = shapes_accuracy(&later, labels + first);
    free(labels);
    return accuracy;
}

#define ASSERT_ACCURATE(command, first, least)                                                     \
    do {                                                                                           \
        double accuracy = accuracy_of((command), (first));                                         \
        cr_assert_geq(accuracy, (least), "accuracy %g", accuracy);                                 \
    } while (0)

static size_t count_of(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++) count++;
    return count;
}

static size_t clusters_in(const char *result) {
    return count_of(result, "\"center\"");
}

Test(stream, ids_last_while_a_class_is_absent_for_two_batches) {
    shapes_rings(&shapes, 2000, 0, 2);
    shapes_rings(&shapes, 2000, 1, 2);
    shapes_rings(&shapes, 1000, 0, 2);
    const char *result = cluster("-k 3 --batch 1000");
    cr_assert_eq(count_of(result, "\"kind\""), 3, "%s", result);
    ASSERT_ACCURATE("cat labels.csv", 0, 0.999);
}

Test(stream, a_short_last_batch_is_labelled_like_the_rest) {
    shapes_rings(&shapes, 1507, 0, 2);
    cluster("-k 3 --batch 1500");
    ASSERT_ACCURATE("cat labels.csv", 0, 0.999);
}

Test(stream, a_new_class_in_a_short_last_batch_is_found) {
    shapes_rings(&shapes, 1500, 0, 1);
    shapes_blob(&shapes, 20, 30, 0, 0.1, 2);
    cluster("-k 3 --batch 1500");
    ASSERT_ACCURATE("shoal assign model rows.csv", 0, 1);
}

Test(stream, a_file_sorted_by_class_ends_with_the_right_clusters) {
    for (int class = 0; class < 3; class ++) shapes_rings(&shapes, 1300, class, class);
    cluster("-k 3 --batch 500");
    ASSERT_ACCURATE("shoal assign model rows.csv", 0, 0.995);
}

Test(stream, sites_that_each_lack_a_class_share_ids) {
    for (int round = 0; round < 2; round++) {
        shapes_rings(&shapes, 800, 0, 1);
        shapes_rings(&shapes, 800, 1, 2);
    }
    cluster("-k 3 --batch 800 --sites 2");
    ASSERT_ACCURATE("cat labels.csv", 0, 0.995);
}

Test(stream, tiny_batches_add_up) {
    shapes_rings(&shapes, 1800, 0, 2);
    cluster("-k 3 --batch 20");
    ASSERT_ACCURATE("cat labels.csv", 1000, 0.99);
}

Test(stream, repeated_rows_and_outliers_change_nothing) {
    shapes_rings(&shapes, 1500, 0, 2);
    for (size_t copy = 0; copy < 1500; copy++) {
        size_t row = copy % 50;
        shapes_add(&shapes, shapes.rows[2 * row], shapes.rows[2 * row + 1], shapes.classes[row]);
    }
    shapes_noise(&shapes, 60, 6);
    shapes_shuffle(&shapes);
    cluster("-k 3 --batch 1530");
    ASSERT_ACCURATE("cat labels.csv", 0, 0.995);
}

Test(stream, copies_of_a_few_points_are_that_many_clusters) {
    shapes_blob(&shapes, 30, 0, 0, 0, 0);
    cr_assert_eq(clusters_in(cluster("")), 1);
    shapes_blob(&shapes, 30, 9, 9, 0, 1);
    const char *result = cluster("");
    cr_assert_eq(count_of(result, "\"weight\": 30,"), 2, "%s", result);
    ASSERT_CONTAINS(result, "k is estimated as 2");
    cr_assert_eq(clusters_in(cluster("-k 5")), 2);
}

Test(stream, a_tiny_class_outlasts_the_sampling) {
    shapes_blob(&shapes, 5, 20, 20, 0.05, 2);
    shapes_rings(&shapes, 7995, 0, 1);
    ASSERT_CONTAINS(cluster("-k 3 --batch 2000"), "\"weight\": 5,");
}

Test(stream, weights_and_centres_are_exact) {
    for (int row = 0; row < 3000; row++) shapes_add(&shapes, row % 2 * 1e6 + row, 0, row % 2);
    shapes_write(&shapes, "rows.csv");
    cr_assert_str_eq(
        shell_ok(SPECTRAL "rows.csv -k 2 --batch 1500 | grep -oP '(weight\": |center\": .)\\K[^,]+'"
                          " | xargs printf '%%.3f\\n' | sort -n | xargs"),
        "1499.000 1500.000 1500.000 1001500.000\n");
}

Test(stream, assign_follows_the_rings_and_flags_what_lies_off_them) {
    shapes_rings(&shapes, 3000, 0, 2);
    cluster("-k 3");
    shapes.count = 0;
    shapes_rings(&shapes, 500, 0, 2);
    shapes_write(&shapes, "new.csv");
    ASSERT_ACCURATE("shoal assign model new.csv", 0, 0.995);
    scratch_write("odd.csv", "x,y\n0,2\n0,9\n,1\n");
    const char *flags = shell_ok("shoal assign model odd.csv | cut -d, -f5 | xargs -d'\\n'");
    cr_assert_str_eq(flags, "outlier 0 1 \n");
}

Test(stream, two_far_rows_are_outliers_of_one_cluster) {
    shapes_noise(&shapes, 300, 0.7);
    for (size_t at = 0; at < 2 * shapes.count; at++) shapes.rows[at] += 5;
    shapes_add(&shapes, 400, 0, -1);
    shapes_add(&shapes, 0, -400, -1);
    const char *result = cluster("");
    cr_assert_eq(clusters_in(result), 1);
    ASSERT_CONTAINS(result, "\"outliers\": 2,");
}

static void add_phases(void) {
    for (int phase = 0; phase < 3; phase++)
        for (int row = 0; row < (phase == 1 ? 2500 : 250); row++) {
            shapes_blob(&shapes, 1, 100 * phase, 0, 1, phase);
            shapes_blob(&shapes, 1, 100, 0, 1, 1);
        }
}

Test(stream, under_decay_a_class_ends_and_its_id_is_not_used_again) {
    add_phases();
    const char *result = cluster("--batch 250 --decay 1");
    cr_assert_eq(clusters_in(result), 2, "%s", result);
    cr_assert_eq(count_of(result, "\"kind\": \"ended\""), 1, "%s", result);
    ASSERT_ACCURATE("cat labels.csv", 0, 1);
}

Test(stream, a_window_forgets_what_has_left_it) {
    add_phases();
    const char *result = cluster("--batch 500 --window 1500");
    cr_assert_eq(clusters_in(result), 2, "%s", result);
    ASSERT_ACCURATE("cat labels.csv", 0, 1);
}

Test(stream, threads_and_simd_change_no_byte) {
    for (int class = 0; class < 5; class ++) shapes_blob(&shapes, 900, 4 * class, 0, 1, class);
    shapes_shuffle(&shapes);
    const char *result = cluster("-k 5 --batch 2200 --threads 3 --smoothing 0.5");
    cr_assert_str_eq(result, shell_ok("SHOAL_SIMD=baseline " SPECTRAL "rows.csv --labels other.csv "
                                      "-k 5 --batch 2200 --threads 1 --smoothing 0.5"));
    shell_ok("cmp labels.csv other.csv");
}
