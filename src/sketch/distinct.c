#include "sketch/distinct.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { INDEX_BITS = 14, REGISTERS = 1 << INDEX_BITS, TOP_RANK = 64 - INDEX_BITS + 1 };
enum { LARGEST_SET = 1 << 17 };

static void raise_register(uint8_t *registers, uint64_t hash) {
    uint64_t rest = hash << INDEX_BITS | UINT64_C(1) << (INDEX_BITS - 1);
    uint8_t rank = (uint8_t)(__builtin_clzll(rest) + 1);
    uint8_t *cell = &registers[hash >> (64 - INDEX_BITS)];
    *cell = MAX(*cell, rank);
}

static bool become_registers(Distinct *sketch) {
    uint8_t *registers = NEW(uint8_t, REGISTERS);
    if (!registers) return false;
    for (size_t i = 0; i < sketch->slot_count; i++)
        if (sketch->slots[i]) raise_register(registers, sketch->slots[i]);
    free(sketch->slots);
    *sketch = (Distinct){.registers = registers};
    return true;
}

/* Where the hash is, or where it would go. */
static uint64_t *slot_for(const Distinct *sketch, uint64_t hash) {
    size_t mask = sketch->slot_count - 1, slot = hash & mask;
    while (sketch->slots[slot] && sketch->slots[slot] != hash) slot = (slot + 1) & mask;
    return &sketch->slots[slot];
}

static bool reserve_set(Distinct *sketch, size_t count) {
    if (2 * count <= sketch->slot_count) return true;
    Distinct larger = {.count = sketch->count, .slot_count = 4};
    while (larger.slot_count < 2 * count) larger.slot_count *= 2;
    larger.slots = NEW(uint64_t, larger.slot_count);
    if (!larger.slots) return false;
    for (size_t i = 0; i < sketch->slot_count; i++)
        if (sketch->slots[i]) *slot_for(&larger, sketch->slots[i]) = sketch->slots[i];
    free(sketch->slots);
    *sketch = larger;
    return true;
}

bool distinct_add(Distinct *sketch, uint64_t hash, size_t exact_limit) {
    hash += !hash;
    if (sketch->registers) {
        raise_register(sketch->registers, hash);
        return true;
    }
    if (sketch->count && *slot_for(sketch, hash)) return true;
    if (sketch->count >= exact_limit)
        return become_registers(sketch) && distinct_add(sketch, hash, exact_limit);
    if (!reserve_set(sketch, sketch->count + 1)) return false;
    *slot_for(sketch, hash) = hash;
    sketch->count++;
    return true;
}

/* One sketch among many is cold, so its cells are all fetched first. */
bool distinct_add_all(Distinct *sketch, const uint64_t *hashes, size_t count, size_t exact_limit) {
    for (size_t i = 0; sketch->count && i < count; i++)
        __builtin_prefetch(&sketch->slots[hashes[i] & (sketch->slot_count - 1)]);
    for (size_t i = 0; sketch->registers && i < count; i++)
        __builtin_prefetch(&sketch->registers[hashes[i] >> (64 - INDEX_BITS)]);
    size_t i = 0;
    for (; i < count && !sketch->registers; i++)
        if (!distinct_add(sketch, hashes[i], exact_limit)) return false;
    for (; i < count; i++) raise_register(sketch->registers, hashes[i] + !hashes[i]);
    return true;
}

bool distinct_merge(Distinct *into, const Distinct *from, size_t exact_limit) {
    if (from->registers) {
        if (!into->registers && !become_registers(into)) return false;
        for (size_t i = 0; i < REGISTERS; i++)
            into->registers[i] = MAX(into->registers[i], from->registers[i]);
        return true;
    }
    /* Hashes come in slot order, and would pile up in a table smaller than their own. */
    if (!into->registers && !reserve_set(into, from->count)) return false;
    for (size_t i = 0; i < from->slot_count; i++)
        if (from->slots[i] && !distinct_add(into, from->slots[i], exact_limit)) return false;
    return true;
}

/* The series sigma of Ertl (2017), which stands in for the registers that are still empty. */
static double empty_term(double share) {
    double sum = share, factor = 1, before;
    do {
        before = sum;
        share *= share;
        sum += share * factor;
        factor *= 2;
    } while (sum != before);
    return sum;
}

double distinct_count(const Distinct *sketch) {
    if (!sketch->registers) return sketch->count;
    uint32_t ranks[TOP_RANK + 1] = {0};
    for (size_t i = 0; i < REGISTERS; i++) ranks[sketch->registers[i]]++;
    double sum = 0;
    for (size_t rank = TOP_RANK; rank; rank--) sum = (sum + ranks[rank]) / 2;
    sum += REGISTERS * empty_term((double)ranks[0] / REGISTERS);
    return round((double)REGISTERS * REGISTERS / (2 * M_LN2 * sum));
}

void distinct_free(Distinct *sketch) {
    free(sketch->slots);
    free(sketch->registers);
    *sketch = (Distinct){0};
}

static int compare_hashes(const void *first, const void *second) {
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

DistinctState *distinct_pack(const Distinct *sketch, Arena *arena) {
    DistinctState *state = ARENA_NEW(arena, DistinctState, 1);
    uint64_t *hashes = ARENA_NEW(arena, uint64_t, sketch->count);
    if (arena->failed) return NULL;
    distinct_state__init(state);
    if (sketch->registers) state->registers = (ProtobufCBinaryData){REGISTERS, sketch->registers};
    state->hashes = hashes;
    for (size_t i = 0; i < sketch->slot_count; i++)
        if (sketch->slots[i]) hashes[state->n_hashes++] = sketch->slots[i];
    /* The order of the slots depends on their history; the bytes must not. */
    qsort(hashes, state->n_hashes, sizeof *hashes, compare_hashes);
    return state;
}

bool distinct_unpack(Distinct *sketch, const DistinctState *state, Error *error) {
    bool valid = !state->registers.len || state->registers.len == REGISTERS;
    for (size_t i = 0; valid && i < state->registers.len; i++)
        valid = state->registers.data[i] <= TOP_RANK;
    if (!valid || state->n_hashes > LARGEST_SET) return FAIL_DAMAGED(error, "a distinct count");
    if (state->registers.len) {
        if (!become_registers(sketch)) return FAIL_MEMORY(error);
        memcpy(sketch->registers, state->registers.data, REGISTERS);
    }
    for (size_t i = 0; i < state->n_hashes; i++)
        if (!distinct_add(sketch, state->hashes[i], LARGEST_SET)) return FAIL_MEMORY(error);
    return true;
}
