#include "io/range.h"

#include "io/scan.h"
#include "io/state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { NEAR_REACH = 64 << 10, FAR_REACH = LINE_LIMIT + (1 << 20), COUNT_SIZE = 32 << 10 };

static bool can_be_cut(const Reader *reader) {
    return reader_scatter_size(reader) > 0;
}

/* Just past the row that starts at `at`, or NO_LINE_END. */
static size_t row_end(ShoalText text, size_t at, char separator) {
    while ((at = cell_end(text.bytes, at, text.length, separator)) < text.length)
        if (text.bytes[at++] != separator) return at;
    return NO_LINE_END;
}

/* After a line end the text either starts a row or is inside quotes. Both readings are followed
 * until they end a row at the same place, which is then an edge whichever was right. A reading
 * whose row never ends is dropped: were it right, the range before would report the open quote.
 * `text` has a quote in place of that line end, and is `whole` if it runs to the end of the file.
 */
static size_t agreed_edge(ShoalText text, char separator, bool whole) {
    size_t behind = 0, ahead = 1;
    while (behind != ahead) {
        size_t next = row_end(text, behind, separator);
        if (next == NO_LINE_END)
            return whole || text.length - behind > LINE_LIMIT ? ahead : NO_LINE_END;
        behind = MIN(next, ahead);
        ahead = MAX(next, ahead);
    }
    return ahead;
}

/* `bytes` has room for one more. */
static size_t edge_within(const Layout *layout, char *bytes, size_t length, bool whole) {
    size_t line = line_end(bytes, 0, length);
    if (line == NO_LINE_END || layout->format != FORMAT_CSV) return line;
    if (whole) bytes[length++] = '\n';
    else if (bytes[length - 1] == '\r') length--; /* an LF may follow */
    bytes[--line] = '"';
    size_t edge =
        agreed_edge((ShoalText){bytes + line, length - line}, layout->dialect.separator, whole);
    return edge == NO_LINE_END ? edge : line + edge;
}

static bool seek_edge(const Input *input, uint64_t offset, size_t reach, uint64_t *edge,
                      Error *error) {
    uint64_t from = offset - 1; /* the byte before tells whether a line starts at the offset */
    size_t length = (size_t)MIN(reach, input->end - from);
    char *bytes = malloc(length + 1);
    if (!bytes) return FAIL_MEMORY(error);
    bool read = file_read_at(source_facts(input->source)->file, bytes, length, from, error);
    size_t found =
        read ? edge_within(input->layout, bytes, length, from + length == input->end) : NO_LINE_END;
    if (found != NO_LINE_END) *edge = from + found;
    free(bytes);
    return read;
}

bool range_find_edge(const Reader *reader, uint64_t offset, uint64_t *edge, Error *error) {
    const Input *input = &reader->input;
    *edge = 0;
    if (!can_be_cut(reader) || offset >= input->end) return true;
    const Layout *layout = input->layout;
    offset = MAX(offset, layout->data_start + 1);
    if (layout->format == FORMAT_NPY) {
        uint64_t size = layout->array.row_size;
        *edge = layout->data_start + (offset - layout->data_start + size - 1) / size * size;
    } else if (!seek_edge(input, offset, NEAR_REACH, edge, error) ||
               (!*edge && !seek_edge(input, offset, FAR_REACH, edge, error)))
        return false;
    if (*edge >= input->end) *edge = 0;
    return true;
}

bool range_limit(Reader *reader, uint64_t start, uint64_t end, Error *error) {
    Input *input = &reader->input;
    if (!start && !end) return true;
    if (!can_be_cut(reader))
        return FAIL(error, SHOAL_BAD_CALL, "%s is not a plain file of rows, so it has no ranges",
                    reader->setup.paths[0]);
    uint64_t first = input->layout->data_start, from = start ? start : first;
    uint64_t to = end ? end : input->end;
    if (from < first || from > to || to > input->end || input->offset > to)
        return FAIL(error, SHOAL_BAD_CALL, "%s has no rows from byte %" PRIu64 " to %" PRIu64,
                    input->name, from, to);
    if (end) {
        input->end = end;
        input->cut_short = true;
        input->has_totals = false;
    }
    if (input->offset < from) input->offset = input->exact = reader->marks->offset = from;
    return true;
}

static bool lines_before(const Input *input, uint64_t start, uint64_t *lines) {
    const Layout *layout = input->layout;
    *lines =
        layout->format == FORMAT_NPY ? (start - layout->data_start) / layout->array.row_size : 0;
    for (uint64_t at = layout->data_start; at < start && layout->format != FORMAT_NPY;) {
        char bytes[COUNT_SIZE];
        size_t length = (size_t)MIN(sizeof bytes, start - at);
        Error ignored;
        if (!file_read_at(source_facts(input->source)->file, bytes, length, at, &ignored))
            return false;
        if (at + length < start && bytes[length - 1] == '\r') length--; /* an LF may follow */
        *lines += count_lines(bytes, length);
        at += length;
    }
    return true;
}

void range_correct_line(const Reader *reader, uint64_t start, Error *error) {
    const Input *input = &reader->input;
    if (!start || !reader->started) return;
    Error place;
    error_set(&place, error->status, "%s, %s ", input->name,
              input->layout->format == FORMAT_NPY ? "row" : "line");
    size_t length = strlen(place.message);
    uint64_t before;
    if (strncmp(error->message, place.message, length) != 0 || !lines_before(input, start, &before))
        return;
    Error wrong = *error;
    char *rest;
    uint64_t line = strtoull(wrong.message + length, &rest, 10);
    error_set(error, wrong.status, "%s%" PRIu64 "%s", place.message, before + line, rest);
}
