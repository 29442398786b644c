/* Samples drawn apart with one seed, then rekeyed and merged. */
#include "base/random.h"
#include "methods/sample/rekey.h"
#include "tests/sample/census.h"
#include "tests/sample/direct.h"

#include <stdlib.h>

enum { SEEDS = 4000 };

typedef struct Merger {
    Context context;
    Population population;
    bool same_feed; /* every saved sample has the same keys, row for row */
    bool keeps_keys;
} Merger;

static Merger merger_for(uint64_t seed, uint64_t size) {
    return (Merger){.context.settings = {.seed = seed, .size = size}};
}

static void *saved(const Merger *merger, size_t first, size_t end) {
    return summarise(&merger->context, merger->same_feed ? 0 : first, &merger->population, first,
                     end);
}

/* Frees the two. */
static void *merged(const Merger *merger, void *first, void *second) {
    const Context *context = &merger->context;
    void *parts[] = {first, second}, *both = sample_method.summary.create(context);
    for (uint64_t i = 0; i < 2; i++) {
        if (!merger->keeps_keys)
            ASSERT_DONE(
                sample_rekey(context, parts[i], hash_pair(context->settings.seed, i), &error));
        merge_into(context, both, parts[i]);
        sample_method.summary.destroy(parts[i]);
    }
    return both;
}

/* Rows from MOST_ROWS on count as the last. Frees the summary. */
static Drawn drawn_from_summary(const Merger *merger, void *summary) {
    Arena arena = {0};
    Drawn drawn = {0};
    FOR_EACH_VALUE (entry, value_find(describe(&merger->context, summary, &arena), "sample")) {
        size_t row = strtoul(value_find(entry, "record")->text.bytes, NULL, 10);
        drawn.weights[MIN(row, MOST_ROWS - 1)] += value_find_number(entry, "weight");
    }
    arena_free(&arena);
    sample_method.summary.destroy(summary);
    return drawn;
}

static Drawn three_and_five(Merger merger) {
    return drawn_from_summary(&merger, merged(&merger, saved(&merger, 0, 3), saved(&merger, 3, 8)));
}

static Drawn same_keys(uint64_t seed) {
    Merger merger = merger_for(seed, 2);
    merger.same_feed = true;
    return three_and_five(merger);
}

static Drawn same_keys_kept(uint64_t seed) {
    Merger merger = merger_for(seed, 2);
    merger.same_feed = merger.keeps_keys = true;
    return three_and_five(merger);
}

Test(merging, samples_whose_keys_coincide) {
    assert_follows(&(Law){8, 2, {1, 1, 1, 1, 1, 1, 1, 1}, {0}}, same_keys, same_keys_kept, SEEDS);
}

static Drawn merged_twice(Merger merger) {
    void *both = merged(&merger, saved(&merger, 0, 1), saved(&merger, 1, 5));
    return drawn_from_summary(&merger, merged(&merger, both, saved(&merger, 5, 10)));
}

static const Law weighted_law = {10, 2, {2, 4, 1, 0, 2, 6, 1.5, 3, 2, 1}, {0}};

static Merger weighted_merger(uint64_t seed) {
    Merger merger = merger_for(seed, 2);
    merger.context.settings.weight = "w";
    merger.population.weights = weighted_law.weights;
    return merger;
}

static Drawn uniform_twice(uint64_t seed) {
    return merged_twice(merger_for(seed, 2));
}

static Drawn weighted_twice(uint64_t seed) {
    return merged_twice(weighted_merger(seed));
}

Test(merging, merged_samples_merge_again) {
    assert_follows(&(Law){10, 2, {1, 1, 1, 1, 1, 1, 1, 1, 1, 1}, {0}}, uniform_twice,
                   weighted_twice, SEEDS);
}

Test(merging, weights) {
    assert_follows(&weighted_law, weighted_twice, uniform_twice, SEEDS);
}

static const ShoalText groups[] = {{"a", 1}, {"a", 1}, {"a", 1}, {"b", 1}, {"a", 1},
                                   {"b", 1}, {"a", 1}, {"b", 1}, {"b", 1}, {"b", 1}};

static Drawn stratified_twice(uint64_t seed) {
    Merger merger = merger_for(seed, 2);
    merger.context.settings.by = "g";
    merger.population.groups = groups;
    return merged_twice(merger);
}

Test(merging, strata) {
    assert_follows(&(Law){10, 2, {1, 1, 1, 1, 1, 1, 1, 1, 1, 1}, {0, 0, 0, 1, 0, 1, 0, 1, 1, 1}},
                   stratified_twice, uniform_twice, SEEDS);
}

/* Two feeds of 9 rows with the same keys: how many of 3 rows come from the first? */
static bool split_is_hypergeometric(bool keeps_keys, const char *weight) {
    const double chances[] = {84.0 / 816, 324.0 / 816, 324.0 / 816, 84.0 / 816};
    double counts[4] = {0}, weights[18];
    for (size_t i = 0; i < 18; i++) weights[i] = 0.01;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        Merger merger = merger_for(seed, 3);
        merger.same_feed = true;
        merger.keeps_keys = keeps_keys;
        merger.context.settings.weight = weight;
        merger.population.weights = weights;
        Drawn drawn = drawn_from_summary(
            &merger, merged(&merger, saved(&merger, 0, 9), saved(&merger, 9, 18)));
        size_t from_first = 0;
        for (size_t row = 0; row < 9; row++) from_first += drawn.weights[row] > 0;
        counts[from_first]++;
    }
    return counts_fit(counts, chances, 4);
}

Test(merging, each_sample_gives_a_random_share) {
    cr_expect(split_is_hypergeometric(false, NULL));
    cr_expect(split_is_hypergeometric(false, "w"));
    cr_expect(!split_is_hypergeometric(true, NULL));
}
