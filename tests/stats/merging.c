#include "base/random.h"
#include "tests/stats/jobs.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>

static void report_to(ShoalJob *coordinator, ShoalJob *site, const char *name) {
    ShoalBytes bytes;
    ShoalError error;
    cr_assert_eq(shoal_report(site, name, SHOAL_REPORT_ENDED, &bytes, &error), SHOAL_OK);
    cr_assert_eq(shoal_receive(coordinator, bytes.data, bytes.length, &error), SHOAL_OK, "%s",
                 error.message);
    shoal_bytes_free(&bytes);
    shoal_job_free(site);
}

/* Cuts the rows at random. Some stretches go to a job's own feeds and some arrive as reports. */
static ShoalResult *result_of_split(const Table *table, const char *options, Random *random) {
    ShoalJob *coordinator = job_with(options);
    for (size_t first = 0, count; first < table->count; first += count) {
        count = 1 + random_below(random, 1 + (table->count >> (1 + random_below(random, 8))));
        count = MIN(count, table->count - first);
        char name[32];
        (void)snprintf(name, sizeof name, "site-%zu", first);
        ShoalJob *site = random_below(random, 2) ? job_with(options) : coordinator;
        job_push(site, name, table_rows(table, first, count));
        if (site != coordinator) report_to(coordinator, site, name);
    }
    ShoalResult *result = job_result(coordinator);
    shoal_job_free(coordinator);
    return result;
}

static ShoalResult *result_of(ShoalRows rows, const char *options) {
    ShoalJob *job = job_with(options);
    job_push(job, "only", rows);
    ShoalResult *result = job_result(job);
    shoal_job_free(job);
    return result;
}

static void check_split(size_t count, const char *options, uint64_t seed) {
    Random random = {seed};
    Table table = table_random(count, 7, seed);
    ShoalResult *whole = result_of(table_rows(&table, 0, count), options);
    ShoalResult *split = result_of_split(&table, options, &random);
    assert_same_stats(shoal_result_json(split), shoal_result_json(whole), 1e-9);
    shoal_result_free(whole);
    shoal_result_free(split);
    arena_free(&table.arena);
}

Test(merging, any_split_of_a_small_input_gives_the_one_site_answer) {
    for (uint64_t seed = 0; seed < 24; seed++)
        check_split(1 + seed * seed * seed, seed % 2 ? "stats=all" : "stats=all by=g", seed);
}

Test(merging, any_split_of_a_large_input_gives_the_same_moments_and_distinct_count) {
    check_split(100000, "stats=count,missing,sum,mean,var,min,max,skewness,kurtosis,distinct", 1);
}

Test(merging, percentiles_of_a_large_split_input_keep_their_rank) {
    enum { ROWS = 200000 };
    Random random = {2};
    Table table = table_random(ROWS, 1, 2);
    ShoalResult *result = result_of_split(&table, "stats=count,p10,p50,p99.9", &random);
    const char *names[] = {"p10", "p50", "p99.9"};
    const double levels[] = {0.1, 0.5, 0.999}, allowed[] = {0.0015, 0.0025, 0.00016};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        double value = shoal_result_number(result, "stats/0/%s", names[i]), below = 0;
        for (size_t row = 0; row < ROWS; row++) below += table.numbers[2 * row] <= value;
        double rank = below / shoal_result_number(result, "stats/0/count");
        cr_assert_float_eq(rank, levels[i], allowed[i], "%s has rank %g", names[i], rank);
    }
    shoal_result_free(result);
    arena_free(&table.arena);
}

Test(merging, a_small_window_is_exactly_its_rows) {
    enum { ROWS = 50000, WINDOW = 20000 };
    Table table = table_random(ROWS, 2, 3);
    ShoalResult *windowed = result_of(table_rows(&table, 0, ROWS), "stats=all window=20000");
    ShoalResult *last = result_of(table_rows(&table, ROWS - WINDOW, WINDOW), "stats=all");
    const char *paths[] = {"count",      "min", "median", "p99", "distinct", "histogram/counts/3",
                           "top/0/count"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        cr_assert_eq(shoal_result_number(windowed, "stats/0/%s", paths[i]),
                     shoal_result_number(last, "stats/0/%s", paths[i]), "%s", paths[i]);
    shoal_result_free(windowed);
    shoal_result_free(last);
    arena_free(&table.arena);
}

Test(merging, a_resumed_job_gives_the_same_bytes) {
    enum { ROWS = 90000, STOP = 70001 };
    const char *options[] = {"stats=all", "stats=all by=g decay=0.01", "window=3000 tumble by=g"};
    Table table = table_random(ROWS, 3, 4);
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        ShoalJob *jobs[2] = {job_with(options[i])};
        job_push(jobs[0], "only", table_rows(&table, 0, STOP));
        ShoalBytes saved;
        cr_assert_eq(shoal_save_checkpoint(jobs[0], &saved, NULL), SHOAL_OK);
        cr_assert_eq(shoal_load(saved.data, saved.length, 1, &jobs[1], NULL), SHOAL_OK);
        ShoalResult *results[2];
        for (size_t j = 0; j < 2; j++) {
            job_push(jobs[j], "only", table_rows(&table, STOP, ROWS - STOP));
            results[j] = job_result(jobs[j]);
            shoal_job_free(jobs[j]);
        }
        cr_assert_str_eq(shoal_result_json(results[1]), shoal_result_json(results[0]));
        for (size_t j = 0; j < 2; j++) shoal_result_free(results[j]);
        shoal_bytes_free(&saved);
    }
    arena_free(&table.arena);
}

/* Small batches leave groups untouched for many epochs, so their decay is caught up late. */
Test(merging, decay_weighs_each_row_by_its_age) {
    enum { ROWS = 600, BATCH = 3, GROUPS = 9 };
    Table table = table_random(ROWS, GROUPS, 5);
    ShoalResult *result = result_of(table_rows(&table, 0, ROWS),
                                    "stats=count,missing,mean,var by=g batch=3 decay=0.02");
    for (size_t group = 0; group < GROUPS; group++) {
        double rows = 0, count = 0, sum = 0, squares = 0, squared_weights = 0;
        for (size_t row = 0; row < ROWS; row++) {
            if (!table.groups[row].bytes || table.groups[row].bytes[1] != (char)('0' + group))
                continue;
            size_t age = (ROWS - 1 - row) / BATCH;
            double weight = exp2(-0.02 * (double)age), y = table.numbers[2 * row + 1];
            rows += weight;
            if (isnan(y)) continue;
            count += weight;
            squared_weights += weight * weight;
            sum += weight * y;
            squares += weight * y * y;
        }
        const char *names[] = {"count", "missing", "mean", "var"};
        double right[] = {count, rows - count, sum / count,
                          (squares - sum * sum / count) / (count - squared_weights / count)};
        for (size_t i = 0; i < COUNT_OF(names); i++)
            cr_assert_float_eq(shoal_result_number(result, "stats/%zu/%s", 3 * group + 1, names[i]),
                               right[i], 1e-10, "%s of group %zu", names[i], group);
    }
    shoal_result_free(result);
    arena_free(&table.arena);
}
