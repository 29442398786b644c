/* The model of `stats`: what past windows were like, so that one that departs can be flagged. */
#pragma once

#include "methods/stats/summary.h"

/* A window is flagged from this score on. */
#define SHIFT_THRESHOLD 3.0

/* Start from {0}. */
typedef struct History {
    Groups groups;
    struct Past *pasts; /* for each group, one for each number column */
    size_t capacity;
    uint64_t turned_at; /* the rows read when the latest window was remembered */
} History;

void history_clear(History *history);

/* Remembers a full window. Groups that have long been absent are forgotten. */
bool history_remember(History *history, const Summary *window, uint64_t rows, Error *error);

/* How far a window's mean or spread lies from that of past windows, in units of their scatter; NaN
 * while there is too little past. `overlaps` leaves out the latest window, which shares its rows.
 */
double history_shift(const History *history, size_t width, ShoalText group, size_t column,
                     const Moments *window, bool overlaps);

bool history_pack(const History *history, size_t width, Buffer *out, Error *error);
bool history_unpack(History *history, size_t width, ShoalText bytes, Error *error);
