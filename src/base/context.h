/* What every part of a job may read, and the batch of rows that it works on. */
#pragma once

#include "base/pool.h"
#include "base/settings.h"
#include "base/simd.h"

/* The largest magnitude of a value. Beyond it, fourth powers overflow. */
#define VALUE_LIMIT 1e70

typedef struct Context {
    Settings settings; /* `batch` is always set */
    ShoalColumns columns;
    Pool *pool;
    SimdLevel simd;
} Context;

/* Consecutive rows of one feed. Each number is NaN or within VALUE_LIMIT. Times and weights are
 * finite, and no weight is negative. */
typedef struct Batch {
    ShoalRows rows;
    uint64_t feed;      /* a hash that tells the feed from others */
    uint64_t first_row; /* counted from 0 in the feed */
} Batch;

/* The rows from `first` on, `count` of them. */
ShoalRows rows_slice(const ShoalRows *rows, const ShoalColumns *columns, size_t first,
                     size_t count);
