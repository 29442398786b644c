/* Allocation with checked sizes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Zeroed, and never NULL for a count of 0. Release with free. */
void *allocate(size_t count, size_t size);
#define NEW(type, count) ((type *)allocate((count), sizeof(type)))

/* Makes room for `needed` items in a growing array. New room is not zeroed; on failure the array
 * is as it was. */
bool grow(void *array_address, size_t *capacity, size_t needed, size_t size);
#define RESERVE(array, capacity, needed) grow(&(array), &(capacity), (needed), sizeof *(array))

/* Many allocations that are released together. Start from {0}. `failed` is sticky, so several
 * allocations need one check. */
typedef struct Arena {
    struct ArenaBlock *blocks;
    char *next;
    size_t left, total;
    bool failed;
} Arena;

/* Zeroed; 64 bytes or more are aligned to 64. */
void *arena_take(Arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_take((arena), (count), sizeof(type)))

/* A copy with a NUL after it. */
char *arena_copy(Arena *arena, const void *bytes, size_t length);
void arena_free(Arena *arena);

/* Maps fresh memory that is about to be used whole. Left to itself, a page that threads read before
 * they write it faults twice, and interrupts every other core. */
void prefault(void *memory, size_t bytes);
