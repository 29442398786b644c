#include "tests/sample/support.h"

#include "base/random.h"
#include "base/text.h"
#include "base/value.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_OPTIONS = 16, RECORD_SIZE = 24 };

ShoalStatus try_job(const char *options, uint64_t seed, ShoalJob **job, ShoalError *error) {
    char line[256], *rest = line;
    snprintf(line, sizeof line, "method=sample seed=%" PRIu64 " %s", seed, options);
    const char *words[MOST_OPTIONS + 1] = {0};
    for (size_t i = 0; i < MOST_OPTIONS; i++) words[i] = strtok_r(NULL, " ", &rest);
    return shoal_job_new(words, &(ShoalColumns){.header = "id"}, job, error);
}

ShoalJob *new_job(const char *options, uint64_t seed) {
    ShoalJob *job;
    ASSERT_OK(try_job(options, seed, &job, &error));
    return job;
}

ShoalRows numbered_rows(const Population *population, size_t first, size_t end) {
    size_t count = end - first;
    ShoalText *records = allocate(count, sizeof *records + RECORD_SIZE);
    if (!records) abort();
    for (size_t i = 0; i < count; i++) {
        char *last = (char *)(records + count) + (i + 1) * RECORD_SIZE, *digits = last;
        for (size_t rest = first + i; rest || digits == last; rest /= 10)
            *--digits = (char)('0' + rest % 10);
        records[i] = (ShoalText){digits, (size_t)(last - digits)};
    }
    return (ShoalRows){
        .count = count,
        .groups = population->groups ? population->groups + first : NULL,
        .times = population->times ? population->times + first : NULL,
        .weights = population->weights ? population->weights + first : NULL,
        .records = records,
    };
}

void push_rows(ShoalJob *job, const char *feed, const Population *population, size_t first,
               size_t end) {
    size_t number;
    ShoalRows rows = numbered_rows(population, first, end);
    ASSERT_OK(shoal_feed(job, feed, &number, &error));
    ASSERT_OK(shoal_push(job, number, &rows, &error));
    free((void *)rows.records);
}

void receive(ShoalJob *job, ShoalBytes message) {
    ASSERT_OK(shoal_receive(job, message.data, message.length, &error));
}

size_t send_report(ShoalJob *site, const char *name, ShoalReportKind kind, ShoalJob *coordinator) {
    ShoalBytes report;
    ASSERT_OK(shoal_report(site, name, kind, &report, &error));
    receive(coordinator, report);
    size_t length = report.length;
    shoal_bytes_free(&report);
    return length;
}

ShoalResult *result_of(ShoalJob *job) {
    ShoalResult *result;
    ASSERT_OK(shoal_result(job, &result, &error));
    return result;
}

size_t sampled_row(const ShoalResult *result, size_t place) {
    ShoalText record = shoal_result_text(result, "sample/%zu/record", place);
    size_t row = 0;
    for (size_t i = 0; i < record.length; i++) row = row * 10 + (size_t)(record.bytes[i] - '0');
    return row;
}

char *sample_text(ShoalJob *job) {
    ShoalResult *result = result_of(job);
    Buffer text = {0};
    buffer_text(&text, "");
    for (size_t i = 0, count = shoal_result_count(result, "sample"); i < count; i++) {
        buffer_printf(&text, "%zu %.17g\n", sampled_row(result, i),
                      shoal_result_number(result, "sample/%zu/weight", i));
    }
    shoal_result_free(result);
    return text.data;
}

void assert_same_sample(ShoalJob *job, ShoalJob *other) {
    char *text = sample_text(job), *other_text = sample_text(other);
    cr_assert_str_not_empty(text);
    cr_assert_str_eq(text, other_text);
    free(text);
    free(other_text);
}

Population varied_population(size_t count) {
    double *weights = NEW(double, count), *times = NEW(double, count);
    ShoalText *groups = NEW(ShoalText, count);
    if (!weights || !times || !groups) abort();
    Random random = {7};
    for (size_t i = 0; i < count; i++) {
        uint64_t kind = random_below(&random, 100);
        groups[i] = text_of(kind < 80 ? "common" : kind < 99 ? "rare" : NULL);
        weights[i] = (double)random_below(&random, 7);
        times[i] = (double)(i + random_below(&random, 50));
    }
    return (Population){count, weights, times, groups};
}

void population_free(Population *population) {
    free((void *)population->weights);
    free((void *)population->times);
    free((void *)population->groups);
}
