#include "io/record.h"

#include "base/number.h"
#include "base/text.h"
#include "io/csv.h"
#include "io/scan.h"

#include <math.h>
#include <stdlib.h>

RecordStyle record_style_of(const char *header) {
    RecordStyle style = {.json = !header, .separator = ',', .decimal_mark = '.'};
    size_t most = 0, length = text_of(header).length;
    for (const char *separator = "\t;,| "; *separator; separator++) {
        size_t count = 0;
        for (size_t at = 0; (at = cell_end(header, at, length, *separator)) < length; at++)
            count += header[at] == *separator;
        if (count > most && (*separator != ' ' || most == 0)) {
            most = count;
            style.separator = *separator;
        }
    }
    return style;
}

static void write_text(RecordStyle style, const char *prefix, ShoalText text, Buffer *out) {
    bool quoted = text.length == 0 && style.separator == ' ';
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.bytes[i];
        quoted |= byte == style.separator || byte == '"' || byte == '\n' || byte == '\r';
    }
    if (quoted) buffer_char(out, '"');
    buffer_text(out, prefix);
    for (size_t from = 0, i = 0; i < text.length; i++) {
        if (text.bytes[i] != '"' && i + 1 < text.length) continue;
        buffer_append(out, text.bytes + from, i + 1 - from);
        if (text.bytes[i] == '"') buffer_char(out, '"');
        from = i + 1;
    }
    if (quoted) buffer_char(out, '"');
}

void record_write_text(RecordStyle style, ShoalText text, Buffer *out) {
    write_text(style, "", text, out);
}

static bool is_formula(ShoalText text) {
    double number;
    return text.length && text.bytes[0] && strchr("=+-@\t\r", text.bytes[0]) &&
           !(number_parse(text.bytes, text.length, '.', &number) == text.length &&
             isfinite(number));
}

static void write_number(RecordStyle style, double number, Buffer *out) {
    char digits[NUMBER_TEXT_SIZE];
    size_t length = isfinite(number) ? number_format(number, digits) : 0;
    char *point = style.decimal_mark == ',' ? memchr(digits, '.', length) : NULL;
    if (point) *point = ',';
    if (point || length == 0) record_write_text(style, (ShoalText){digits, length}, out);
    else buffer_append(out, digits, length);
}

void record_write_cell(RecordStyle style, const Value *cell, Buffer *out) {
    switch (cell->kind) {
    case VALUE_FLAG: buffer_text(out, cell->number != 0 ? "true" : "false"); break;
    case VALUE_NUMBER: write_number(style, cell->number, out); break;
    case VALUE_TEXT: write_text(style, is_formula(cell->text) ? "'" : "", cell->text, out); break;
    default: record_write_text(style, text_of(""), out);
    }
}

static ShoalText without_line_end(ShoalText line) {
    if (line.length && line.bytes[line.length - 1] == '\n') line.length--;
    if (line.length && line.bytes[line.length - 1] == '\r') line.length--;
    return line;
}

static void write_line_end(ShoalText line, Buffer *out) {
    size_t body = without_line_end(line).length;
    if (body == line.length) buffer_char(out, '\n');
    else buffer_append(out, line.bytes + body, line.length - body);
}

static bool header_has(RecordStyle style, ShoalText header, ShoalText name) {
    Dialect dialect = {.separator = style.separator};
    for (size_t at = 0, end; at < header.length; at = end + 1) {
        end = cell_end(header.bytes, at, header.length, style.separator);
        if (text_equal(cell_bare((ShoalText){header.bytes + at, end - at}, &dialect), name))
            return true;
    }
    return false;
}

static bool object_has(ShoalText object, ShoalText name) {
    const char *end = object.bytes + object.length;
    for (const char *at = object.bytes;
         (at = memchr(at + 1, *name.bytes, (size_t)(end - at - 1)));) {
        if (at[-1] != '"' || (size_t)(end - at) < name.length ||
            memcmp(at, name.bytes, name.length) != 0)
            continue;
        ShoalText rest = cell_trim((ShoalText){at + name.length, (size_t)(end - at) - name.length});
        if (rest.length < 2 || rest.bytes[0] != '"') continue;
        rest = cell_trim((ShoalText){rest.bytes + 1, rest.length - 1});
        if (rest.length && rest.bytes[0] == ':') return true;
    }
    return false;
}

/* Writes the key, with a suffix if the header or the object has it already. */
static void write_name(RecordStyle style, ShoalText taken, const char *key, Buffer *out) {
    Buffer suffixed = {0};
    ShoalText name = text_of(key);
    for (size_t number = 2; style.json ? object_has(taken, name) : header_has(style, taken, name);
         number++) {
        buffer_clear(&suffixed);
        buffer_printf(&suffixed, "%s_%zu", key, number);
        out->failed |= suffixed.failed;
        if (suffixed.failed) break;
        name = (ShoalText){suffixed.data, suffixed.length};
    }
    if (style.json) json_write_text(name, out);
    else record_write_cell(style, &(Value){.kind = VALUE_TEXT, .text = name}, out);
    buffer_free(&suffixed);
}

void record_write_header(RecordStyle style, const char *header, const Value *cells, size_t count,
                         Buffer *out) {
    if (style.json || !header || !*header) return;
    ShoalText line = text_of(header), names = without_line_end(line);
    buffer_append(out, names.bytes, names.length);
    for (size_t i = 0; i < count; i++) {
        buffer_char(out, style.separator);
        write_name(style, names, cells[i].key, out);
    }
    write_line_end(line, out);
}

static void write_object(RecordStyle style, ShoalText object, const Value *cells, size_t count,
                         Buffer *out) {
    ShoalText open = cell_trim((ShoalText){object.bytes, object.length - 1});
    buffer_append(out, open.bytes, open.length);
    for (size_t i = 0; i < count; i++) {
        if (i || open.length > 1) buffer_char(out, ',');
        write_name(style, object, cells[i].key, out);
        buffer_char(out, ':');
        if (cells[i].kind == VALUE_NUMBER && !isfinite(cells[i].number)) buffer_text(out, "null");
        else value_write_json(&cells[i], out);
    }
    buffer_char(out, '}');
}

void record_write(RecordStyle style, ShoalText record, const Value *cells, size_t count,
                  Buffer *out) {
    ShoalText body = without_line_end(record), object = style.json ? cell_trim(body) : body;
    if (style.json && count && object.length > 1) write_object(style, object, cells, count, out);
    else buffer_append(out, body.bytes, body.length);
    for (size_t i = 0; i < count && !style.json; i++) {
        buffer_char(out, style.separator);
        record_write_cell(style, &cells[i], out);
    }
    write_line_end(record, out);
}
