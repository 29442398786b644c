/* Wrong calls are refused before anything connects. */
#include "base/memory.h"
#include "tests/support/shell.h"

#include <criterion/criterion.h>
#include <string.h>

Test(calls, each_mistake_is_named) {
    const char *const cases[][2] = {
        {"site stats --id a", "needs --job"},
        {"site stats --job j", "needs --id"},
        {"site stats --job j --id a", "SHOAL_BROKER"},
        {"site stats --job j --id a/b", "without slashes"},
        {"site stats --job j --id a --queue q", "needs --checkpoint"},
        {"site stats --job j --id a --report-every 5", "takes a duration"},
        {"site stats --job j --id a --redis redis://h", "is for sample"},
        {"coordinator stats --job j rows.csv", "sees no rows"},
        {"coordinator stats --job j --parent up", "go together"},
        {"coordinator sample --job j", "needs --size"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Outcome outcome = shell("unset SHOAL_BROKER; shoal %s", cases[i][0]);
        cr_assert_eq(outcome.status, 2, "%s: %s", cases[i][0], outcome.err);
        ASSERT_CONTAINS(outcome.err, cases[i][1]);
    }
}
