/* One method under one set of options, with seeded rows to feed it. */
#pragma once

#include "base/buffer.h"
#include "methods/method.h"

#include <criterion/criterion.h>

enum { WIDTH = 2, TRIAL_ROWS = 1500 };

typedef struct Trial {
    const Method *method;
    const char *variant; /* further options, with spaces between them */
} Trial;

/* Runs a check on every registered method under every variant that it takes. */
void for_each_trial(void (*check)(Trial trial));
void for_each_method(void (*check)(Trial trial));

/* `more` is like a variant. */
ShoalJob *trial_job(Trial trial, const char *more);

/* Rows of three far-apart blobs, in time order but for a few. They last until the test ends. */
ShoalRows trial_rows(size_t first, size_t count);

void trial_push(ShoalJob *job, const char *feed, ShoalRows rows);

/* The result's JSON, which lasts until the test ends. */
const char *trial_json(ShoalJob *job);
double trial_number(ShoalJob *job, const char *path);

/* The weight that the result accounts for: of the clusters, the counts or the sampled rows. */
double trial_mass(ShoalJob *job);

#define ASSERT_OK(call)                                                                            \
    do {                                                                                           \
        ShoalError error;                                                                          \
        ShoalStatus status = (call);                                                               \
        cr_assert(status == SHOAL_OK, "%s: %s", #call, error.message);                             \
    } while (0)

#define ASSERT_SAME(trial, a, b)                                                                   \
    do {                                                                                           \
        const char *left = (a), *right = (b);                                                      \
        cr_assert(strcmp(left, right) == 0, "%s %s:\n%.3000s\n%.3000s", (trial).method->name,      \
                  (trial).variant, left, right);                                                   \
    } while (0)
