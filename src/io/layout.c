#include "io/layout.h"

#include "base/text.h"
#include "io/names.h"
#include "io/scan.h"
#include "io/timestamp.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static bool starts_with(ShoalText text, const char *prefix) {
    return text.length >= strlen(prefix) && memcmp(text.bytes, prefix, strlen(prefix)) == 0;
}

static ShoalText after(ShoalText text, size_t offset) {
    return (ShoalText){text.bytes + offset, text.length - offset};
}

static ShoalText skip_space(ShoalText text) {
    while (text.length && (is_padding(text.bytes[0]) || text.bytes[0] == '\n'))
        text = after(text, 1);
    return text;
}

static bool refuse_foreign(ShoalText text, Error *error) {
    static const struct {
        const char *magic, *what;
    } formats[] = {{"PK\3\4", "a zip archive or a workbook"},
                   {"PAR1\x15", "a Parquet file"},
                   {"BZh91AY", "compressed with bzip2"},
                   {"\3757zXZ", "compressed with xz"},
                   {"\x89HDF", "an HDF5 file"}};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (starts_with(text, formats[i].magic))
            return FAIL(error, SHOAL_BAD_DATA,
                        "this is %s; shoal reads CSV, JSON Lines and .npy, plain, gzip or zstd",
                        formats[i].what);
    if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff"))
        return FAIL(error, SHOAL_BAD_DATA, "this is UTF-16, not UTF-8; give --encoding utf-16");
    size_t first_line = MIN(line_end(text.bytes, 0, text.length), text.length);
    if (memchr(text.bytes, 0, first_line))
        return FAIL(error, SHOAL_BAD_DATA,
                    "line 1 is not UTF-8 text; if it is text, give --encoding, such as utf-16le");
    return true;
}

static bool opens_object(ShoalText text) {
    if (!starts_with(text, "{")) return false;
    text = skip_space(after(text, 1));
    return starts_with(text, "\"") || starts_with(text, "}");
}

bool layout_detect(const Head *head, Layout *layout, Error *error) {
    ShoalText text = head->text;
    if (starts_with(text, "\x93NUMPY")) return npy_detect(head, layout, error);
    if (!refuse_foreign(text, error)) return false;
    size_t start = starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
    for (; layout->lines_above < head->options->skip_lines && start < text.length;
         layout->lines_above++)
        start = MIN(line_end(text.bytes, start, text.length), text.length);
    layout->data_start = start;

    ShoalText content = skip_space(after(text, start));
    while (starts_with(content, "#") || starts_with(content, "//") || starts_with(content, "```"))
        content = skip_space(
            after(content, MIN(line_end(content.bytes, 0, content.length), content.length)));
    if (starts_with(content, "[") && opens_object(skip_space(after(content, 1))))
        return FAIL(error, SHOAL_BAD_DATA,
                    "this is one JSON array; JSON Lines has an object a line, as from jq -c '.[]'");
    bool detected =
        opens_object(content) ? jsonl_detect(head, layout, error) : csv_detect(head, layout, error);
    if (layout->arena.failed) return FAIL_MEMORY(error);
    layout->unfinished = !head->whole && layout->rows_seen == 0;
    return detected;
}

void layout_free(Layout *layout) {
    if (layout) arena_free(&layout->arena);
    free(layout);
}

/* Numbers beside one repeated word, such as "?", are numbers with an unknown missing value. */
FieldType field_type(const Field *field) {
    if (field->numbers && (field->numbers >= field->texts || !field->texts_differ))
        return FIELD_NUMBER;
    return field->texts ? FIELD_TEXT : FIELD_EMPTY;
}

/* One run of figures that starts the cell or follows a currency sign: 12 kg, 40%, $5 or (7). */
static bool is_figure(ShoalText cell) {
    ShoalText character;
    int32_t first = text_next(&cell, &character);
    bool sign = first == '$' || first == '(' || first == '<' || first == '>' || first == '-' ||
                first == 0xa3 || first == 0xa5 || first == 0x20ac;
    if (sign ? !cell.length || !is_digit(cell.bytes[0]) : first < '0' || first > '9') return false;
    size_t i = 0, points = 0;
    for (; i < cell.length && (is_digit(cell.bytes[i]) || strchr(".,", cell.bytes[i])); i++)
        points += cell.bytes[i] == '.';
    for (; i < cell.length; i++)
        if (is_digit(cell.bytes[i])) return false;
    return points <= 1;
}

static bool could_be_date(ShoalText cell) {
    double seconds;
    return cell.length >= 8 && cell.length <= 14 && cell.length % 2 == 0 &&
           (starts_with(cell, "19") || starts_with(cell, "20")) &&
           timestamp_parse((ShoalText){cell.bytes, 8}, "%Y%m%d", '.', &seconds);
}

void field_observe(Field *field, ShoalText cell, const Head *head, Layout *layout) {
    if (missing_word(head->missing, cell)) return;
    double number;
    if (cell_spells_number(cell, '.', &number) || cell_spells_number(cell, ',', &number)) {
        field->numbers += !missing_number(head->missing, number);
        field->too_long |= cell_is_long_integer(cell, number);
        field->dates += could_be_date(cell);
        return;
    }
    if (field->texts++ == 0) {
        const char *copy = arena_copy(&layout->arena, cell.bytes, cell.length);
        field->first_text = (ShoalText){copy, copy ? cell.length : 0};
    }
    field->texts_differ |= !text_equal(cell, field->first_text);
    field->figures += is_figure(cell);
}

static const char *numbered(Arena *arena, const char *stem, const char *joint, size_t number) {
    size_t size = strlen(stem) + 24;
    char *name = ARENA_NEW(arena, char, size);
    if (name) snprintf(name, size, "%s%s%zu", stem, joint, number);
    return name;
}

bool layout_settle_names(Layout *layout, Error *error) {
    Arena *arena = &layout->arena;
    Names names;
    size_t *repeats = ARENA_NEW(arena, size_t, layout->field_count);
    if (!names_init(&names, layout->field_count, arena)) return FAIL_MEMORY(error);
    /* The file's own names come first, so that a made-up one never displaces them. */
    for (uint32_t i = 0; i < layout->field_count; i++)
        if (layout->fields[i].name) names_add(&names, text_of(layout->fields[i].name), i);
    for (uint32_t i = 0; i < layout->field_count; i++) {
        Field *field = &layout->fields[i];
        field->nameless = !field->name;
        const char *stem = field->name ? field->name : numbered(arena, "x", "", i);
        uint32_t owner = stem ? names_add(&names, text_of(stem), i) : i;
        field->name = stem;
        for (uint32_t found = owner; found != i;) {
            field->name = numbered(arena, stem, "_", ++repeats[owner] + 1);
            found = field->name ? names_add(&names, text_of(field->name), i) : i;
        }
        if (arena->failed) return FAIL_MEMORY(error);
    }
    return true;
}
