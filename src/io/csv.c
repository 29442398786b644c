/* Finds the rows of a block of CSV. */
#include "io/csv.h"

#include "io/grid.h"
#include "io/record.h"
#include "io/scan.h"

#include <stdlib.h>
#include <string.h>

bool csv_split(ShoalText text, size_t start, char separator, CsvRow *row) {
    row->count = 0;
    row->start = start;
    for (size_t at = start;; at = row->end) {
        size_t end = cell_end(text.bytes, at, text.length, separator);
        if (row->count <= COLUMN_LIMIT) {
            if (!RESERVE(row->cells, row->capacity, row->count + 1)) return false;
            row->cells[row->count++] = (ShoalText){text.bytes + at, end - at};
        }
        row->ended = end < text.length;
        row->end = end + row->ended;
        if (!row->ended || text.bytes[end] != separator) break;
    }
    if (separator == ' ' && row->count > 1 && !cell_trim(row->cells[row->count - 1]).length)
        row->count--;
    return true;
}

bool csv_is_blank(ShoalText line, char separator, size_t width) {
    if (width > 1 && line.length && line.bytes[0] == '#')
        return !memchr(line.bytes, separator, line.length);
    for (size_t i = 0; i < line.length; i++) {
        char byte = line.bytes[i];
        bool empty_quotes = width > 1 && byte == '"' && i + 1 < line.length &&
                            line.bytes[i + 1] == '"' && (i == 0 || line.bytes[i - 1] != '"');
        if (empty_quotes) i++;
        else if (byte != separator && byte != '\n' && !is_padding(byte)) return false;
    }
    return true;
}

static inline bool is_blank_row(const Block *block, const Layout *layout, char separator,
                                Extent row) {
    const char *line = block->bytes + row.start;
    if ((unsigned char)line[0] > '#' && line[0] != separator) return false;
    if (line[0] == '"' && line[1] != '"') return false;
    return csv_is_blank((ShoalText){line, row.end - row.start}, separator, layout->field_count);
}

/* The usual case: every row has `width` marks. False if some row turns out not to. */
static bool find_even_rows(Block *block, const Plan *plan, const Scan *scan, size_t width) {
    const char separator = scan->separator, *bytes = block->bytes;
    const uint32_t *marks = block->marks;
    uint32_t *restrict firsts = block->firsts;
    Extent *restrict extents = block->extents;
    size_t count = 0;
    uint32_t start = 0;
    for (size_t first = 0, total = scan->mark_count; first < total; first += width) {
        uint32_t last = marks[first + width];
        if (bytes[last] == separator) return false;
        Extent row = {start, last + 1};
        start = row.end;
        if (is_blank_row(block, plan->layout, separator, row)) continue;
        firsts[count] = (uint32_t)first;
        extents[count++] = row;
    }
    block->rows.count = count;
    block->consumed = start;
    return true;
}

/* A row may add empty cells, or lack nameless ones that nobody wants, as trailing separators do. */
static bool has_right_width(const Block *block, const Plan *plan, size_t first, size_t cells) {
    const Layout *layout = plan->layout;
    for (size_t i = layout->field_count; i < cells; i++) {
        uint32_t start = block->marks[first + i] + 1;
        ShoalText cell = {block->bytes + start, block->marks[first + i + 1] - start};
        if (cell_bare(cell, &layout->dialect).length) return false;
    }
    if (cells >= layout->field_count) return true;
    for (size_t i = cells; i < layout->field_count; i++)
        if (!layout->fields[i].nameless || field_type(&layout->fields[i]) != FIELD_EMPTY)
            return false;
    for (size_t i = 0; i < plan->wanted_count; i++)
        if (plan->fields[i] >= cells) return false;
    return true;
}

static void reject_ragged(Block *block, const Plan *plan, uint32_t start, size_t cells) {
    Error *error = block_reject(block, plan, start);
    const Layout *layout = plan->layout;
    if (error)
        error_set(error, SHOAL_BAD_DATA, "%zu cell%s where the %s has %zu", cells,
                  cells == 1 ? "" : "s", layout->named ? "header" : "first row",
                  layout->field_count);
}

static void find_uneven_rows(Block *block, const Plan *plan, const Scan *scan) {
    size_t count = 0, first = 0;
    uint32_t start = 0;
    for (size_t i = 1; i <= scan->mark_count && !block->failed; i++) {
        if (block->bytes[block->marks[i]] == scan->separator) continue;
        Extent row = {start, block->marks[i] + 1};
        if (!is_blank_row(block, plan->layout, scan->separator, row)) {
            if (!scan->cells || has_right_width(block, plan, first, i - first)) {
                block->firsts[count] = (uint32_t)first;
                block->extents[count++] = row;
            } else reject_ragged(block, plan, start, i - first);
        }
        start = row.end;
        first = i;
    }
    block->rows.count = count;
    block->consumed = start;
}

static void write_refitted(ShoalText cell, const Plan *plan, Buffer *out) {
    const Dialect *from = &plan->layout->dialect, *to = &plan->leader->dialect;
    ShoalText bare = cell_bare(cell, from);
    RecordStyle style = {.separator = to->separator, .decimal_mark = to->decimal_mark};
    Value number = {.kind = VALUE_NUMBER};
    if (from->decimal_mark != to->decimal_mark &&
        (memchr(bare.bytes, '.', bare.length) || memchr(bare.bytes, ',', bare.length)) &&
        cell_spells_number(bare, from->decimal_mark, &number.number)) {
        record_write_cell(style, &number, out);
        return;
    }
    cell = cell_trim(cell);
    if (cell.length != bare.length) buffer_append(out, cell.bytes, cell.length);
    else record_write_text(style, cell, out);
}

size_t csv_refit(const Plan *plan, const ShoalText *cells, size_t count, Buffer *out) {
    size_t before = out->length;
    for (size_t i = 0; i < plan->leader->field_count; i++) {
        uint32_t field = plan->leader_fields[i];
        if (i) buffer_char(out, plan->leader->dialect.separator);
        write_refitted(field < count ? cells[field] : (ShoalText){"", 0}, plan, out);
    }
    buffer_text(out, strchr(plan->leader->header, '\r') ? "\r\n" : "\n");
    return out->length - before;
}

static bool refit_records(Block *block, const Plan *plan) {
    CsvRow row = {0};
    bool split = true;
    for (size_t i = 0; split && i < block->rows.count; i++) {
        split = csv_split((ShoalText){block->bytes, block->length}, block->extents[i].start,
                          plan->layout->dialect.separator, &row);
        block->records[i].length = csv_refit(plan, row.cells, row.count, &block->written);
    }
    free(row.cells);
    block_place_records(block);
    return split;
}

/* Added cells must fall under their names, so a row gets as many separators as the header. */
static void even_out_records(Block *block, const Plan *plan) {
    char separator = plan->layout->dialect.separator;
    size_t width = plan->layout->field_count;
    for (size_t row = 0; row < block->rows.count; row++) {
        const uint32_t *marks = block->marks + block->firsts[row];
        Extent extent = block->extents[row];
        size_t cells = 1;
        while (cells < width && marks[cells] + 1 < extent.end) cells++;
        if (cells == width && marks[cells] + 1 == extent.end) continue;
        size_t ending =
            extent.end - extent.start > 1 && memcmp(block->bytes + extent.end - 2, "\r\n", 2) == 0
                ? 2
                : 1;
        size_t kept = MIN(marks[cells], extent.end - ending) - extent.start, added = width - cells;
        char *record = ARENA_NEW(&block->arena, char, kept + added + ending);
        if (!record) return;
        memcpy(record, block->bytes + extent.start, kept);
        memset(record + kept, separator, added);
        memcpy(record + kept + added, block->bytes + extent.end - ending, ending);
        block->records[row] = (ShoalText){record, kept + added + ending};
    }
}

bool csv_parse(Block *block, const Plan *plan) {
    if (!RESERVE(block->marks, block->mark_capacity, block->length + MARGIN)) return false;
    block->marks[0] = UINT32_MAX; /* one before the first byte */
    Scan scan = {.separator = plan->layout->dialect.separator,
                 .cells = plan->wanted_count || plan->leader,
                 .simd = plan->simd,
                 .marks = block->marks + 1};
    scan_text(&scan, block->bytes, block->length);
    size_t width = scan.cells ? plan->layout->field_count : 1, least = 1;
    for (size_t i = 0; i < plan->wanted_count; i++) least = MAX(least, plan->fields[i] + (size_t)1);
    if (!block_reserve_rows(block, plan, MIN(scan.row_count, scan.mark_count / least)))
        return false;
    bool even =
        scan.mark_count == scan.row_count * width && find_even_rows(block, plan, &scan, width);
    if (!even) find_uneven_rows(block, plan, &scan);
    block->lines = scan.quoted_breaks ? count_lines(block->bytes, block->consumed) : scan.row_count;
    block->has_quoted_breaks = block->lines != scan.row_count;

    /* If the first row pads its cells, the others are likely to. */
    bool padded =
        scan.mark_count && (block->bytes[0] == ' ' ||
                            (scan.mark_count > 1 && block->bytes[block->marks[1] + 1] == ' '));
    grid_convert(block, plan, &(Grid){plan->fields, scan.ascii, scan.plain && !padded});
    if (plan->leader) return refit_records(block, plan);
    if (plan->records) block_own_records(block);
    if (plan->records && plan->number_count && !even) even_out_records(block, plan);
    return true;
}
