/* The few rows that the dashboard draws: an even sample of a job that forgets nothing, and
 * otherwise the recent ones. */
#pragma once

#include "base/random.h"
#include "engine/engine.h"

enum { GROUP_BYTES = 64 };

typedef struct PointOrigin {
    uint32_t site; /* among the result's sites, if no feed is remote */
    uint8_t group_length;
    char group[GROUP_BYTES];
} PointOrigin;

/* Start from {0}. */
typedef struct DrawnRows {
    double *numbers;
    PointOrigin *origins;
    size_t capacity, count, oldest;
    uint64_t seen, skip; /* rows so far, and those to pass over before the next is kept */
    bool recent;
    Random random;
} DrawnRows;

/* The rows that all sites together take in an epoch. */
uint64_t epoch_rows(const Engine *engine);

/* Takes rows that a feed has just been given. False when memory runs out. */
bool drawn_rows_take(DrawnRows *drawn, const Engine *engine, size_t feed, const ShoalRows *rows,
                     bool live);

/* Appends the rows as JSON, labelled by the engine's clusters if it has any. A number `most`,
 * unless it is NaN, keeps only that many of the newest. */
bool drawn_rows_write(const DrawnRows *rows, Engine *engine, double most, Buffer *out,
                      Error *error);
void drawn_rows_free(DrawnRows *drawn);
