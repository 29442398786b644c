/* Every kind of sample follows its law, and each test catches a sampler with a likely mistake. */
#include "base/random.h"
#include "tests/sample/census.h"

enum { SEEDS = 2000 };

static const Law two_of_eight = {8, 2, {1, 1, 1, 1, 1, 1, 1, 1}, {0}};

#define A                                                                                          \
    { "a", 1 }
#define B                                                                                          \
    { "b", 1 }

static Drawn from_one_feed(const char *options, uint64_t seed, Population population) {
    ShoalJob *job = new_job(options, seed);
    push_rows(job, "feed", &population, 0, population.count);
    return drawn_from(job);
}

/* The first three rows are one feed and the rest another. */
static Drawn from_two_feeds(const char *options, uint64_t seed, Population population) {
    ShoalJob *job = new_job(options, seed);
    push_rows(job, "small", &population, 0, 3);
    push_rows(job, "large", &population, 3, population.count);
    return drawn_from(job);
}

static Drawn plain(uint64_t seed) {
    return from_one_feed("size=2 batch=3", seed, (Population){.count = 8});
}

static Drawn favouring_late_rows(uint64_t seed) {
    const double weights[] = {1, 1, 1, 1, 1.5, 1.5, 1.5, 1.5};
    return from_one_feed("size=2 weight=w", seed, (Population){8, .weights = weights});
}

static Drawn neighbours(uint64_t seed) {
    Drawn drawn = {0};
    uint64_t row = random_below(&(Random){seed}, 8);
    drawn.weights[row] = drawn.weights[(row + 1) % 8] = 4;
    return drawn;
}

Test(uniformity, single_rows) {
    cr_expect(census(&two_of_eight, plain, SEEDS).rows_fit);
    cr_expect(!census(&two_of_eight, favouring_late_rows, SEEDS).rows_fit);
}

Test(uniformity, pairs) {
    assert_follows(&two_of_eight, plain, neighbours, SEEDS);
    cr_expect(census(&two_of_eight, neighbours, SEEDS).rows_fit, "only pairs show this bias");
}

static Drawn unequal_sites(uint64_t seed) {
    return from_two_feeds("size=2", seed, (Population){.count = 8});
}

static Drawn sites_weighed_equally(uint64_t seed) {
    const double weights[] = {5, 5, 5, 3, 3, 3, 3, 3};
    return from_two_feeds("size=2 weight=w", seed, (Population){8, .weights = weights});
}

Test(uniformity, unequal_sites) {
    assert_follows(&two_of_eight, unequal_sites, sites_weighed_equally, 28000);
}

static Drawn row_window(uint64_t seed) {
    return from_one_feed("size=2 window=6 batch=2 sites=2", seed, (Population){.count = 9});
}

static Drawn fading_rows(uint64_t seed) {
    const double weights[] = {1, 1, 1, 1, 1, 1, 2, 2, 2};
    return from_one_feed("size=2 window=6 weight=w", seed, (Population){9, .weights = weights});
}

Test(uniformity, window_of_rows) {
    assert_follows(&(Law){9, 2, {0, 0, 0, 1, 1, 1, 1, 1, 1}, {0}}, row_window, fading_rows, SEEDS);
}

/* Nine rows share one pane. Another site's row then moves the window's edge into that pane. */
static Drawn cut_pane(uint64_t seed, double last_time) {
    const double times[] = {1, 9, 2, 8, 3, 7, 4, 6, 5, last_time};
    const char *options = "size=2 window=320s time=t";
    ShoalJob *early = new_job(options, seed), *coordinator = new_job(options, seed);
    Population population = {10, .times = times};
    push_rows(early, "early", &population, 0, 9);
    send_report(early, "early", SHOAL_REPORT_NEWS, coordinator);
    push_rows(coordinator, "late", &population, 9, 10);
    shoal_job_free(early);
    return drawn_from(coordinator);
}

static Drawn time_window(uint64_t seed) {
    return cut_pane(seed, 324.5);
}

static Drawn edge_one_row_late(uint64_t seed) {
    return cut_pane(seed, 325.5);
}

Test(uniformity, window_of_time_that_cuts_a_pane) {
    assert_follows(&(Law){10, 2, {0, 1, 0, 1, 0, 1, 0, 1, 1, 1}, {0}}, time_window,
                   edge_one_row_late, SEEDS);
}

static const ShoalText groups[] = {A, B, B, A, B, A, B, B};

static Drawn stratified(uint64_t seed) {
    return from_two_feeds("size=2 by=g", seed, (Population){8, .groups = groups});
}

static Drawn strata_favouring_a_site(uint64_t seed) {
    const double weights[] = {2, 2, 2, 1, 1, 1, 1, 1};
    return from_two_feeds("size=2 by=g weight=w", seed, (Population){8, weights, .groups = groups});
}

Test(uniformity, strata) {
    assert_follows(&(Law){8, 2, {1, 1, 1, 1, 1, 1, 1, 1}, {0, 1, 1, 0, 1, 0, 1, 1}}, stratified,
                   strata_favouring_a_site, SEEDS);
}

static const Law by_weight = {8, 2, {4, 1, 0, 2, 8, 1.5, 3, 2}, {0}};

static Drawn weighted_times(uint64_t seed, double factor, double offset) {
    double weights[8];
    for (size_t i = 0; i < 8; i++)
        weights[i] = by_weight.weights[i] > 0 ? by_weight.weights[i] * factor + offset : 0;
    return from_two_feeds("size=2 weight=w batch=2", seed, (Population){8, .weights = weights});
}

static Drawn weighted(uint64_t seed) {
    return weighted_times(seed, 1, 0);
}

static Drawn flattened_weights(uint64_t seed) {
    return weighted_times(seed, 1, 3);
}

static Drawn equal_shares(uint64_t seed) {
    Drawn drawn = weighted(seed);
    for (size_t i = 0; i < 8; i++) drawn.weights[i] = drawn.weights[i] > 0 ? 7 / 2.0 : 0;
    return drawn;
}

Test(uniformity, weights) {
    assert_follows(&by_weight, weighted, flattened_weights, SEEDS);
    cr_expect(!census(&by_weight, equal_shares, 500).weights_fair);
}

static Drawn tiny_or_huge_weights(uint64_t seed) {
    return weighted_times(seed, seed % 2 ? 1e-320 : 1e69, 0);
}

Test(uniformity, weights_of_any_magnitude) {
    assert_follows(&by_weight, tiny_or_huge_weights, flattened_weights, SEEDS);
}

static Drawn weighted_strata(uint64_t seed) {
    return from_two_feeds("size=2 by=g weight=w", seed,
                          (Population){8, by_weight.weights, .groups = groups});
}

Test(uniformity, weighted_strata) {
    Law law = by_weight;
    for (size_t i = 0; i < 8; i++) law.groups[i] = groups[i].bytes[0] == 'b';
    assert_follows(&law, weighted_strata, stratified, SEEDS);
}
