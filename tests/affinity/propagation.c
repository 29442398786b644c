#include "numeric/propagation.h"

#include "base/random.h"

#include <criterion/criterion.h>
#include <math.h>

enum { COUNT = 70, WIDTH = 3 };

static double points[COUNT][WIDTH], weights[COUNT], prices[COUNT];
static const double ONES[WIDTH] = {1, 1, 1};

static Propagation make_problem(uint64_t seed, Pool *pool) {
    Random random = {seed};
    for (size_t i = 0; i < COUNT; i++) {
        for (size_t column = 0; column < WIDTH; column++)
            points[i][column] = random_normal(&random) + 4 * (double)random_below(&random, 3);
        weights[i] = 1 + (double)random_below(&random, 5);
        prices[i] = exp2((double)(seed % 12)) * (1 + random_unit(&random));
    }
    return (Propagation){{points[0], COUNT, WIDTH, ONES},
                         weights,
                         prices,
                         0.7,
                         300,
                         seed,
                         SIZE_MAX,
                         simd_level(),
                         pool};
}

static double cost_of(const bool *open) {
    double total = 0;
    for (size_t i = 0; i < COUNT; i++) {
        double best = INFINITY;
        for (size_t k = 0; k < COUNT; k++)
            if (open[k])
                best = MIN(best, weights[i] * squared_distance(points[i], points[k], ONES, WIDTH));
        total += open[i] ? prices[i] : best;
    }
    return total;
}

/* The costs here are over all pairs, so this also shows that no pair that matters was left out. */
Test(propagation, no_single_add_or_drop_improves_the_answer_converged_or_not) {
    Pool *pool = pool_new(1);
    for (uint64_t seed = 0; seed < 24; seed++) {
        Propagation problem = make_problem(seed, pool);
        if (seed >= 12) problem.max_rounds = 2;
        uint32_t exemplars[COUNT];
        cr_assert_eq(propagate(&problem, exemplars),
                     seed < 12 ? PROPAGATION_CONVERGED : PROPAGATION_STOPPED);
        bool open[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            cr_assert_eq(exemplars[exemplars[i]], exemplars[i]);
            open[i] = exemplars[i] == i;
        }
        double cost = cost_of(open);
        for (size_t i = 0; i < COUNT; i++) {
            open[i] = !open[i];
            cr_assert_geq(cost_of(open), cost * 0.999, "seed %d", (int)seed);
            open[i] = !open[i];
        }
    }
    pool_free(pool);
}

Test(propagation, refuses_more_pairs_than_allowed) {
    Pool *pool = pool_new(1);
    Propagation problem = make_problem(11, pool);
    problem.pair_limit = COUNT;
    uint32_t exemplars[COUNT];
    cr_assert_eq(propagate(&problem, exemplars), PROPAGATION_TOO_LARGE);
    pool_free(pool);
}
