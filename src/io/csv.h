/* CSV a row at a time, for the few rows that are not read by the block. */
#pragma once

#include "io/layout.h"

typedef struct CsvRow {
    ShoalText *cells; /* as written; release with free */
    size_t count, capacity;
    size_t start, end; /* `end` is just past the line end */
    bool ended;        /* it has a line end */
} CsvRow;

/* Splits the row that starts there, but no further than one cell past the COLUMN_LIMIT. */
bool csv_split(ShoalText text, size_t start, char separator, CsvRow *row);

/* Whether a line is a comment, or has nothing but padding, separators and empty cells. */
bool csv_is_blank(ShoalText line, char separator, size_t width);

/* Whether a line is "Total" or the like, and then only numbers. */
bool csv_is_totals(ShoalText line, const Dialect *dialect);

/* The length of some lines without a last row of totals, which is sought this far from the end. */
enum { TOTALS_REACH = 4096 };
size_t csv_before_totals(const Layout *layout, ShoalText text);
