/* A list of objects as aligned columns. */
#pragma once

#include "base/value.h"

/* The keys of a list's objects, in order. Start from {0}, and free `names`. */
typedef struct Keys {
    const char **names;
    size_t count, capacity;
} Keys;

bool keys_collect(Keys *keys, const Value *entries);

/* An object's next field with this key, or NULL. Start the cursor at NULL for each object. */
const Value *field_after(const Value *entry, const char *key, const Value **cursor);

void table_write(const Value *entries, Buffer *out);

/* A value as a table shows it, and its width. */
size_t table_write_cell(const Value *cell, Buffer *out);
