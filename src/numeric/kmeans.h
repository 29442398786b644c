/* Weighted k-means: greedy k-means++ (Arthur and Vassilvitskii 2007), Lloyd's steps, and swaps that
 * move centres from where they save least to where they save most. The result depends on neither
 * the SIMD level nor the thread count. */
#pragma once

#include "numeric/nearest.h"

typedef struct KmeansTask {
    Points points;         /* finite */
    const double *weights; /* positive; NULL for all ones */
    size_t k;
    uint64_t seed;
    size_t starts;   /* fresh starts to try, besides a warm one; at least one start is made */
    size_t steps;    /* the most Lloyd steps in one descent; 0 is 100 */
    size_t patience; /* swapping ends after this many fruitless swaps; 0 makes none */
    SimdLevel simd;
    Pool *pool; /* may be NULL */
} KmeansTask;

/* The caller supplies the arrays. Each centre is the mean of its points, and none is empty. */
typedef struct KmeansFit {
    /* Going in, the number of `centers` to start from: 0 for none, at most k. Coming out, k, or the
     * number of distinct points if that is less. */
    size_t count;
    double *centers;  /* k x width */
    double *weights;  /* k; may be NULL */
    uint32_t *labels; /* one a point; may be NULL */
    double cost;      /* the weighted sum of squared distances */
} KmeansFit;

/* False when memory runs out. */
bool kmeans_fit(const KmeansTask *task, KmeansFit *fit);
