/* 95% intervals for the statistics of a sample of blocks. The block, not the row, is the unit that
 * was drawn, so rows that resemble their neighbours widen an interval as they should. */
#pragma once

#include "methods/stats/entries.h"

/* The place of an input's first or last block, which is not drawn by chance. Sorted data has its
 * extremes there, so it adds to the doubt but not to the estimate. */
#define END_BLOCK UINT64_MAX

typedef struct SampledBlock {
    uint64_t place;    /* among all the blocks */
    size_t first, end; /* of its rows */
} SampledBlock;

typedef struct BlockSample {
    double *cells;        /* row after row; a text is 0, or NaN if it is missing */
    uint32_t *groups;     /* for each row */
    SampledBlock *blocks; /* in order of place, when intervals are found */
    size_t row_count, block_count;
    size_t cell_capacity, group_capacity, block_capacity;
    uint64_t drawn, population; /* blocks */
} BlockSample;

typedef struct Interval {
    double low, high; /* NaN where there is none */
} Interval;

bool stat_has_interval(StatKind kind);

/* Fills in an interval for each group, column and statistic, in that order. `summary` holds the
 * drawn blocks. `worst` is as estimator_error gives it. Fails only when memory runs out. */
bool intervals_find(const Context *context, const Plan *plan, const Summary *summary,
                    const BlockSample *sample, Interval *intervals, double *worst);
