/* A mergeable sketch of a distribution, whose error is in rank and smallest in the tails.
 *
 * It keeps every value up to a limit. Past that it holds a few sorted *runs* of weighted values,
 * thinned without bias as in KLL (Karnin, Lang and Liberty 2016), and finer towards both ends as in
 * Dunning's t-digest. Once it has grown, new values are not sorted: each is counted in one of 128
 * *strata*, cut at the quantiles so far, and now and then one goes on with the weight of those
 * counted before it. Values are only ever compared, so their offset and scale do not matter. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "base/simd.h"
#include "sketch/fade.h"
#include "sketch/points.h"
#include "sketch/sketch.pb-c.h"

#include <math.h>

/* Values that each weigh 1. */
typedef struct Waiting {
    double *values;
    uint32_t count, size;
    uint32_t room; /* the count from which quantiles_make_room comes first */
} Waiting;

/* Start from {0}. */
typedef struct Quantiles {
    Points pending; /* in no order */
    Waiting waiting;
    struct Digest *digest; /* NULL while every value is pending or waiting */
    Fade fade;
} Quantiles;

/* These fail only when memory runs out. `exact_limit` is how many values may be kept as they are.
 * The values lie `stride` apart, and NaN is passed over. */
bool quantiles_add(Quantiles *sketch, const double *values, size_t count, size_t stride,
                   size_t exact_limit, SimdLevel simd);

/* The same, but quicker, for a sketch that never decays. */
bool quantiles_add_steady(Quantiles *sketch, const double *values, size_t count, size_t stride,
                          size_t exact_limit, SimdLevel simd);

/* Many such sketches can take a value at a time. It waits for others, so as not to visit cold
 * strata alone, and a young sketch lets as many wait as fit in the memory of a grown one. */
ALWAYS_INLINE void waiting_put(Waiting *waiting, double value) {
    waiting->values[waiting->count] = value;
    waiting->count += !isnan(value);
}

/* `due` is set once, when enough values wait; quantiles_settle then takes them in. */
bool quantiles_make_room(Quantiles *sketch, bool *due);
bool quantiles_settle(Quantiles *sketch, size_t exact_limit, SimdLevel simd);

bool quantiles_merge(Quantiles *into, const Quantiles *from, double weight, size_t exact_limit);

/* Replaces `sorted` with the sketch's values and their weights. */
bool quantiles_read(const Quantiles *sketch, Points *sorted);

void quantiles_scale(Quantiles *sketch, double factor);
void quantiles_free(Quantiles *sketch);

/* The message lives in the arena, whose `failed` must be checked, and points into the sketch. */
QuantilesState *quantiles_pack(const Quantiles *sketch, Arena *arena);
bool quantiles_unpack(Quantiles *sketch, const QuantilesState *state, Error *error);
