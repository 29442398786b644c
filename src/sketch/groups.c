#include "sketch/groups.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/random.h"
#include "base/simd.h"
#include "base/wire.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHORT_TEXT = 16,
    SPARSE_SLOTS = 16384,
    CACHED_GROUPS = 4096,
    FEW_GROUPS = 256,
    TEXTS_AHEAD = 128
};

/* With its length, the two words identify a short text. For a long one they hold its hash. */
typedef struct GroupKey {
    uint64_t head, tail;
    size_t length, offset;
} GroupKey;

ALWAYS_INLINE uint64_t four_bytes(const unsigned char *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Overlapping reads cover 4 to 16 bytes with no branch on the length and no read past the end. */
ALWAYS_INLINE GroupKey key_of(ShoalText text) {
    const unsigned char *bytes = (const unsigned char *)text.bytes;
    if (!bytes) return (GroupKey){.head = 1};
    size_t length = text.length;
    GroupKey key = {.length = length};
    if (__builtin_expect(length - 4 <= SHORT_TEXT - 4, true)) {
        size_t inward = length / 8 * 4;
        key.head = four_bytes(bytes) | four_bytes(bytes + length - 4) << 32;
        key.tail = four_bytes(bytes + inward) | four_bytes(bytes + length - 4 - inward) << 32;
    } else if (length > SHORT_TEXT) {
        key.head = hash_bytes(bytes, length, 0);
    } else if (length) {
        key.head = bytes[0] | (uint64_t)bytes[length / 2] << 8 | (uint64_t)bytes[length - 1] << 16;
    }
    return key;
}

ALWAYS_INLINE size_t home_slot(const Groups *groups, GroupKey key) {
    unsigned __int128 head = (unsigned __int128)(key.head + key.length) * GOLDEN_GAMMA;
    uint64_t folded = ((uint64_t)(head >> 64) ^ (uint64_t)head) + key.tail;
    return (size_t)(folded * UINT64_C(0xbf58476d1ce4e5b9) >> 32) * groups->slot_count >> 32;
}

ALWAYS_INLINE uint32_t look_up(const Groups *groups, ShoalText text) {
    GroupKey key = key_of(text);
    for (size_t slot = home_slot(groups, key);; slot = (slot + 1) & (groups->slot_count - 1)) {
        uint32_t index = groups->slots[slot] - 1;
        if (index == GROUP_ABSENT) return index;
        const GroupKey *known = &groups->keys[index];
        if ((known->head ^ key.head) | (known->tail ^ key.tail) | (known->length ^ key.length))
            continue;
        if (key.length <= SHORT_TEXT ||
            memcmp(groups->texts.data + known->offset, text.bytes, key.length) == 0)
            return index;
    }
}

static void place(Groups *groups, size_t index) {
    size_t slot = home_slot(groups, groups->keys[index]);
    while (groups->slots[slot]) slot = (slot + 1) & (groups->slot_count - 1);
    groups->slots[slot] = (uint32_t)index + 1;
}

/* A small table is kept sparse, because each collision is a mispredicted branch. */
static bool reserve_slots(Groups *groups, size_t count) {
    size_t needed = MAX(2 * count, MIN(16 * count, SPARSE_SLOTS));
    if (needed <= groups->slot_count) return true;
    size_t slot_count = MAX(2 * groups->slot_count, 16);
    uint32_t *slots = NEW(uint32_t, slot_count);
    if (!slots) return false;
    free(groups->slots);
    groups->slots = slots;
    groups->slot_count = slot_count;
    for (size_t index = 0; index < groups->count; index++) place(groups, index);
    return true;
}

static bool insert(Groups *groups, ShoalText text, Error *error) {
    if (groups->count == GROUP_LIMIT)
        return FAIL(error, SHOAL_BAD_DATA,
                    "there are more than %d groups, which is the limit; "
                    "give --by a column with fewer values",
                    GROUP_LIMIT);
    if (!RESERVE(groups->keys, groups->key_capacity, groups->count + 1) ||
        !reserve_slots(groups, groups->count + 1))
        return FAIL_MEMORY(error);
    GroupKey key = key_of(text);
    key.offset = groups->texts.length;
    if (key.length) buffer_append(&groups->texts, text.bytes, key.length);
    if (groups->texts.failed) return FAIL_MEMORY(error);
    groups->keys[groups->count] = key;
    place(groups, groups->count++);
    return true;
}

/* Stops at the first new text. The table is passed by value so that it stays in registers. */
static size_t index_known(Groups groups, const ShoalText *texts, size_t from, size_t count,
                          uint32_t *indexes) {
    for (; from < count; from++) {
        indexes[from] = look_up(&groups, texts[from]);
        if (indexes[from] == GROUP_ABSENT) break;
    }
    return from;
}

/* A look-up in a large table waits for memory twice. Here the waits of many overlap. */
static void warm_up(const Groups *groups, const ShoalText *texts, size_t count) {
    const uint32_t *slots[TEXTS_AHEAD];
    for (size_t i = 0; i < count; i++) {
        slots[i] = &groups->slots[home_slot(groups, key_of(texts[i]))];
        __builtin_prefetch(slots[i]);
    }
    for (size_t i = 0; i < count; i++) __builtin_prefetch(&groups->keys[MAX(*slots[i], 1) - 1]);
}

static bool index_texts(Groups *groups, const ShoalText *texts, size_t count, uint32_t *indexes,
                        Error *error) {
    for (size_t i = 0; i < count; i++) {
        if (groups->count) i = index_known(*groups, texts, i, count, indexes);
        if (i == count) break;
        indexes[i] = (uint32_t)groups->count;
        if (!insert(groups, texts[i], error)) return false;
    }
    return true;
}

bool groups_index(Groups *groups, const ShoalText *texts, size_t count, uint32_t *indexes,
                  Error *error) {
    /* Few texts at a time suggest one table among many, which all share the cache. */
    if (groups->count <= (count < TEXTS_AHEAD ? FEW_GROUPS : CACHED_GROUPS))
        return index_texts(groups, texts, count, indexes, error);
    for (size_t first = 0; first < count; first += TEXTS_AHEAD) {
        size_t some = MIN(count - first, TEXTS_AHEAD);
        warm_up(groups, texts + first, some);
        if (!index_texts(groups, texts + first, some, indexes + first, error)) return false;
    }
    return true;
}

uint32_t groups_find(const Groups *groups, ShoalText text) {
    return groups->count ? look_up(groups, text) : GROUP_ABSENT;
}

ShoalText groups_text(const Groups *groups, size_t index) {
    const GroupKey *key = &groups->keys[index];
    if (!key->length) return (ShoalText){key->head ? NULL : "", 0};
    return (ShoalText){groups->texts.data + key->offset, key->length};
}

void groups_retain(Groups *groups, const uint32_t *indexes, size_t count) {
    size_t length = 0;
    if (groups->slots) memset(groups->slots, 0, groups->slot_count * sizeof *groups->slots);
    for (size_t i = 0; i < count; i++) {
        GroupKey key = groups->keys[indexes[i]];
        if (key.offset != length && key.length)
            memmove(groups->texts.data + length, groups->texts.data + key.offset, key.length);
        key.offset = length;
        length += key.length;
        groups->keys[i] = key;
        place(groups, i);
    }
    groups->count = count;
    groups->texts.length = length;
    if (groups->texts.data) groups->texts.data[length] = 0;
}

void groups_free(Groups *groups) {
    free(groups->keys);
    free(groups->slots);
    buffer_free(&groups->texts);
    *groups = (Groups){0};
}

GroupsState *groups_pack(const Groups *groups, Arena *arena) {
    GroupsState *state = ARENA_NEW(arena, GroupsState, 1);
    uint64_t *lengths = ARENA_NEW(arena, uint64_t, groups->count);
    if (arena->failed) return NULL;
    groups_state__init(state);
    state->texts = wire_bytes(buffer_view(&groups->texts));
    state->lengths = lengths;
    state->n_lengths = groups->count;
    for (size_t i = 0; i < groups->count; i++) {
        ShoalText text = groups_text(groups, i);
        lengths[i] = text.bytes ? text.length + 1 : 0;
    }
    return state;
}

bool groups_unpack(Groups *groups, const GroupsState *state, Error *error) {
    if (!state || state->n_lengths > GROUP_LIMIT) return FAIL_DAMAGED(error, "a list of groups");
    ShoalText rest = wire_text(state->texts);
    for (size_t i = 0; i < state->n_lengths; i++) {
        ShoalText text = {0};
        if (state->lengths[i]) text = (ShoalText){rest.bytes, state->lengths[i] - 1};
        if (text.length > rest.length || groups_find(groups, text) != GROUP_ABSENT)
            return FAIL_DAMAGED(error, "a list of groups");
        if (!insert(groups, text, error)) return false;
        rest = (ShoalText){rest.bytes + text.length, rest.length - text.length};
    }
    return true;
}

/* ---- Natural order ---- */

typedef struct Ranked {
    ShoalText text;
    double number; /* infinity for a text that is no number */
    uint32_t index;
} Ranked;

static bool digit_at(ShoalText text, size_t at) {
    return at < text.length && text.bytes[at] >= '0' && text.bytes[at] <= '9';
}

/* The run of digits at `*at`, without its leading zeros. */
static ShoalText take_digits(ShoalText text, size_t *at) {
    while (digit_at(text, *at) && text.bytes[*at] == '0') ++*at;
    size_t start = *at;
    while (digit_at(text, *at)) ++*at;
    return (ShoalText){text.bytes + start, *at - start};
}

static int compare_short_first(ShoalText a, ShoalText b) {
    if (a.length != b.length) return a.length < b.length ? -1 : 1;
    return memcmp(a.bytes, b.bytes, a.length);
}

int groups_compare_texts(ShoalText a, ShoalText b) {
    size_t i = 0, j = 0;
    while (i < a.length && j < b.length) {
        int order = digit_at(a, i) && digit_at(b, j)
                        ? compare_short_first(take_digits(a, &i), take_digits(b, &j))
                        : (unsigned char)a.bytes[i++] - (unsigned char)b.bytes[j++];
        if (order) return order;
    }
    if (i < a.length || j < b.length) return i < a.length ? 1 : -1;
    return compare_short_first(a, b);
}

static int compare_ranked(const void *first, const void *second) {
    const Ranked *a = first, *b = second;
    if (!a->text.bytes || !b->text.bytes) return !a->text.bytes - !b->text.bytes;
    if (a->number != b->number) return a->number < b->number ? -1 : 1;
    return groups_compare_texts(a->text, b->text);
}

static double number_in(ShoalText text) {
    double number = NAN;
    bool whole = text.length && number_parse(text.bytes, text.length, '.', &number) == text.length;
    return whole && isfinite(number) ? number : INFINITY;
}

uint32_t *groups_order(const Groups *groups) {
    Ranked *ranked = NEW(Ranked, groups->count);
    if (!ranked) return NULL;
    for (uint32_t index = 0; index < groups->count; index++) {
        ShoalText text = groups_text(groups, index);
        ranked[index] = (Ranked){text, number_in(text), index};
    }
    qsort(ranked, groups->count, sizeof *ranked, compare_ranked);
    uint32_t *order = NEW(uint32_t, groups->count);
    for (size_t i = 0; order && i < groups->count; i++) order[i] = ranked[i].index;
    free(ranked);
    return order;
}
