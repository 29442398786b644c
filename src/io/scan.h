/* Finding where cells and rows end. A line ends with LF, CRLF or a lone CR. */
#pragma once

#include "base/simd.h"
#include "shoal/shoal.h"

#define NO_LINE_END SIZE_MAX

/* The offset just past the first line end in [from, to), or past the last one. A CR at to - 1
 * does not count, since an LF may follow. */
size_t line_end(const char *bytes, size_t from, size_t to);
size_t last_line_end(const char *bytes, size_t from, size_t to);
size_t count_lines(const char *bytes, size_t length);

/* Where the cell that starts at `from` ends: at a separator, at the last byte of a line end, or at
 * `to`. A quote is special only at the start of a cell, after any padding. */
size_t cell_end(const char *bytes, size_t from, size_t to, char separator);

typedef struct Scan {
    char separator; /* 0 for lines without quoting */
    bool cells;     /* mark the ends of cells, not just of rows */
    SimdLevel simd;

    /* Room for length + 64. Each is what cell_end gives. */
    uint32_t *marks;
    size_t mark_count, row_count;
    bool ascii;
    bool plain;         /* no quotes and no CR */
    bool quoted_breaks; /* there may be more lines than rows */
} Scan;

/* The text starts a row and has a MARGIN on each side. */
void scan_text(Scan *scan, const char *bytes, size_t length);
