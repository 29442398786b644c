#include "tests/sample/census.h"

#include <math.h>

enum { SETS = 1 << MOST_ROWS };

bool counts_fit(const double *counts, const double *chances, size_t cells) {
    double total = 0, statistic = 0, freedom = -1;
    for (size_t i = 0; i < cells; i++) total += counts[i];
    for (size_t i = 0; i < cells; i++) {
        if (chances[i] == 0 && counts[i] > 0) return false;
        if (chances[i] == 0) continue;
        double expected = total * chances[i];
        statistic += (counts[i] - expected) * (counts[i] - expected) / expected;
        freedom++;
    }
    /* The cube root of a chi-square variable is nearly normal (Wilson and Hilferty 1931). */
    double variance = 2 / (9 * freedom);
    return (cbrt(statistic / freedom) - 1 + variance) / sqrt(variance) < 3.72;
}

/* Moves the chance of each set on to the sets with one more row of the group. */
static void draw_one(const Law *law, int group, double *chances) {
    for (unsigned set = SETS; set--;) {
        double shares[MOST_ROWS] = {0}, left = 0;
        for (size_t row = 0; row < law->rows; row++)
            if (law->groups[row] == group && !(set >> row & 1))
                left += shares[row] = law->weights[row];
        if (left == 0) continue;
        for (size_t row = 0; row < law->rows; row++)
            if (shares[row] > 0) chances[set | 1U << row] += chances[set] * shares[row] / left;
        chances[set] = 0;
    }
}

static bool rows_fit(const double *set_counts, const double *set_chances) {
    double counts[MOST_ROWS] = {0}, chances[MOST_ROWS] = {0};
    for (unsigned set = 1; set < SETS; set++) {
        for (size_t row = 0; row < MOST_ROWS; row++) {
            if (!(set >> row & 1)) continue;
            counts[row] += set_counts[set];
            chances[row] += set_chances[set] / __builtin_popcount(set);
        }
    }
    return counts_fit(counts, chances, MOST_ROWS);
}

Verdict census(const Law *law, Sampler *sampler, size_t seeds) {
    double chances[SETS] = {1}, counts[SETS] = {0}, sums[MOST_ROWS] = {0}, squares[MOST_ROWS] = {0};
    for (size_t i = 0; i < 2 * law->size; i++) draw_one(law, (int)(i % 2), chances);
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        Drawn drawn = sampler(seed);
        unsigned set = 0;
        for (size_t row = 0; row < MOST_ROWS; row++) {
            set |= (unsigned)(drawn.weights[row] > 0) << row;
            sums[row] += drawn.weights[row];
            squares[row] += drawn.weights[row] * drawn.weights[row];
        }
        counts[set]++;
    }
    Verdict verdict = {rows_fit(counts, chances), counts_fit(counts, chances, SETS), true};
    for (size_t row = 0; row < law->rows; row++) {
        double mean = sums[row] / (double)seeds;
        double spread = sqrt(fabs(squares[row] / (double)seeds - mean * mean) / (double)seeds);
        if (law->weights[row] > 0 && fabs(mean - 1) > 4 * spread) verdict.weights_fair = false;
    }
    return verdict;
}

void assert_follows(const Law *law, Sampler *sampler, Sampler *biased, size_t seeds) {
    Verdict verdict = census(law, sampler, seeds);
    cr_expect(verdict.rows_fit);
    cr_expect(verdict.samples_fit);
    cr_expect(verdict.weights_fair);
    cr_expect(!census(law, biased, 500).samples_fit, "the test cannot see a bias");
}

Drawn drawn_from(ShoalJob *job) {
    ShoalResult *result = result_of(job);
    Drawn drawn = {0};
    for (size_t i = 0; i < shoal_result_count(result, "sample"); i++)
        drawn.weights[sampled_row(result, i)] +=
            shoal_result_number(result, "sample/%zu/weight", i);
    shoal_result_free(result);
    shoal_job_free(job);
    return drawn;
}
