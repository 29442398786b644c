#include "methods/sample/store.h"

#include "base/text.h"
#include "base/wire.h"
#include "tests/sample/direct.h"

#include <stdlib.h>

static const Context stratified = {.settings = {.size = 3, .by = "g", .weight = "w"}};

static void assert_same_result(const void *summary, const void *other) {
    char *text = describe_as_text(&stratified, summary);
    char *other_text = describe_as_text(&stratified, other);
    cr_assert_str_eq(text, other_text);
    free(text);
    free(other_text);
}

static void *summary_of(size_t rows) {
    Population population = varied_population(rows);
    void *summary = summarise(&stratified, 1, &population, 0, rows);
    population_free(&population);
    return summary;
}

Test(state, merging_ignores_repeats_and_older_reports) {
    void *older = summary_of(300), *newer = summary_of(900);
    void *all = sample_method.summary.create(&stratified);
    const void *arrivals[] = {older, older, newer, older, newer};
    for (size_t i = 0; i < COUNT_OF(arrivals); i++) {
        merge_into(&stratified, all, arrivals[i]);
        assert_same_result(all, i < 2 ? older : newer);
    }
    sample_method.summary.destroy(older);
    sample_method.summary.destroy(newer);
    sample_method.summary.destroy(all);
}

/* Whatever is accepted must be safe to use. */
static bool is_accepted(ShoalText bytes) {
    void *summary = sample_method.summary.create(&stratified);
    Error error = {0};
    bool accepted = sample_method.summary.unpack(&stratified, summary, bytes, &error);
    if (accepted) free(describe_as_text(&stratified, summary));
    else cr_assert_eq(error.status, SHOAL_BAD_STATE);
    sample_method.summary.destroy(summary);
    return accepted;
}

Test(state, damaged_bytes_are_refused_or_harmless) {
    void *summary = summary_of(300);
    Buffer packed = {0};
    ASSERT_DONE(sample_method.summary.pack(&stratified, summary, &packed, &error));
    cr_assert(is_accepted(buffer_view(&packed)));
    size_t refused = 0;
    for (size_t bit = 0; bit < packed.length * 8; bit++) {
        unsigned char *byte = (unsigned char *)packed.data + bit / 8;
        *byte ^= 1U << bit % 8;
        refused += !is_accepted(buffer_view(&packed));
        *byte ^= 1U << bit % 8;
    }
    cr_assert_gt(refused, packed.length);
    buffer_free(&packed);
    sample_method.summary.destroy(summary);
}

static bool restore(void *summary, const StoredCandidate *candidate, Error *error) {
    return sample_restore_candidate(&stratified, summary, candidate, error);
}

Test(state, a_summary_comes_back_from_a_store) {
    void *summary = summary_of(900), *restored = sample_method.summary.create(&stratified);
    Error uncounted;
    cr_assert(!sample_store_walk(&stratified, summary, restore, restored, &uncounted));
    cr_assert_eq(uncounted.status, SHOAL_BAD_STATE);

    Buffer counts = {0};
    uint64_t version = 0;
    ASSERT_DONE(sample_store_counts(&stratified, summary, &counts, &version, &error));
    cr_assert_eq(version, 900);
    ASSERT_DONE(sample_restore_counts(&stratified, restored, buffer_view(&counts), &error));
    ASSERT_DONE(sample_store_walk(&stratified, summary, restore, restored, &error));
    assert_same_result(restored, summary);
    buffer_free(&counts);
    sample_method.summary.destroy(summary);
    sample_method.summary.destroy(restored);
}

Test(state, a_limit_from_a_store_trims_its_stratum) {
    void *summary = summary_of(900), *model = sample_method.model.create(&stratified);
    ASSERT_DONE(sample_restore_limit(model, text_of("rare"), 0, &error));
    sample_method.trim(&stratified, summary, model, 0);
    Arena arena = {0};
    const Value *result = describe(&stratified, summary, &arena);
    cr_assert_eq(value_find_number(result, "strata/0/kept"), 3);
    cr_assert_eq(value_find_number(result, "strata/1/kept"), 0);
    arena_free(&arena);
    sample_method.summary.destroy(summary);
    sample_method.model.destroy(model);
}
