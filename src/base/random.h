/* Hashing and seeded random numbers. Nothing here reads a clock. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define GOLDEN_GAMMA UINT64_C(0x9e3779b97f4a7c15)

/* The SplitMix64 finaliser (Steele, Lea and Flood 2014): a bijection that spreads every bit. */
static inline uint64_t hash_mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

static inline uint64_t hash_pair(uint64_t first, uint64_t second) {
    return hash_mix(hash_mix(first + GOLDEN_GAMMA) + second * GOLDEN_GAMMA);
}

/* XXH3, which gives the same value on every machine and in every release. */
uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed);

/* Start from (Random){seed}. */
typedef struct Random {
    uint64_t state;
} Random;

static inline uint64_t random_bits(Random *random) {
    return hash_mix(random->state += GOLDEN_GAMMA);
}

/* In [0, 1). */
static inline double random_unit(Random *random) {
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}

/* In [0, limit). */
static inline uint64_t random_below(Random *random, uint64_t limit) {
    return (uint64_t)(((unsigned __int128)random_bits(random) * limit) >> 64);
}

double random_normal(Random *random);
