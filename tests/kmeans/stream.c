#include "tests/kmeans/stream.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ShoalResult *last_result;

Blobs blobs_new(size_t count, double offset, uint64_t seed) {
    Blobs blobs = {count, .random = {seed}};
    for (size_t blob = 0; blob < count; blob++)
        for (size_t column = 0, digits = blob; column < WIDTH; column++, digits /= 3)
            blobs.centers[blob][column] =
                offset + 16.0 * (double)(digits % 3) + 4 * random_unit(&blobs.random);
    return blobs;
}

ShoalJob *job_new(const char *options) {
    static const char *const names[WIDTH] = {"a", "b", "c", "d"};
    char words[200], *rest = words;
    const char *list[16] = {"method=kmeans"};
    snprintf(words, sizeof words, "%s", options);
    for (size_t at = 1; rest; at++) list[at] = strsep(&rest, " ");
    ShoalJob *job;
    ShoalError error;
    size_t feed;
    ShoalColumns columns = {names, .number_count = WIDTH};
    cr_assert_eq(shoal_job_new(list, &columns, &job, &error), SHOAL_OK, "%s", error.message);
    cr_assert_eq(shoal_feed(job, "first", &feed, NULL), SHOAL_OK);
    return job;
}

void push_rows(ShoalJob *job, size_t feed, const double *numbers, size_t count) {
    ShoalError error;
    ShoalRows rows = {count, .numbers = numbers};
    cr_assert_eq(shoal_push(job, feed, &rows, &error), SHOAL_OK, "%s", error.message);
}

void push_blobs(ShoalJob *job, size_t feed, Blobs *blobs, size_t count) {
    double *numbers = calloc(count, sizeof(double[WIDTH]));
    for (size_t row = 0; row < count; row++) {
        const double *center = blobs->centers[random_below(&blobs->random, blobs->count)];
        for (size_t column = 0; column < WIDTH; column++)
            numbers[row * WIDTH + column] = center[column] + random_normal(&blobs->random);
    }
    push_rows(job, feed, numbers, count);
    free(numbers);
}

void release_result(void) {
    shoal_result_free(last_result);
    last_result = NULL;
}

const ShoalResult *result_of(ShoalJob *job) {
    ShoalError error;
    release_result();
    cr_assert_eq(shoal_result(job, &last_result, &error), SHOAL_OK, "%s", error.message);
    return last_result;
}

void expect_centers(const ShoalResult *result, const Blobs *blobs, double tolerance, double *ids) {
    for (size_t blob = 0; blob < blobs->count; blob++) {
        double least = INFINITY;
        for (size_t at = 0; at < shoal_result_count(result, "clusters"); at++) {
            double distance = 0;
            for (size_t column = 0; column < WIDTH; column++) {
                double value = shoal_result_number(result, "clusters/%zu/center/%zu", at, column);
                distance = hypot(distance, value - blobs->centers[blob][column]);
            }
            if (distance >= least) continue;
            least = distance;
            if (ids) ids[blob] = shoal_result_number(result, "clusters/%zu/id", at);
        }
        cr_assert_leq(least, tolerance, "blob %zu is %g from a centre", blob, least);
    }
}
