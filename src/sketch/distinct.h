/* A mergeable count of distinct 64-bit hashes. It is a set up to a limit, and then a HyperLogLog of
 * 16,384 registers (Flajolet, Fusy, Gandouet and Meunier 2007), with a standard error of 0.81%. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "sketch/sketch.pb-c.h"

/* Start from {0}. */
typedef struct Distinct {
    uint64_t *slots; /* 0 is free */
    uint32_t count, slot_count;
    uint8_t *registers; /* NULL while it is a set */
} Distinct;

/* These fail only when memory runs out. `exact_limit` is how large the set may grow. */
bool distinct_add(Distinct *sketch, uint64_t hash, size_t exact_limit);
bool distinct_add_all(Distinct *sketch, const uint64_t *hashes, size_t count, size_t exact_limit);
bool distinct_merge(Distinct *into, const Distinct *from, size_t exact_limit);

double distinct_count(const Distinct *sketch);
void distinct_free(Distinct *sketch);

/* The message lives in the arena, whose `failed` must be checked, and points into the sketch. */
DistinctState *distinct_pack(const Distinct *sketch, Arena *arena);
bool distinct_unpack(Distinct *sketch, const DistinctState *state, Error *error);
