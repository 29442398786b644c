#include "sketch/lowest.h"

#include "base/random.h"
#include "base/text.h"

#include <criterion/criterion.h>

enum { ROWS = 1500 };

/* By the definition: fewer than `keep` rows that last at least as long have lower keys. */
static bool is_needed(const Candidate *rows, size_t row, const LowestRule *rule) {
    size_t better = 0;
    for (size_t other = 0; other < ROWS; other++) {
        bool lasts = rule->expiry == EXPIRES_NEVER || other > row;
        if (rule->expiry == EXPIRES_BY_TIME && rows[other].time != rows[row].time)
            lasts = rows[other].time > rows[row].time;
        better += lasts && rows[other].key < rows[row].key;
    }
    return better < rule->keep;
}

static ShoalText record_of(const Candidate *row) {
    return (ShoalText){(const char *)&row->key, row->row % 9};
}

static void check(LowestRule rule, uint64_t key_mask) {
    static Candidate rows[ROWS];
    Random random = {rule.keep};
    Lowest lowest = LOWEST_EMPTY;
    bool offered = true, right = true;
    for (size_t i = 0; i < ROWS; i++) {
        rows[i] = (Candidate){.key = random_bits(&random) & key_mask, .row = i};
        rows[i].time = (double)random_below(&random, 300);
        offered &= lowest_offer(&lowest, &rule, rows[i], record_of(&rows[i]));
    }
    cr_assert(offered && lowest_prune(&lowest, &rule));
    size_t place = 0;
    for (size_t i = 0; right && i < ROWS; i++) {
        if (!is_needed(rows, i, &rule)) continue;
        right =
            place < lowest.count && lowest.items[place].row == i &&
            text_equal(lowest_record(&lowest, &rule, &lowest.items[place]), record_of(&rows[i]));
        place++;
    }
    cr_assert(right && place == lowest.count, "keep %zu, expiry %d", rule.keep, rule.expiry);
    lowest_free(&lowest);
}

Test(lowest, keeps_exactly_the_needed_rows_in_order) {
    const size_t keeps[] = {1, 7, 400, 2000};
    for (Expiry expiry = EXPIRES_NEVER; expiry <= EXPIRES_BY_TIME; expiry++)
        for (size_t i = 0; i < 4; i++) check((LowestRule){keeps[i], expiry, i == 1}, UINT64_MAX);
}

Test(lowest, keeps_every_tie_for_the_last_place) {
    check((LowestRule){.keep = 100}, UINT64_C(0x8000000000000103));
    check((LowestRule){.keep = 100}, 0);
}

Test(lowest, memory_is_set_by_the_rows_kept) {
    LowestRule rule = {.keep = 50};
    Lowest lowest = LOWEST_EMPTY;
    bool offered = true;
    for (uint64_t key = 100000; key--;)
        offered &= lowest_offer(&lowest, &rule, (Candidate){.key = key}, text_of("ten bytes."));
    cr_assert(offered);
    cr_assert_leq(lowest.capacity, 4 * rule.keep);
    cr_assert_leq(lowest.records.capacity, 40 * rule.keep);
    lowest_free(&lowest);
}
