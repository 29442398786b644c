/* Driving a `stats` job through the public API. Rows have a group, two numbers and a text. */
#pragma once

#include "base/memory.h"
#include "shoal/shoal.h"

typedef struct Table {
    Arena arena;
    size_t count;
    double *numbers; /* x and y */
    ShoalText *texts, *groups;
} Table;

/* x is skewed and far from 0, y is a small integer, and a tenth of each column is missing. */
Table table_random(size_t count, size_t groups, uint64_t seed);
ShoalRows table_rows(const Table *table, size_t first, size_t count);

/* `options` are separated by spaces. */
ShoalJob *job_with(const char *options);
void job_push(ShoalJob *job, const char *feed, ShoalRows rows);
ShoalResult *job_result(ShoalJob *job);

/* The two JSON texts are the same from "stats" on, but for numbers within a relative tolerance. */
void assert_same_stats(const char *got, const char *expected, double tolerance);
