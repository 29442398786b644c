/* A row's random bits, and the key that they give it. Keys sort as unsigned integers. */
#pragma once

#include "base/context.h"
#include "base/random.h"

#include <math.h>

/* A feed under a seed. Rows with the same stream and number have the same bits. */
static inline uint64_t key_stream(const Settings *settings, const Batch *batch) {
    return hash_pair(settings->seed, batch->feed);
}

/* Gives the bits of the batch's rows, one after another. Without weights they are the keys. */
static inline Random key_source(const Settings *settings, const Batch *batch) {
    return (Random){key_stream(settings, batch) + batch->first_row * GOLDEN_GAMMA};
}

/* How many of the next `count` rows come before the first whose bits are at most `limit`. */
size_t key_skip(SimdLevel simd, Random source, size_t count, uint64_t limit);

/* Strictly between 0 and 1. */
static inline double key_unit(uint64_t bits) {
    return ((double)(int64_t)(bits >> 12) + 0.5) * 0x1p-52;
}

/* A weighted row waits an exponential time with its weight as the rate, and the first to arrive
 * are drawn (Efraimidis and Spirakis 2006). Its key is the logarithm of that wait in fixed point,
 * which has room for every weight that a double can hold. */
static inline uint64_t key_of_log_wait(double log_wait) {
    return (uint64_t)((fmin(fmax(log_wait, -1000), 1000) + 1024) * 0x1p53);
}

static inline double key_log_wait(uint64_t key) {
    return (double)key * 0x1p-53 - 1024;
}

static inline uint64_t key_weighted(uint64_t bits, double weight) {
    return key_of_log_wait(log(-log1p(-key_unit(bits))) - log(weight));
}

/* The chance that a row with this weight has a key below `limit`. */
static inline double key_chance(const Settings *settings, uint64_t limit, double weight) {
    if (!settings->weight) return (double)limit * 0x1p-64;
    return -expm1(-exp(key_log_wait(limit) + log(weight)));
}
