#include "tests/affinity/run.h"

#include "base/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

static ShoalJob *job;
static ShoalResult *result;
static ShoalError error;

void finish(void) {
    shoal_result_free(result);
    shoal_job_free(job);
    result = NULL;
    job = NULL;
}

void start(const char *format, ...) {
    finish();
    char line[256], *rest = line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    const char *options[16] = {0};
    for (size_t i = 0; rest; i++) options[i] = strsep(&rest, " ");
    ShoalColumns columns = {.numbers = (const char *[]){"x", "y"}, .number_count = 2};
    size_t feed;
    cr_assert_eq(shoal_job_new(options, &columns, &job, &error), SHOAL_OK, "%s", error.message);
    cr_assert_eq(shoal_feed(job, "rows", &feed, &error), SHOAL_OK);
}

ShoalJob *current_job(void) {
    return job;
}

void push(double x, double y) {
    if (shoal_push(job, 0, &(ShoalRows){.count = 1, .numbers = (double[]){x, y}}, &error))
        cr_assert_fail("%s", error.message);
}

void push_near(Random *random, double x, double y, double deviation) {
    x += deviation * random_normal(random);
    push(x, y + deviation * random_normal(random));
}

size_t count_clusters(void) {
    shoal_result_free(result);
    cr_assert_eq(shoal_result(job, &result, &error), SHOAL_OK, "%s", error.message);
    return shoal_result_count(result, "clusters");
}

const ShoalResult *last_result(void) {
    return result;
}

double cluster_field(size_t index, const char *field) {
    return shoal_result_number(result, "clusters/%zu/%s", index, field);
}

double total_weight(void) {
    double total = shoal_result_number(result, "outliers");
    for (size_t i = 0; i < shoal_result_count(result, "clusters"); i++)
        total += cluster_field(i, "weight");
    return total;
}

size_t cluster_at(double x, double y, double tolerance) {
    for (size_t i = 0; i < shoal_result_count(result, "clusters"); i++)
        if (hypot(cluster_field(i, "center/0") - x, cluster_field(i, "center/1") - y) <= tolerance)
            return i;
    return SIZE_MAX;
}

size_t count_events(const char *kind) {
    size_t count = 0;
    for (size_t i = 0; i < shoal_result_count(result, "events"); i++)
        count += text_equal(shoal_result_text(result, "events/%zu/kind", i), text_of(kind));
    return count;
}

ShoalLabel label_of(double x, double y) {
    ShoalLabel label;
    ShoalRows row = {.count = 1, .numbers = (double[]){x, y}};
    cr_assert_eq(shoal_assign(job, &row, &label, &error), SHOAL_OK, "%s", error.message);
    return label;
}
