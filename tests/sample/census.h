/* Chi-square tests of a sampler over many seeds, on a population small enough that the chance of
 * every possible sample can be worked out. */
#pragma once

#include "tests/sample/support.h"

enum { MOST_ROWS = 10 };

/* The law that samples should follow: from each group, `size` rows one after another, each in
 * proportion to its weight. */
typedef struct Law {
    size_t rows, size;
    double weights[MOST_ROWS];
    int groups[MOST_ROWS]; /* 0 or 1 */
} Law;

/* A sample, as each row's sampling weight; 0 for a row left out. */
typedef struct Drawn {
    double weights[MOST_ROWS];
} Drawn;

typedef Drawn Sampler(uint64_t seed);

typedef struct Verdict {
    bool rows_fit;     /* each row comes as often as it should */
    bool samples_fit;  /* and so does each set of rows; with a size of 2, each pair */
    bool weights_fair; /* each row that can be drawn has a mean sampling weight of 1 */
} Verdict;

Verdict census(const Law *law, Sampler *sampler, size_t seeds);

/* The sampler passes every test. The biased one fails the test of whole samples. */
void assert_follows(const Law *law, Sampler *sampler, Sampler *biased, size_t seeds);

/* Whether counts fit chances that add up to 1, at a level of one in 10,000. */
bool counts_fit(const double *counts, const double *chances, size_t cells);

/* Frees the job. */
Drawn drawn_from(ShoalJob *job);
