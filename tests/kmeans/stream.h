/* Made-up streams of blobs, and k-means jobs to push them into. */
#pragma once

#include "base/random.h"
#include "shoal/shoal.h"

#include <criterion/criterion.h>

enum { WIDTH = 4, MOST_BLOBS = 40 };

/* Blobs of unit variance. */
typedef struct Blobs {
    size_t count;
    double centers[MOST_BLOBS][WIDTH];
    Random random;
} Blobs;

/* Centres on a shaken grid, at least 12 apart. */
Blobs blobs_new(size_t count, double offset, uint64_t seed);

/* Options as in "k=3 window=1000". The job has one feed, number 0. */
ShoalJob *job_new(const char *options);
void push_rows(ShoalJob *job, size_t feed, const double *numbers, size_t count);
void push_blobs(ShoalJob *job, size_t feed, Blobs *blobs, size_t count);

/* Lasts until the next call or release_result. */
const ShoalResult *result_of(ShoalJob *job);
void release_result(void);

/* Asserts that each blob has a centre this close, and gives the clusters' ids unless NULL. */
void expect_centers(const ShoalResult *result, const Blobs *blobs, double tolerance, double *ids);
