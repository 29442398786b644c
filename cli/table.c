#include "cli/table.h"

#include "base/number.h"
#include "base/text.h"
#include "cli/print.h"

#include <math.h>
#include <stdlib.h>

enum { SIGNIFICANT_DIGITS = 5 };

/* A key that the list lacks goes in after the last one that it shares with this object. */
static bool add_keys(Keys *keys, const Value *entry) {
    size_t at = 0;
    FOR_EACH_VALUE (field, entry) {
        size_t found = at;
        while (found < keys->count && strcmp(keys->names[found], field->key) != 0) found++;
        if (found == keys->count) {
            if (!RESERVE(keys->names, keys->capacity, keys->count + 1)) return false;
            memmove(&keys->names[at + 1], &keys->names[at], (keys->count++ - at) * sizeof(char *));
            keys->names[found = at] = field->key;
        }
        at = found + 1;
    }
    return true;
}

bool keys_collect(Keys *keys, const Value *entries) {
    FOR_EACH_VALUE (entry, entries)
        if (!add_keys(keys, entry)) return false;
    return true;
}

const Value *field_after(const Value *entry, const char *key, const Value **cursor) {
    const Value *next = *cursor ? (*cursor)->next : value_first(entry);
    return next && strcmp(next->key, key) == 0 ? (*cursor = next) : NULL;
}

static void write_number(double number, Buffer *out) {
    char text[NUMBER_TEXT_SIZE];
    if (fabs(number) >= 1e4 && fabs(number) < 1e15) print_count(number, out);
    else buffer_append(out, text, number_format_rounded(number, SIGNIFICANT_DIGITS, text));
}

static size_t write_histogram(const Value *counts, Buffer *out) {
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double most = 0;
    FOR_EACH_VALUE (count, counts) most = fmax(most, count->number);
    FOR_EACH_VALUE (count, counts)
        buffer_text(out, bars[count->number > 0 ? (int)ceil(count->number / most * 8) : 0]);
    return counts->count;
}

/* A list reads "a, b", and an object "first (second, third)". */
static size_t write_children(const Value *parent, Buffer *out) {
    size_t width = 0;
    bool brackets = parent->kind == VALUE_OBJECT && parent->count > 1;
    FOR_EACH_VALUE (child, parent) {
        width += table_write_cell(child, out) + (child->next ? 2 : brackets);
        if (child->next) buffer_text(out, brackets && child == parent->first ? " (" : ", ");
        else if (brackets) buffer_char(out, ')');
    }
    return width;
}

size_t table_write_cell(const Value *cell, Buffer *out) {
    size_t before = out->length;
    if (!cell || cell->kind == VALUE_NULL) buffer_text(out, "-");
    else if (cell->kind == VALUE_FLAG) buffer_text(out, cell->number != 0 ? "yes" : "no");
    else if (cell->kind == VALUE_NUMBER) write_number(cell->number, out);
    else if (cell->kind == VALUE_TEXT) return text_write_visible(cell->text, out);
    else if (value_find(cell, "counts")) return write_histogram(value_find(cell, "counts"), out);
    else return write_children(cell, out);
    return out->length - before;
}

typedef struct Column {
    size_t width;
    bool left; /* it holds more than numbers */
} Column;

static void write_spaces(size_t count, Buffer *out) {
    char *room = buffer_room(out, count);
    if (!room) return;
    memset(room, ' ', count);
    buffer_advance(out, count);
}

/* With no entry, the line of names. With no `out`, it only widens the columns. */
static void write_line(const Keys *keys, Column *columns, const Value *entry, Buffer *scratch,
                       Buffer *out) {
    const Value *cursor = NULL;
    for (size_t i = 0; i < keys->count; i++) {
        const Value name = {.kind = VALUE_TEXT, .text = text_of(keys->names[i])};
        const Value *cell = entry ? field_after(entry, keys->names[i], &cursor) : &name;
        buffer_clear(scratch);
        size_t width = table_write_cell(cell, scratch);
        Column *column = &columns[i];
        column->width = MAX(column->width, width);
        column->left |= entry && cell && cell->kind >= VALUE_TEXT;
        if (!out) continue;
        bool last = i + 1 == keys->count;
        size_t gap = column->width - width;
        if (!column->left) write_spaces(gap, out);
        buffer_append(out, scratch->data, scratch->length);
        if (last) buffer_char(out, '\n');
        else write_spaces(2 + (column->left ? gap : 0), out);
    }
}

void table_write(const Value *entries, Buffer *out) {
    Keys keys = {0};
    Buffer scratch = {0};
    Column *columns = keys_collect(&keys, entries) ? NEW(Column, keys.count) : NULL;
    for (int pass = 0; columns && pass < 2; pass++) {
        write_line(&keys, columns, NULL, &scratch, pass ? out : NULL);
        FOR_EACH_VALUE (entry, entries)
            write_line(&keys, columns, entry, &scratch, pass ? out : NULL);
    }
    out->failed |= !columns || scratch.failed;
    buffer_free(&scratch);
    free(columns);
    free(keys.names);
}
