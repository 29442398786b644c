/* Texts numbered densely, in the order they were first seen. Start from {0}.
 * A missing text is a group of its own, apart from the empty one. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"
#include "sketch/sketch.pb-c.h"

#define GROUP_LIMIT 5000000
#define GROUP_ABSENT UINT32_MAX

typedef struct Groups {
    size_t count;
    struct GroupKey *keys;
    size_t key_capacity;
    uint32_t *slots; /* a group's number plus 1; 0 is free */
    size_t slot_count;
    Buffer texts;
} Groups;

/* Gives the number of each of `count` texts, adding those that are new.
 * Fails when memory runs out, or past GROUP_LIMIT. */
bool groups_index(Groups *groups, const ShoalText *texts, size_t count, uint32_t *indexes,
                  Error *error);

/* GROUP_ABSENT for a text that was never added. */
uint32_t groups_find(const Groups *groups, ShoalText text);

/* It lasts until a group is added. */
ShoalText groups_text(const Groups *groups, size_t index);

/* Every group's number in natural order: numbers by value, then texts with runs of digits compared
 * as numbers (st-2 before st-10), then the missing group. Release with free; NULL without memory.
 */
uint32_t *groups_order(const Groups *groups);

/* That order for two texts that are neither numbers nor missing, as strcmp would give it. */
int groups_compare_texts(ShoalText a, ShoalText b);

/* Keeps the groups with these indexes, which rise, and numbers them anew from 0. */
void groups_retain(Groups *groups, const uint32_t *indexes, size_t count);

void groups_free(Groups *groups);

/* The message lives in the arena, whose `failed` must be checked, and points into the table. */
GroupsState *groups_pack(const Groups *groups, Arena *arena);
bool groups_unpack(Groups *groups, const GroupsState *state, Error *error);
