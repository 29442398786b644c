#include "numeric/eigen.h"
#include "numeric/cut.h"
#include "numeric/jacobi.h"

#include <criterion/criterion.h>
#include <math.h>

/* Separate cycles of equal length; a cycle's eigenvalues are 1 - cos(2 pi j / length). */
static Rung *cycles(size_t count, size_t length, size_t goal, Arena *arena) {
    size_t nodes = count * length;
    uint32_t *targets = ARENA_NEW(arena, uint32_t, nodes);
    double *weights = ARENA_NEW(arena, double, nodes);
    Rung *finest = ARENA_NEW(arena, Rung, 1);
    for (size_t node = 0; node < nodes; node++) {
        targets[node] = (uint32_t)(node / length * length + (node + 1) % length);
        weights[node] = 1;
    }
    cr_assert(graph_symmetric(nodes, 1, targets, weights, arena, &finest->graph));
    cr_assert(graph_coarsen(finest, goal, arena));
    return finest;
}

Test(eigen, finds_repeated_eigenvalues_with_the_same_bits_everywhere) {
    Arena arena = {0};
    const Rung *finest = cycles(3, 200, 3, &arena);
    Context context = {.pool = pool_new(2)};
    Eigenvectors baseline, found;
    cr_assert(eigen_lowest(&context, finest, 9, NULL, &arena, &baseline));
    double first = 1 - cos(2 * M_PI / 200);
    for (size_t at = 0; at < 9; at++)
        cr_assert_float_eq(baseline.values[at], at < 3 ? 0 : first, 0.02 * first, "%zu", at);
    while (context.simd++ < simd_level()) {
        cr_assert(eigen_lowest(&context, finest, 9, NULL, &arena, &found));
        cr_assert_arr_eq(found.vectors, baseline.vectors, sizeof(double) * 600 * 9);
    }
    pool_free(context.pool);
    arena_free(&arena);
}

Test(eigen, a_warm_start_from_the_components_is_exact) {
    Arena arena = {0};
    const Rung *finest = cycles(4, 300, 4, &arena);
    size_t count;
    const uint32_t *labels = graph_components(&finest->graph, &arena, &count);
    Context context = {.pool = pool_new(1), .simd = simd_level()};
    Eigenvectors found;
    cr_assert_eq(count, 4);
    cr_assert(eigen_lowest(&context, finest, 4, labels, &arena, &found));
    for (size_t at = 0; at < 4; at++) cr_assert_float_eq(found.values[at], 0, 1e-12);
    pool_free(context.pool);
    arena_free(&arena);
}

Test(eigen, copes_with_fewer_nodes_than_vectors) {
    Arena arena = {0};
    Context context = {.pool = pool_new(1)};
    Eigenvectors found;
    cr_assert(eigen_lowest(&context, cycles(1, 6, 3, &arena), 3, NULL, &arena, &found));
    cr_assert_float_eq(found.values[0], 0, 1e-6);
    cr_assert_float_eq(found.values[1], 0.5, 1e-6);
    cr_assert_float_eq(found.values[2], 0.5, 1e-6);
    pool_free(context.pool);
    arena_free(&arena);
}

Test(jacobi, solves_a_known_matrix) {
    double matrix[] = {2, -1, 0, -1, 2, -1, 0, -1, 2}, values[3], vectors[9];
    jacobi_eigen(matrix, 3, values, vectors);
    for (int at = 0; at < 3; at++) cr_assert_float_eq(values[at], 2 + (at - 1) * M_SQRT2, 1e-9);
    cr_assert_float_eq(fabs(vectors[1]), M_SQRT1_2, 1e-6);
    cr_assert_float_eq(vectors[4], 0, 1e-6);
}

Test(cut, evens_out_the_arcs_of_a_cycle) {
    Arena arena = {0};
    uint32_t labels[40] = {[3] = 1, 1, 1, 1, 1};
    Cut cut = {.k = 2, .labels = labels};
    cr_assert(cut_refine(&cycles(1, 40, 40, &arena)->graph, &cut, &arena));
    cr_assert_float_eq(cut.cost, 2.0 / 20, 1e-12);
    arena_free(&arena);
}
