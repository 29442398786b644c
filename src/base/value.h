/* A result as a tree, from which JSON, tables and CSV are all written. Nodes live in one arena.
 * Adding to NULL does nothing, so a builder checks only the arena's `failed`, at the end. */
#pragma once

#include "base/buffer.h"
#include "base/memory.h"
#include "shoal/shoal.h"

typedef enum ValueKind {
    VALUE_NULL,
    VALUE_FLAG,
    VALUE_NUMBER,
    VALUE_TEXT,
    VALUE_LIST,
    VALUE_OBJECT,
} ValueKind;

typedef struct Value {
    ValueKind kind;
    uint32_t count;  /* of children */
    const char *key; /* within an object; not copied, so it must outlive the tree */
    struct Value *next;
    union {
        double number; /* 0 or 1 for a flag */
        ShoalText text;
        struct {
            struct Value *first, *last;
            Arena *arena;
        };
    };
} Value;

Value *value_root(Arena *arena);

/* `key` is NULL inside a list. A number that is not finite, and a missing text, become null. */
Value *value_object(Value *parent, const char *key);
Value *value_list(Value *parent, const char *key);
void value_flag(Value *parent, const char *key, bool flag);
void value_number(Value *parent, const char *key, double number);
void value_numbers(Value *parent, const char *key, const double *numbers, size_t count);
void value_text(Value *parent, const char *key, ShoalText text);
void value_string(Value *parent, const char *key, const char *text);

/* A copy of a key that is not a literal. */
const char *value_key(Value *parent, const char *key);

/* Follows a path such as "clusters/0/weight"; NULL where there is nothing. */
Value *value_find(const Value *value, const char *path);

/* NaN unless the path leads to a number or a flag. */
double value_find_number(const Value *value, const char *path);

/* The first child, or NULL for anything that has none. */
const Value *value_first(const Value *value);
#define FOR_EACH_VALUE(child, parent)                                                              \
    for (const Value *(child) = value_first(parent); (child); (child) = (child)->next)

/* One line of JSON, which is also safe inside an HTML script element. */
void value_write_json(const Value *value, Buffer *out);
void json_write_text(ShoalText text, Buffer *out);
