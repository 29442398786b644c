#include "tests/stats/jobs.h"

#include "base/random.h"

#include <criterion/criterion.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static ShoalText random_name(Table *table, Random *random, size_t names) {
    char name[32];
    size_t length = (size_t)snprintf(name, sizeof name, "n%zu", random_below(random, names));
    if (!random_below(random, 10)) return (ShoalText){0};
    return (ShoalText){arena_copy(&table->arena, name, length), length};
}

Table table_random(size_t count, size_t groups, uint64_t seed) {
    Table table = {.count = count};
    table.numbers = ARENA_NEW(&table.arena, double, 2 * count);
    table.texts = ARENA_NEW(&table.arena, ShoalText, count);
    table.groups = ARENA_NEW(&table.arena, ShoalText, count);
    cr_assert_not(table.arena.failed);
    Random random = {seed};
    for (size_t row = 0; row < count; row++) {
        double x = 1.7e9 + exp(random_normal(&random)), y = round(3 * random_normal(&random));
        table.numbers[2 * row] = random_below(&random, 10) ? x : NAN;
        table.numbers[2 * row + 1] = random_below(&random, 10) ? y : NAN;
        table.texts[row] = random_name(&table, &random, 30);
        table.groups[row] = random_name(&table, &random, groups);
    }
    return table;
}

ShoalRows table_rows(const Table *table, size_t first, size_t count) {
    return (ShoalRows){.count = count,
                       .numbers = table->numbers + 2 * first,
                       .texts = table->texts + first,
                       .groups = table->groups + first};
}

ShoalJob *job_with(const char *options) {
    char copy[512], *rest = NULL;
    (void)snprintf(copy, sizeof copy, "method=stats %s", options);
    const char *words[16] = {strtok_r(copy, " ", &rest)};
    for (size_t i = 1; i + 1 < COUNT_OF(words); i++) words[i] = strtok_r(NULL, " ", &rest);
    ShoalColumns columns = {(const char *[]){"x", "y"}, 2, (const char *[]){"name"}, 1, NULL};
    ShoalJob *job;
    ShoalError error;
    cr_assert_eq(shoal_job_new(words, &columns, &job, &error), SHOAL_OK, "%s", error.message);
    return job;
}

void job_push(ShoalJob *job, const char *feed, ShoalRows rows) {
    size_t number;
    ShoalError error;
    cr_assert_eq(shoal_feed(job, feed, &number, &error), SHOAL_OK, "%s", error.message);
    cr_assert_eq(shoal_push(job, number, &rows, &error), SHOAL_OK, "%s", error.message);
}

ShoalResult *job_result(ShoalJob *job) {
    ShoalResult *result;
    ShoalError error;
    cr_assert_eq(shoal_result(job, &result, &error), SHOAL_OK, "%s", error.message);
    return result;
}

static bool starts_number(const char *text) {
    return isdigit((unsigned char)text[*text == '-']);
}

void assert_same_stats(const char *got, const char *expected, double tolerance) {
    got = strstr(got, "\"stats\":");
    expected = strstr(expected, "\"stats\":");
    cr_assert(got && expected);
    for (int depth = 0; depth || *got != ']';) {
        got += strspn(got, " ");
        expected += strspn(expected, " ");
        if (starts_number(got) && starts_number(expected)) {
            char *got_end, *expected_end;
            double a = strtod(got, &got_end), b = strtod(expected, &expected_end);
            if (!(fabs(a - b) <= tolerance * fmax(fabs(b), 1e-3)))
                cr_assert_fail("%.80s\nis not\n%.80s", got, expected);
            got = got_end;
            expected = expected_end;
            continue;
        }
        if (*got != *expected || !*got) cr_assert_fail("%.80s\nis not\n%.80s", got, expected);
        depth += (*got == '{') - (*got == '}');
        got++;
        expected++;
    }
    cr_assert_eq(*expected, ']', "more entries were expected: %.80s", expected);
}
