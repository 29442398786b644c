#include "model/agreement.h"
#include "base/wire.h"
#include "tests/support/shell.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

static const Context context = {.settings = {.truth = "kind", .window = {.rows = 4}}};
static Arena arena;
static Error error;

static void release(void) {
    arena_free(&arena);
}

TestSuite(agreement, .fini = release);

/* One character a row: '-' is a missing class, or no cluster. */
static void *scored(const char *classes, const char *clusters) {
    void *state = agreement_create(&context);
    for (size_t row = 0; classes[row]; row++) {
        ShoalText name = {classes[row] == '-' ? NULL : classes + row, 1};
        ShoalLabel label = {.cluster = clusters[row] == '-' ? -1 : clusters[row]};
        cr_assert(
            agreement_update(&context, state, &(ShoalRows){1, .groups = &name}, &label, &error));
    }
    return state;
}

static const Value *scores(void *state) {
    Value *result = value_root(&arena);
    cr_assert(agreement_describe(&context, state, result, &error));
    agreement_destroy(state);
    return value_find(result, "truth");
}

static void expect(const Value *truth, const char *name, double right) {
    double found = value_find_number(truth, name);
    cr_assert(fabs(found - right) < 1e-12, "%s is %.17g, not %.17g", name, found, right);
}

Test(agreement, gives_the_textbook_scores_whole_or_merged) {
    void *merged = scored("aaa", "001"), *other = scored("bbb", "122");
    cr_assert(agreement_merge(&context, merged, other, &error));
    agreement_destroy(other);
    const Value *both[] = {scores(scored("aaab-bba", "0011022-")), scores(merged)};
    for (size_t at = 0; at < COUNT_OF(both); at++) {
        expect(both[at], "rows", 6);
        expect(both[at], "ari", 8.0 / 33);
        expect(both[at], "nmi", 4 * log(2) / (3 * log(6)));
        expect(both[at], "purity", 5.0 / 6);
        expect(both[at], "accuracy", 4.0 / 6);
    }
}

Test(agreement, handles_one_group_and_no_rows) {
    expect(scores(scored("aaa", "777")), "ari", 1);
    expect(scores(scored("abc", "123")), "nmi", 1);
    expect(scores(scored("aabb", "1111")), "ari", 0);
    expect(scores(scored("aabb", "1111")), "nmi", 0);
    cr_assert_eq(value_find(scores(scored("", "")), "ari")->kind, VALUE_NULL);
}

Test(agreement, recent_scores_forget_and_survive_packing) {
    void *state = scored("aabbabab", "01010101"), *copy = agreement_create(&context);
    Buffer bytes = {0};
    cr_assert(agreement_pack(&context, state, &bytes, &error));
    cr_assert(agreement_unpack(&context, copy, buffer_view(&bytes), &error));
    agreement_destroy(state);
    buffer_free(&bytes);
    const Value *truth = scores(copy);
    expect(truth, "accuracy", 0.75);
    expect(truth, "recent/rows", 4);
    expect(truth, "recent/accuracy", 1);
}

Test(agreement, refuses_a_column_that_is_not_classes) {
    void *state = agreement_create(&context);
    for (int row = 0; row <= MOST_CLASSES; row++) {
        ShoalRows rows = {1, .groups = &(ShoalText){(const char *)&row, sizeof row}};
        bool taken = agreement_update(&context, state, &rows, &(ShoalLabel){0}, &error);
        cr_assert_eq(taken, row < MOST_CLASSES);
    }
    cr_assert_eq(error.status, SHOAL_BAD_DATA);
    ASSERT_CONTAINS(error.message, "--truth kind has more than 2000 classes");
    agreement_destroy(state);
}
