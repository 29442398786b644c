#include "io/names.h"

#include "base/random.h"
#include "base/text.h"

#include <stdlib.h>
#include <utf8proc.h>

bool names_init(Names *names, size_t most, Arena *arena) {
    size_t size = 8;
    while (size < 2 * most) size *= 2;
    *names = (Names){ARENA_NEW(arena, NameSlot, size), size - 1};
    return !arena->failed;
}

static NameSlot *slot_of(const Names *names, ShoalText name) {
    size_t place = hash_bytes(name.bytes, name.length, 0) & names->mask;
    while (names->slots[place].name.bytes && !text_equal(names->slots[place].name, name))
        place = (place + 1) & names->mask;
    return &names->slots[place];
}

uint32_t names_add(Names *names, ShoalText name, uint32_t field) {
    NameSlot *slot = slot_of(names, name);
    if (!slot->name.bytes) *slot = (NameSlot){name, field};
    return slot->field;
}

uint32_t names_find(const Names *names, ShoalText name) {
    const NameSlot *slot = slot_of(names, name);
    return slot->name.bytes ? slot->field : NO_FIELD;
}

ShoalText name_folded(ShoalText name, Arena *arena) {
    utf8proc_uint8_t *folded;
    utf8proc_ssize_t length =
        utf8proc_map((const utf8proc_uint8_t *)name.bytes, (utf8proc_ssize_t)name.length, &folded,
                     UTF8PROC_COMPAT | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD);
    if (length == UTF8PROC_ERROR_NOMEM) arena->failed = true;
    if (length < 0) return name;
    for (utf8proc_ssize_t i = 0; i < length; i++)
        if (folded[i] == ' ' || folded[i] == '-') folded[i] = '_';
    const char *copy = arena_copy(arena, folded, (size_t)length);
    free(folded);
    return copy ? (ShoalText){copy, (size_t)length} : name;
}
