#include "methods/sample/rate.h"

#include "tests/sample/census.h"
#include "tests/sample/direct.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS = 5, SETS = 1 << ROWS };

static const double weights[ROWS] = {1, 0, 2, 10, 0.5};

/* Whether the sets of rows picked at one rate are those of independent coins at another. */
static bool picks_fit(double rate, double expected_rate) {
    double counts[SETS] = {0}, chances[SETS];
    for (unsigned set = 0; set < SETS; set++) {
        chances[set] = 1;
        for (size_t row = 0; row < ROWS; row++) {
            double chance = fmin(expected_rate * weights[row], 1);
            chances[set] *= set >> row & 1 ? chance : 1 - chance;
        }
    }
    bool weights_right = true;
    for (uint64_t seed = 1; seed <= 10000; seed++) {
        RatePick picks[ROWS];
        Settings settings = {.seed = seed, .rate = rate, .weight = "w"};
        size_t count =
            sample_rate_pick(&settings, &(Batch){.rows = {ROWS, .weights = weights}}, picks);
        unsigned set = 0;
        for (size_t i = 0; i < count; i++) {
            set |= 1U << picks[i].index;
            weights_right &= picks[i].weight == 1 / fmin(rate * weights[picks[i].index], 1);
        }
        counts[set]++;
    }
    cr_assert(weights_right);
    return counts_fit(counts, chances, SETS);
}

Test(rate, rows_are_independent_and_follow_their_weights) {
    cr_expect(picks_fit(0.2, 0.2));
    cr_expect(!picks_fit(0.22, 0.2));
}

Test(rate, the_summary_counts_the_picks_however_rows_are_cut) {
    Population population = varied_population(1500);
    RatePick *picks = NEW(RatePick, 1500);
    Context context = {.settings = {.seed = 1, .rate = 0.2}};
    size_t count =
        sample_rate_pick(&context.settings, &(Batch){.rows.count = 1500, .feed = 9}, picks);
    cr_expect(count > 240 && count < 360);
    for (size_t with_groups = 0; with_groups < 2; with_groups++) {
        context.settings.by = with_groups ? "g" : NULL;
        void *summary = summarise(&context, 9, &population, 0, 1500);
        Arena arena = {0};
        cr_expect_eq(value_find_number(describe(&context, summary, &arena), "kept"), (double)count);
        arena_free(&arena);
        sample_method.summary.destroy(summary);
    }
    free(picks);
    population_free(&population);
}
