#include "base/value.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

Value *value_root(Arena *arena) {
    Value *root = ARENA_NEW(arena, Value, 1);
    if (root) *root = (Value){.kind = VALUE_OBJECT, .arena = arena};
    return root;
}

static Value *add(Value *parent, const char *key, Value content) {
    Value *child = parent ? ARENA_NEW(parent->arena, Value, 1) : NULL;
    if (!child) return NULL;
    *child = content;
    child->key = key;
    *(parent->last ? &parent->last->next : &parent->first) = child;
    parent->last = child;
    parent->count++;
    return child;
}

Value *value_object(Value *parent, const char *key) {
    return parent ? add(parent, key, (Value){.kind = VALUE_OBJECT, .arena = parent->arena}) : NULL;
}

Value *value_list(Value *parent, const char *key) {
    return parent ? add(parent, key, (Value){.kind = VALUE_LIST, .arena = parent->arena}) : NULL;
}

void value_flag(Value *parent, const char *key, bool flag) {
    add(parent, key, (Value){.kind = VALUE_FLAG, .number = flag});
}

void value_number(Value *parent, const char *key, double number) {
    add(parent, key,
        (Value){.kind = isfinite(number) ? VALUE_NUMBER : VALUE_NULL, .number = number});
}

void value_numbers(Value *parent, const char *key, const double *numbers, size_t count) {
    Value *list = value_list(parent, key);
    for (size_t i = 0; i < count; i++) value_number(list, NULL, numbers[i]);
}

void value_text(Value *parent, const char *key, ShoalText text) {
    if (!parent) return;
    if (text.bytes) text.bytes = arena_copy(parent->arena, text.bytes, text.length);
    add(parent, key, (Value){.kind = text.bytes ? VALUE_TEXT : VALUE_NULL, .text = text});
}

void value_string(Value *parent, const char *key, const char *text) {
    value_text(parent, key, text_of(text));
}

const char *value_key(Value *parent, const char *key) {
    return parent ? arena_copy(parent->arena, key, strlen(key)) : NULL;
}

const Value *value_first(const Value *value) {
    return value && value->kind >= VALUE_LIST ? value->first : NULL;
}

static const Value *find_child(const Value *parent, ShoalText name) {
    char *end;
    size_t index = strtoul(name.bytes, &end, 10);
    bool numbered = name.length && end == name.bytes + name.length;
    FOR_EACH_VALUE (child, parent) {
        if (child->key ? text_equal(text_of(child->key), name) : numbered && index-- == 0)
            return child;
    }
    return NULL;
}

Value *value_find(const Value *value, const char *path) {
    while (value && *path) {
        size_t length = strcspn(path, "/");
        value = find_child(value, (ShoalText){path, length});
        path += length + (path[length] == '/');
    }
    return (Value *)value;
}

double value_find_number(const Value *value, const char *path) {
    const Value *found = value_find(value, path);
    return found && (found->kind == VALUE_NUMBER || found->kind == VALUE_FLAG) ? found->number
                                                                               : NAN;
}

static bool is_plain(char byte) {
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '<';
}

void json_write_text(ShoalText text, Buffer *out) {
    buffer_char(out, '"');
    while (text.length) {
        size_t plain = 0;
        while (plain < text.length && is_plain(text.bytes[plain])) plain++;
        buffer_append(out, text.bytes, plain);
        text = (ShoalText){text.bytes + plain, text.length - plain};
        if (!text.length) break;
        ShoalText character;
        int32_t code = text_next(&text, &character);
        if (code < 0) buffer_text(out, "\\ufffd");
        else if (code == '\n') buffer_text(out, "\\n");
        else if (code == '"') buffer_text(out, "\\\"");
        else if (code == '\\') buffer_text(out, "\\\\");
        else if (code == '<' || text_is_control(code)) buffer_printf(out, "\\u%04x", code);
        else buffer_append(out, character.bytes, character.length);
    }
    buffer_char(out, '"');
}

void value_write_json(const Value *value, Buffer *out) {
    switch (value->kind) {
    case VALUE_NULL: buffer_text(out, "null"); return;
    case VALUE_FLAG: buffer_text(out, value->number != 0 ? "true" : "false"); return;
    case VALUE_NUMBER: buffer_number(out, value->number); return;
    case VALUE_TEXT: json_write_text(value->text, out); return;
    case VALUE_LIST:
    case VALUE_OBJECT: break;
    }
    bool object = value->kind == VALUE_OBJECT;
    buffer_char(out, object ? '{' : '[');
    FOR_EACH_VALUE (child, value) {
        if (object) {
            json_write_text(text_of(child->key), out);
            buffer_text(out, ": ");
        }
        value_write_json(child, out);
        if (child->next) buffer_text(out, ", ");
    }
    buffer_char(out, object ? '}' : ']');
}
