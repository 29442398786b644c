#include "base/random.h"
#include "sketch/distinct.h"
#include "sketch/frequent.h"

#include <criterion/criterion.h>
#include <math.h>

enum { LIMIT = 512 };

Test(distinct, is_exact_to_the_limit_and_then_within_three_errors) {
    Distinct sketch = {0};
    for (uint64_t count = 1; count <= 1 << 20; count++) {
        if (!distinct_add(&sketch, hash_mix(count), LIMIT) ||
            !distinct_add(&sketch, hash_mix((count + 1) / 2), LIMIT))
            cr_assert_fail("out of memory");
        if (count & (count - 1)) continue;
        double allowed = count <= LIMIT ? 0 : 3 * 0.0081 * (double)count;
        cr_assert_leq(fabs(distinct_count(&sketch) - (double)count), allowed, "at %zu", count);
    }
    distinct_free(&sketch);
}

Test(distinct, overlapping_parts_merge_to_the_whole) {
    for (uint64_t count = 100; count <= 100000; count *= 10) {
        Distinct whole = {0}, parts[2] = {0};
        bool ok = true;
        for (uint64_t i = 0; i < count; i++) {
            ok &= distinct_add(&whole, hash_mix(i), LIMIT);
            if (i % 3) ok &= distinct_add(&parts[0], hash_mix(i), LIMIT);
            if (i % 3 != 1) ok &= distinct_add(&parts[1], hash_mix(i), LIMIT);
        }
        cr_assert(ok && distinct_merge(&parts[0], &parts[1], LIMIT));
        cr_assert_eq(distinct_count(&parts[0]), distinct_count(&whole));
        distinct_free(&whole);
        for (size_t i = 0; i < 2; i++) distinct_free(&parts[i]);
    }
}

Test(frequent, counts_are_within_the_slack_for_any_split) {
    enum { KEYS = 20000, ROWS = 120000 };
    static uint32_t truth[KEYS];
    for (size_t parts = 1; parts <= 400; parts *= 20) {
        Frequent whole = {0};
        Random random = {parts};
        Error error;
        bool ok = true;
        for (size_t key = 0; key < KEYS; key++) truth[key] = 0;
        for (size_t part = 0; part < parts; part++) {
            Frequent sketch = {0};
            for (size_t row = 0; row < ROWS / parts; row++) {
                uint32_t key = (uint32_t)pow(KEYS, random_unit(&random));
                truth[key]++;
                ok &= frequent_add(&sketch, &(ShoalText){(char *)&key, 4}, 1, LIMIT, &error);
            }
            ok &= frequent_merge(&whole, &sketch, 1, LIMIT, &error);
            frequent_free(&sketch);
        }
        cr_assert(ok && whole.slack > 0 && whole.slack <= 2.0 * ROWS / LIMIT);
        cr_assert_leq(whole.keys.count, (size_t)3 * LIMIT);
        for (uint32_t key = 0; key < KEYS; key++) {
            uint32_t index = groups_find(&whole.keys, (ShoalText){(char *)&key, 4});
            double count = index == GROUP_ABSENT ? 0 : whole.counters[index].count;
            ok &= count <= truth[key] && count + whole.slack >= truth[key];
        }
        cr_assert(ok, "%zu parts", parts);
        frequent_free(&whole);
    }
}
