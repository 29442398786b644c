/* Finding columns by name. */
#pragma once

#include "base/memory.h"
#include "shoal/shoal.h"

#define NO_FIELD UINT32_MAX

typedef struct NameSlot {
    ShoalText name;
    uint32_t field;
} NameSlot;

typedef struct Names {
    NameSlot *slots;
    size_t mask;
} Names;

/* With room for `most` names, which are not copied. */
bool names_init(Names *names, size_t most, Arena *arena);

/* Gives the field that has the name: this one, unless another had it already. */
uint32_t names_add(Names *names, ShoalText name, uint32_t field);
uint32_t names_find(const Names *names, ShoalText name);

/* The same for any letter case or Unicode form, and for spaces, hyphens or underscores between
 * words. The arena's `failed` tells of failure. */
ShoalText name_folded(ShoalText name, Arena *arena);
