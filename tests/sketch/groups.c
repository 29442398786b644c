#include "sketch/groups.h"

#include "base/text.h"

#include <criterion/criterion.h>

static uint32_t index_of(Groups *groups, ShoalText text) {
    uint32_t index;
    Error error;
    cr_assert(groups_index(groups, &text, 1, &index, &error), "%s", error.message);
    return index;
}

/* Each text has an allocation of its own size, so AddressSanitizer sees any read past its end. */
Test(groups, every_byte_of_every_length_counts) {
    Groups groups = {0};
    for (int round = 0; round < 2; round++) {
        uint32_t expected = 0;
        for (size_t length = 1; length <= 40; length++) {
            char *bytes = allocate(length, 1);
            cr_assert(bytes);
            ShoalText text = {bytes, length};
            cr_assert_eq(index_of(&groups, text), expected++);
            for (size_t at = 0; at < length; at++) {
                bytes[at] = 1;
                cr_assert_eq(index_of(&groups, text), expected);
                cr_assert(text_equal(groups_text(&groups, expected++), text));
                bytes[at] = 0;
            }
            free(bytes);
        }
    }
    groups_free(&groups);
}

Test(groups, missing_is_not_empty) {
    Groups groups = {0};
    cr_assert_eq(groups_find(&groups, text_of("")), GROUP_ABSENT);
    cr_assert_eq(index_of(&groups, text_of("")), 0);
    cr_assert_eq(groups_find(&groups, text_of(NULL)), GROUP_ABSENT);
    cr_assert_eq(index_of(&groups, text_of(NULL)), 1);
    cr_assert_not_null(groups_text(&groups, 0).bytes);
    cr_assert_null(groups_text(&groups, 1).bytes);
    groups_free(&groups);
}

Test(groups, order_is_natural) {
    const char *sorted[] = {"-10", "-2", "0.25", "0.5",   "2",     "02",     "10", "",
                            "a",   "st", "st-2", "st-02", "st-10", "st-10b", NULL};
    Groups groups = {0};
    size_t count = COUNT_OF(sorted);
    for (size_t i = 0; i < count; i++) index_of(&groups, text_of(sorted[i * 7 % count]));
    uint32_t *order = groups_order(&groups);
    cr_assert(order);
    for (size_t i = 0; i < count; i++)
        cr_assert_eq(order[i], groups_find(&groups, text_of(sorted[i])), "place %zu", i);
    free(order);
    groups_free(&groups);
}

Test(groups, refuses_one_past_the_limit) {
    Groups groups = {0};
    Error error;
    uint32_t index;
    bool ok = true;
    for (uint32_t key = 0; ok && key <= GROUP_LIMIT; key++)
        ok = groups_index(&groups, &(ShoalText){(const char *)&key, sizeof key}, 1, &index, &error);
    cr_assert_not(ok);
    cr_assert_eq(groups.count, GROUP_LIMIT);
    cr_assert(strstr(error.message, "more than 5000000 groups"), "%s", error.message);
    groups_free(&groups);
}
