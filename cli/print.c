#include "cli/print.h"

#include "base/text.h"
#include "base/wire.h"
#include "cli/call.h"
#include "cli/summary.h"
#include "cli/table.h"
#include "io/public_sample.h"
#include "io/record.h"

#include <stdio.h>
#include <stdlib.h>

static const RecordStyle PLAIN_CSV = {false, ',', '.'};

void print_count(double count, Buffer *out) {
    char digits[400];
    int length = snprintf(digits, sizeof digits, "%.0f", count);
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0 && digits[i - 1] != '-') buffer_char(out, ',');
        buffer_char(out, digits[i]);
    }
}

/* A list or an object goes into one cell, as JSON. */
static void write_cell(const Value *cell, Buffer *out) {
    Buffer json = {0};
    Value plain = cell ? *cell : (Value){0};
    if (plain.kind >= VALUE_LIST) {
        value_write_json(cell, &json);
        plain = (Value){.kind = VALUE_TEXT, .text = buffer_view(&json)};
    }
    record_write_cell(PLAIN_CSV, &plain, out);
    buffer_char(out, ',');
    out->failed |= json.failed;
    buffer_free(&json);
}

static void write_name(const char *name, Buffer *out) {
    write_cell(&(Value){.kind = VALUE_TEXT, .text = text_of(name)}, out);
}

static void end_line(Buffer *out) {
    if (!out->failed) out->data[out->length - 1] = '\n';
}

static void write_csv(const Value *result, const Value *entries, Printing printing, Buffer *out) {
    Keys keys = {0};
    out->failed |= !keys_collect(&keys, entries);
    const Value *window = value_find(result, "window");
    if (printing.first && keys.count) {
        if (printing.series) write_name("rows", out);
        if (window) buffer_text(out, "window_start,window_end,");
        for (size_t i = 0; i < keys.count; i++) write_name(keys.names[i], out);
        end_line(out);
    }
    FOR_EACH_VALUE (entry, entries) {
        if (printing.series) write_cell(value_find(result, "rows"), out);
        if (window) write_cell(value_find(window, "start"), out);
        if (window) write_cell(value_find(window, "end"), out);
        const Value *cursor = NULL;
        for (size_t i = 0; i < keys.count; i++)
            write_cell(field_after(entry, keys.names[i], &cursor), out);
        end_line(out);
    }
    free(keys.names);
}

static void print_csv(const Value *result, Printing printing, Buffer *out) {
    Arena arena = {0};
    const Value *entries = value_find(result, "stats");
    if (!entries) entries = cluster_entries(result, "center", SIZE_MAX, &arena);
    write_csv(result, entries, printing, out);
    out->failed |= arena.failed;
    arena_free(&arena);
}

void print_result(const Value *result, const Engine *engine, Printing printing, Buffer *out) {
    bool sampled = engine->method->keeps_records;
    if (printing.format == FORMAT_JSON || printing.format == FORMAT_JSONL) {
        value_write_json(result, out);
        buffer_char(out, '\n');
    } else if (sampled && printing.format != FORMAT_TABLE) {
        /* At a rate, the rows have gone out already. */
        if (engine->context.settings.rate == 0) sample_write(engine, result, out);
    } else if (printing.format == FORMAT_CSV) {
        print_csv(result, printing, out);
    } else {
        if (!printing.first) buffer_char(out, '\n');
        print_summary(result, out);
    }
}
