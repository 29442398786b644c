#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, SMALLEST_BLOCK = 2048, LARGEST_BLOCK = 1 << 20 };

/* Under AddressSanitizer each allocation gets its own block, so that overruns are caught. */
#ifdef __SANITIZE_ADDRESS__
enum { SHARES_BLOCKS = false };
#else
enum { SHARES_BLOCKS = true };
#endif

typedef struct ArenaBlock {
    struct ArenaBlock *older;
} ArenaBlock;

void *allocate(size_t count, size_t size) {
    return calloc(count ? count : 1, size ? size : 1);
}

bool grow(void *array_address, size_t *capacity, size_t needed, size_t size) {
    if (needed <= *capacity) return true;
    size_t wanted = MAX(needed, *capacity + *capacity / 2 + 4);
    void *array;
    memcpy(&array, array_address, sizeof array);
    array = reallocarray(array, wanted, size);
    if (!array) return false;
    memcpy(array_address, &array, sizeof array);
    *capacity = wanted;
    return true;
}

static size_t padding(const char *address, size_t alignment) {
    return -(uintptr_t)address & (alignment - 1);
}

static void *take_aligned(Arena *arena, size_t bytes, size_t alignment) {
    if (!arena->next || padding(arena->next, alignment) + bytes > arena->left) {
        size_t usual = SHARES_BLOCKS ? MIN(MAX(arena->total, SMALLEST_BLOCK), LARGEST_BLOCK) : 0;
        size_t room = MAX(bytes + alignment, usual);
        ArenaBlock *block = calloc(1, sizeof *block + room);
        if (!block) {
            arena->failed = true;
            return NULL;
        }
        block->older = arena->blocks;
        arena->blocks = block;
        arena->next = (char *)(block + 1);
        arena->left = room;
        arena->total += room;
    }
    size_t skipped = padding(arena->next, alignment);
    char *start = arena->next + skipped;
    arena->next = start + bytes;
    arena->left -= skipped + bytes;
    return start;
}

void prefault(void *memory, size_t bytes) {
    enum { PAGE = 4096, WORTH_A_CALL = 1 << 17 };
    if (!memory || bytes < WORTH_A_CALL) return;
    size_t skipped = padding(memory, PAGE), length = (bytes - skipped) / PAGE * PAGE;
    madvise((char *)memory + skipped, length, MADV_HUGEPAGE);
    madvise((char *)memory + skipped, length, MADV_POPULATE_WRITE);
}

void *arena_take(Arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX) {
        arena->failed = true;
        return NULL;
    }
    return take_aligned(arena, bytes, bytes >= CACHE_LINE ? CACHE_LINE : sizeof(double));
}

char *arena_copy(Arena *arena, const void *bytes, size_t length) {
    char *copy = take_aligned(arena, length + 1, 1);
    if (copy && length) memcpy(copy, bytes, length);
    return copy;
}

void arena_free(Arena *arena) {
    while (arena->blocks) {
        ArenaBlock *older = arena->blocks->older;
        free(arena->blocks);
        arena->blocks = older;
    }
    *arena = (Arena){0};
}
