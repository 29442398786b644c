/* One batch, without the stream around it. */
#include "methods/spectral/solve.h"
#include "tests/spectral/shapes.h"

#include <criterion/criterion.h>
#include <math.h>

static Arena arena;
static Context context;
static Shapes shapes;

static void start(void) {
    context = (Context){.columns.number_count = 2, .pool = pool_new(2), .simd = simd_level()};
    shapes = (Shapes){.random = {7}};
}

static void finish(void) {
    pool_free(context.pool);
    arena_free(&arena);
    shapes_free(&shapes);
}

TestSuite(solve, .init = start, .fini = finish);

static Answer solve_from(size_t k, const uint32_t *carried, double last_scale) {
    double *copies = ARENA_NEW(&arena, double, shapes.count);
    for (size_t row = 0; row < shapes.count; row++) copies[row] = 1;
    Problem problem = {shapes.rows, copies, shapes.count, k, carried, last_scale};
    Answer answer;
    cr_assert(spectral_solve(&context, &problem, &arena, &answer));
    return answer;
}

static Answer solve(size_t k) {
    return solve_from(k, NULL, 0);
}

static void assert_found(size_t asked, size_t k, double least) {
    Answer answer = solve(asked);
    double accuracy = shapes_accuracy(&shapes, answer.labels);
    cr_assert_eq(answer.k, k, "%zu clusters", answer.k);
    cr_assert_geq(accuracy, least, "accuracy %g", accuracy);
}

static void add_grids(const double *corners) {
    for (int grid = 0; grid < 4; grid++)
        for (int x = 0; x < 5; x++)
            for (int y = 0; y < 5; y++) shapes_add(&shapes, corners[grid] + x, y, grid);
}

static void add_touching_blobs(size_t each) {
    for (int class = 0; class < 6; class ++)
        shapes_blob(&shapes, each, 5.5 * (class % 3), class < 3 ? 0 : 5.5, 1, class);
}

Test(solve, four_far_grids_are_found_and_never_split) {
    add_grids((double[]){0, 1000, 2000, 3000});
    assert_found(4, 4, 1);
    assert_found(0, 4, 1);
    Answer two = solve(2);
    cr_assert_eq(two.k, 2);
    for (size_t row = 0; row < 100; row++) cr_assert_eq(two.labels[row], two.labels[row / 25 * 25]);
}

Test(solve, spare_components_join_their_nearest) {
    add_grids((double[]){0, 5000, 100, 5100});
    for (size_t row = 0; row < 100; row++) shapes.classes[row] %= 2;
    assert_found(2, 2, 1);
}

Test(solve, two_rings_of_25000_points_each) {
    shapes_rings(&shapes, 25000, 0, 0);
    shapes_rings(&shapes, 25000, 1, 1);
    assert_found(2, 2, 0.999);
}

Test(solve, outliers_take_no_cluster) {
    shapes_rings(&shapes, 2000, 0, 2);
    shapes_noise(&shapes, 40, 5);
    assert_found(3, 3, 0.995);
}

Test(solve, far_outliers_do_not_join_touching_classes) {
    add_touching_blobs(150);
    shapes_noise(&shapes, 18, 200);
    assert_found(6, 6, 0.97);
}

Test(solve, tiny_classes_are_told_from_outliers) {
    shapes_rings(&shapes, 400, 1, 1);
    shapes_blob(&shapes, 400, 0, 0, 0.2, 0);
    shapes_blob(&shapes, 4, 6, 6, 0.03, 2);
    shapes_blob(&shapes, 3, -6, 6, 0.03, 3);
    shapes_noise(&shapes, 16, 12);
    assert_found(4, 4, 1);
}

Test(solve, a_clump_of_outliers_takes_no_id_that_a_class_needs) {
    add_touching_blobs(150);
    shapes_blob(&shapes, 3, 60, 60, 0.03, -1);
    assert_found(6, 6, 0.97);
}

Test(solve, a_wide_class_holds_together_beside_two_that_touch) {
    shapes_blob(&shapes, 400, 0, 0, 1, 0);
    shapes_blob(&shapes, 400, 5, 0, 1, 1);
    shapes_blob(&shapes, 400, 80, 0, 10, 2);
    assert_found(3, 3, 0.98);
}

Test(solve, k_is_estimated) {
    shapes_blob(&shapes, 500, 0, 0, 1, 0);
    assert_found(0, 1, 1);
    shapes.count = 0;
    add_touching_blobs(150);
    assert_found(0, 6, 0.97);
    shapes.count = 0;
    shapes_rings(&shapes, 1500, 0, 2);
    assert_found(0, 3, 0.995);
}

Test(solve, every_small_size_gives_k_groups) {
    for (size_t count = 1; count <= 30; count++) {
        shapes_blob(&shapes, 1, 0, 0, 1, 0);
        for (size_t k = 1; k <= count + 1; k++)
            cr_assert_eq(solve(k).k, MIN(k, count), "%zu points, k = %zu", count, k);
        cr_assert_geq(solve(0).k, 1);
    }
}

Test(solve, a_large_k_needs_no_eigenvectors) {
    shapes_noise(&shapes, 2000, 1);
    cr_assert_eq(solve(300).k, 300);
}

Test(solve, a_good_earlier_answer_starts_it_warm_and_a_bad_one_does_not) {
    add_touching_blobs(150);
    uint32_t *carried = solve(6).labels;
    for (size_t row = 0; row < shapes.count; row += 3) carried[row] = NO_NODE;
    Answer warm = solve_from(6, carried, 0);
    cr_assert(warm.warm);
    cr_assert_geq(shapes_accuracy(&shapes, warm.labels), 0.97);

    for (size_t row = 0; row < shapes.count; row++) carried[row] = row % 6;
    Answer cold = solve_from(6, carried, 0);
    cr_assert_not(cold.warm);
    cr_assert_geq(shapes_accuracy(&shapes, cold.labels), 0.97);
}

Test(solve, smoothing_carries_the_scale_over) {
    add_touching_blobs(100);
    double exact = solve(6).scale;
    cr_assert_float_eq(solve_from(6, NULL, 3 * exact).scale, exact, 1e-12);
    context.settings.smoothing = 0.25;
    Answer smoothed = solve_from(6, NULL, 3 * exact);
    cr_assert_float_eq(smoothed.scale, 1.5 * exact, 1e-9);
    cr_assert_geq(shapes_accuracy(&shapes, smoothed.labels), 0.97);
}
