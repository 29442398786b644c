/* What the option `stats` asks for, and so what has to be kept. */
#pragma once

#include "base/context.h"

/* Those up to STAT_KURTOSIS come from moments. */
typedef enum StatKind {
    STAT_COUNT,
    STAT_MISSING,
    STAT_SUM,
    STAT_MEAN,
    STAT_VAR,
    STAT_STD,
    STAT_CV,
    STAT_MIN,
    STAT_MAX,
    STAT_SKEWNESS,
    STAT_KURTOSIS,
    STAT_PERCENTILE,
    STAT_HISTOGRAM,
    STAT_DISTINCT,
    STAT_TOP,
} StatKind;

enum { STAT_LIMIT = 128, STAT_NAME_SIZE = 24 };

typedef struct Stat {
    StatKind kind;
    double level; /* of a percentile, from 0 to 1 */
    char name[STAT_NAME_SIZE];
} Stat;

typedef struct Needs {
    bool moments, shape, quantiles, distinct, top;
} Needs;

typedef struct Plan {
    Stat stats[STAT_LIMIT];
    size_t count;
    Needs needs;
} Plan;

bool plan_read(const Settings *settings, Plan *plan, Error *error);

static inline bool stat_takes_text(StatKind kind) {
    return kind == STAT_COUNT || kind == STAT_MISSING || kind == STAT_DISTINCT || kind == STAT_TOP;
}
