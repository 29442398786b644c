/* What the examples share: stopping on an error, and made-up readings. */
#pragma once

#include <shoal/shoal.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check(ShoalStatus status, const ShoalError *error) {
    if (status == SHOAL_OK) return;
    fprintf(stderr, "%s\n", error->message);
    exit(EXIT_FAILURE);
}

/* Roughly normal, with a spread of 1. */
static inline double noise(void) {
    static uint64_t state = 1;
    double sum = -6;
    for (int i = 0; i < 12; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        sum += (double)(state >> 11) * 0x1p-53;
    }
    return sum;
}

static inline void print_centres(ShoalJob *job) {
    ShoalError error;
    ShoalResult *result;
    check(shoal_result(job, &result, &error), &error);
    for (size_t i = 0; i < shoal_result_count(result, "clusters"); i++)
        printf("cluster %.0f: weight %.0f at (%.1f, %.1f)\n",
               shoal_result_number(result, "clusters/%zu/id", i),
               shoal_result_number(result, "clusters/%zu/weight", i),
               shoal_result_number(result, "clusters/%zu/center/0", i),
               shoal_result_number(result, "clusters/%zu/center/1", i));
    shoal_result_free(result);
}
