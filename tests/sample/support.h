/* Jobs whose rows are numbered: row i of a population has the record "i". */
#pragma once

#include "base/buffer.h"
#include "shoal/shoal.h"

#include <criterion/criterion.h>

/* Arrays that are NULL are left out. */
typedef struct Population {
    size_t count;
    const double *weights, *times;
    const ShoalText *groups;
} Population;

#define ASSERT_OK(call)                                                                            \
    do {                                                                                           \
        ShoalError error = {0};                                                                    \
        if ((call) != SHOAL_OK) cr_assert_fail("%s", error.message);                               \
    } while (0)

/* Release `records` with free. */
ShoalRows numbered_rows(const Population *population, size_t first, size_t end);

/* `options` are separated by spaces. */
ShoalStatus try_job(const char *options, uint64_t seed, ShoalJob **job, ShoalError *error);
ShoalJob *new_job(const char *options, uint64_t seed);
void push_rows(ShoalJob *job, const char *feed, const Population *population, size_t first,
               size_t end);

/* Gives the report's size in bytes. */
size_t send_report(ShoalJob *site, const char *name, ShoalReportKind kind, ShoalJob *coordinator);
void receive(ShoalJob *job, ShoalBytes message);

ShoalResult *result_of(ShoalJob *job);
size_t sampled_row(const ShoalResult *result, size_t place);

/* The records and weights of a job's sample, one row a line. Release it with free. */
char *sample_text(ShoalJob *job);
void assert_same_sample(ShoalJob *job, ShoalJob *other);

/* `count` rows in three unequal groups, with weights from 0 to 6 and times a little out of order.
 */
Population varied_population(size_t count);
void population_free(Population *population);
