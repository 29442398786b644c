/* The most frequent texts, by the mergeable summary of Misra and Gries (1982), purged by its median
 * as in Anderson and others (2017). A count is never too high, and too low by at most `slack`,
 * which stays under 2 / limit of the total weight. */
#pragma once

#include "sketch/fade.h"
#include "sketch/groups.h"

typedef struct Counter {
    double count;  /* since the key was last taken in */
    double credit; /* the count, less what purges have taken off */
} Counter;

/* Start from {0}. Weights are stored times the fade's unit. */
typedef struct Frequent {
    Groups keys;
    Counter *counters; /* one for each key */
    size_t capacity;
    double slack;
    Fade fade;
} Frequent;

/* `limit` is the number of keys that it may keep. A missing text is passed over. */
bool frequent_add(Frequent *sketch, const ShoalText *keys, size_t count, size_t limit,
                  Error *error);
bool frequent_merge(Frequent *into, const Frequent *from, double weight, size_t limit,
                    Error *error);

void frequent_scale(Frequent *sketch, double factor);
void frequent_free(Frequent *sketch);

/* The message lives in the arena, whose `failed` must be checked, and points into the sketch. */
FrequentState *frequent_pack(const Frequent *sketch, Arena *arena);
bool frequent_unpack(Frequent *sketch, const FrequentState *state, Error *error);
