#include "cli/estimate.h"

#include "base/random.h"
#include "sketch/points.h"
#include "tests/support/shell.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ROWS = 200000, SEEDS = 60 };

/* A file of ROWS rows of about 50 bytes, open for estimates. */
typedef struct Source {
    const char *path;
    ReadOptions options;
    ReaderSetup setup;
    Reader *reader;
    Context context;
    Points values;
} Source;

static void open_source(Source *source, double (*value_at)(size_t row, Random *), bool sorted,
                        const char *stats, const char *by) {
    *source = (Source){.path = scratch_path("rows.csv")};
    Random random = {1};
    bool ok = true;
    for (size_t row = 0; row < ROWS; row++)
        ok &= points_append(&source->values, (Point){round(value_at(row, &random) * 1e4), 1});
    FILE *file = fopen(source->path, "w");
    cr_assert(ok && file && (!sorted || points_sort(&source->values)));
    (void)fputs("g,x,padding\n", file);
    for (size_t row = 0; row < ROWS; row++)
        (void)fprintf(file, "%s,%.0f,some text that makes the row longer than it was\n",
                      row < ROWS - 20 ? "common" : "rare", source->values.items[row].value);
    cr_assert(fclose(file) == 0 && points_sort(&source->values));

    options_preset(read_options, &source->options);
    source->options.columns = "x";
    source->setup = (ReaderSetup){.paths = &source->path,
                                  .path_count = 1,
                                  .options = &source->options,
                                  .needs = {.numbers = true, .group = by},
                                  .reader_count = 1,
                                  .pool = pool_new(1)};
    Error error;
    cr_assert(reader_open(&source->setup, &source->reader, &error), "%s", error.message);
    source->context = (Context){.settings = {.stats = stats, .by = by},
                                .columns = *reader_columns(source->reader),
                                .simd = simd_level()};
    cr_assert_null(estimator_obstacle(&source->reader, 1, &source->context));
}

static void close_source(Source *source) {
    reader_close(source->reader);
    pool_free(source->setup.pool);
    points_free(&source->values);
}

/* Steps until the error is within the target, or the estimator is spent. */
static Value *estimate(Source *source, uint64_t seed, double target, Arena *arena) {
    source->context.settings.seed = seed;
    Estimator *estimator;
    Error error;
    cr_assert(estimator_new(&source->reader, 1, &source->context, &estimator, &error));
    do cr_assert(estimator_step(estimator, &error), "%s", error.message);
    while (estimator_error(estimator) > target && !estimator_spent(estimator));
    Value *result = value_root(arena);
    cr_assert(estimator_describe(estimator, result, &error), "%s", error.message);
    estimator_free(estimator);
    return result;
}

static bool covers(const Value *result, const char *name, double truth) {
    const Value *interval = value_find(value_find(result, "stats/0/intervals"), name);
    return value_find_number(interval, "0") <= truth && truth <= value_find_number(interval, "1");
}

static double skewed(size_t row, Random *random) {
    (void)row;
    return exp(0.8 * random_normal(random));
}

static void check_coverage(bool sorted) {
    Source source;
    open_source(&source, skewed, sorted, "count,sum,mean,std,median,p90", NULL);
    double sum = 0, squares = 0;
    for (size_t row = 0; row < ROWS; row++) {
        sum += source.values.items[row].value;
        squares += source.values.items[row].value * source.values.items[row].value;
    }
    const char *names[] = {"count", "sum", "mean", "std", "median", "p90"};
    const double truths[] = {ROWS,
                             sum,
                             sum / ROWS,
                             sqrt((squares - sum * sum / ROWS) / (ROWS - 1)),
                             points_quantile(&source.values, 0.5),
                             points_quantile(&source.values, 0.9)};
    size_t covered[COUNT_OF(names)] = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Arena arena = {0};
        const Value *result = estimate(&source, seed, INFINITY, &arena);
        for (size_t i = 0; i < COUNT_OF(names); i++)
            covered[i] += covers(result, names[i], truths[i]);
        cr_assert_float_eq(value_find_number(result, "stats/0/mean") / truths[2], 1, 0.05);
        cr_assert_lt(value_find_number(result, "share"), 0.06);
        if (!sorted) cr_assert_lt(value_find_number(result, "error"), 0.15);
        arena_free(&arena);
    }
    /* Intervals that cover 95% of the time fall below this once in a thousand. */
    for (size_t i = 0; i < COUNT_OF(names); i++)
        cr_assert_geq(covered[i], 51, "%s was covered %zu times", names[i], covered[i]);
    close_source(&source);
}

Test(estimate, intervals_cover_the_truth) {
    check_coverage(false);
}

Test(estimate, intervals_cover_the_truth_of_a_sorted_file) {
    check_coverage(true);
}

static double flat_until_the_end(size_t row, Random *random) {
    (void)random;
    return row < ROWS - 100 ? 1 : 1000;
}

Test(estimate, a_sorted_file_cannot_hide_its_few_large_values) {
    Source source;
    open_source(&source, flat_until_the_end, true, "mean", NULL);
    for (uint64_t seed = 0; seed < 5; seed++) {
        Arena arena = {0};
        cr_assert_gt(value_find_number(estimate(&source, seed, 0.05, &arena), "error"), 0.05);
        arena_free(&arena);
    }
    close_source(&source);
}

Test(estimate, a_group_in_too_few_blocks_is_never_tight) {
    Source source;
    Arena arena = {0};
    open_source(&source, skewed, false, "mean,max", "g");
    const Value *result = estimate(&source, 1, 0.5, &arena);
    cr_assert_eq(value_find(result, "error")->kind, VALUE_NULL);
    cr_assert_eq(value_find(result, "stats/0/intervals/mean")->kind, VALUE_LIST);
    cr_assert_eq(value_find(result, "stats/0/intervals/max")->kind, VALUE_NULL);
    cr_assert_eq(value_find(result, "stats/1/intervals/mean")->kind, VALUE_NULL);
    ASSERT_CONTAINS(value_find(result, "note")->text.bytes, "max: ");
    arena_free(&arena);
    close_source(&source);
}

Test(estimate, the_command_stops_early_only_where_it_can) {
    shell_ok("(echo x; seq 1000000) > rising.csv");
    const char *early = "shoal stats --stats mean --until-error 5% --format json";
    const char *first = shell_ok("%s rising.csv", early);
    ASSERT_CONTAINS(first, "\"intervals\"");
    cr_assert_str_eq(shell_ok("%s rising.csv --threads 1", early), first);
    cr_assert_str_neq(shell_ok("%s rising.csv --seed 2", early), first);
    ASSERT_CONTAINS(shell_ok("cat rising.csv | %s", early), "500000.5}");
}

Test(estimate, a_target_needs_a_statistic_with_an_interval) {
    Error error;
    cr_assert(estimator_check_target(&(Context){.settings.stats = "min,p5"}, &error));
    cr_assert_not(estimator_check_target(&(Context){.settings.stats = "min,distinct"}, &error));
    cr_assert_eq(error.status, SHOAL_BAD_CALL);
}
