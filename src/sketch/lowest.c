#include "sketch/lowest.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

void lowest_free(Lowest *lowest) {
    free(lowest->items);
    buffer_free(&lowest->records);
    *lowest = LOWEST_EMPTY;
}

/* The key with `rank` keys below it, by radix selection, which no input can make slow. */
static uint64_t select_key(uint64_t *keys, size_t count, size_t rank) {
    for (;;) {
        uint64_t least = UINT64_MAX, most = 0;
        for (size_t i = 0; i < count; i++) {
            least = MIN(least, keys[i]);
            most = MAX(most, keys[i]);
        }
        if (rank == 0 || least == most) return least;
        if (rank == count - 1) return most;

        int shift = MAX(64 - __builtin_clzll(most - least) - DIGIT_BITS, 0);
        size_t sizes[DIGITS] = {0}, digit = 0, left = 0;
        for (size_t i = 0; i < count; i++) sizes[(keys[i] - least) >> shift]++;
        while (rank >= sizes[digit]) rank -= sizes[digit++];
        for (size_t i = 0; i < count; i++) {
            keys[left] = keys[i];
            left += (keys[i] - least) >> shift == digit;
        }
        count = left;
    }
}

/* Lowers a limit to the key in place `keep`, if there is one. */
static bool tighten(const Lowest *lowest, size_t keep, uint64_t *limit) {
    if (lowest->count < keep) return true;
    uint64_t *keys = NEW(uint64_t, lowest->count);
    if (!keys) return false;
    for (size_t i = 0; i < lowest->count; i++) keys[i] = lowest->items[i].key;
    uint64_t last = select_key(keys, lowest->count, keep - 1);
    *limit = MIN(*limit, last);
    free(keys);
    return true;
}

/* Puts a key at a place of a heap with the highest on top, and lets it sink. */
static void heap_sink(uint64_t *heap, size_t count, size_t place, uint64_t key) {
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        if (child + 1 < count) child += heap[child + 1] > heap[child];
        if (heap[child] <= key) break;
        heap[place] = heap[child];
    }
    heap[place] = key;
}

typedef struct Age {
    double moment;
    size_t item;
} Age;

static int compare_ages(const void *first, const void *second) {
    const Age *a = first, *b = second;
    if (a->moment != b->moment) return a->moment < b->moment ? -1 : 1;
    return (a->item > b->item) - (a->item < b->item);
}

static void order_by_age(const Lowest *lowest, Expiry expiry, Age *ages) {
    bool sorted = true;
    for (size_t i = 0; i < lowest->count; i++) {
        const Candidate *item = &lowest->items[i];
        ages[i] = (Age){expiry == EXPIRES_BY_TIME ? item->time : (double)item->row, i};
        if (i && ages[i].moment < ages[i - 1].moment) sorted = false;
    }
    if (!sorted) qsort(ages, lowest->count, sizeof *ages, compare_ages);
}

/* Sweeps from the newest row to the oldest, with the lowest keys met so far in a heap. */
static void sweep(const Lowest *lowest, size_t keep, const Age *ages, uint64_t *heap,
                  bool *needed) {
    size_t older = lowest->count - keep;
    for (size_t i = keep; i--;) {
        needed[ages[older + i].item] = true;
        heap_sink(heap, keep, i, lowest->items[ages[older + i].item].key);
    }
    while (older--) {
        size_t item = ages[older].item;
        needed[item] = lowest->items[item].key <= heap[0];
        if (needed[item]) heap_sink(heap, keep, 0, lowest->items[item].key);
    }
}

static bool mark_expiring(const Lowest *lowest, const LowestRule *rule, bool *needed) {
    size_t keep = MIN(rule->keep, lowest->count);
    Age *ages = NEW(Age, lowest->count);
    uint64_t *heap = NEW(uint64_t, keep);
    bool ok = ages && heap;
    if (ok) {
        order_by_age(lowest, rule->expiry, ages);
        sweep(lowest, keep, ages, heap, needed);
    }
    free(ages);
    free(heap);
    return ok;
}

bool lowest_mark_needed(const Lowest *lowest, const LowestRule *rule, bool *needed) {
    if (rule->expiry != EXPIRES_NEVER) return mark_expiring(lowest, rule, needed);
    uint64_t limit = lowest->limit;
    if (!tighten(lowest, rule->keep, &limit)) return false;
    for (size_t i = 0; i < lowest->count; i++) needed[i] = lowest->items[i].key <= limit;
    return true;
}

static inline void retain(Lowest *lowest, bool borrows, CandidateTest *test, const void *argument) {
    size_t count = 0, used = 0;
    for (size_t i = 0; i < lowest->count; i++) {
        if (!test(&lowest->items[i], argument)) continue;
        Candidate item = lowest->items[i];
        if (!borrows && item.length) {
            char *records = lowest->records.data;
            if (item.offset != used) memmove(records + used, records + item.offset, item.length);
            item.offset = used;
            used += item.length;
        }
        lowest->items[count++] = item;
    }
    lowest->count = count;
    lowest->records.length = used;
}

void lowest_retain(Lowest *lowest, const LowestRule *rule, CandidateTest *test,
                   const void *argument) {
    retain(lowest, rule->borrows, test, argument);
}

static bool is_within(const Candidate *candidate, const void *limit) {
    return candidate->key <= *(const uint64_t *)limit;
}

typedef struct Marks {
    const Candidate *first;
    bool *needed;
} Marks;

static bool is_marked(const Candidate *candidate, const void *argument) {
    const Marks *marks = argument;
    return marks->needed[candidate - marks->first];
}

bool lowest_prune(Lowest *lowest, const LowestRule *rule) {
    bool ok;
    if (rule->expiry == EXPIRES_NEVER) {
        ok = tighten(lowest, rule->keep, &lowest->limit);
        retain(lowest, rule->borrows, is_within, &lowest->limit);
    } else {
        Marks marks = {lowest->items, NEW(bool, lowest->count)};
        ok = marks.needed && mark_expiring(lowest, rule, marks.needed);
        if (ok) retain(lowest, rule->borrows, is_marked, &marks);
        free(marks.needed);
    }
    lowest->count_when_pruned = lowest->count;
    return ok;
}

bool lowest_offer(Lowest *lowest, const LowestRule *rule, Candidate candidate, ShoalText record) {
    if (candidate.key > lowest->limit) return true;
    if (!RESERVE(lowest->items, lowest->capacity, lowest->count + 1)) return false;
    candidate.length = record.length;
    if (rule->borrows) {
        candidate.borrowed = record.bytes;
    } else {
        candidate.offset = lowest->records.length;
        buffer_append(&lowest->records, record.bytes, record.length);
        if (lowest->records.failed) return false;
    }
    lowest->items[lowest->count++] = candidate;
    return lowest->count / 2 < MAX(rule->keep, lowest->count_when_pruned) ||
           lowest_prune(lowest, rule);
}
