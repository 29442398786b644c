/* A summary as the entries of a result, one for each group and column. */
#pragma once

#include "base/value.h"
#include "methods/stats/summary.h"

/* One group's column, ready to be read. */
typedef struct Cell {
    size_t group, column;
    bool is_text;
    double missing;
    Moments moments; /* of a text column, only the count */
    Points sorted;
} Cell;

/* Fills in a cell, which starts from {0} and may be used again. Free its `sorted` at the end.
 * The summary's weights must be up to date. */
bool cell_read(Cell *cell, const Context *context, const Summary *summary, size_t group,
               size_t column);

/* A statistic up to STAT_PERCENTILE; NaN where it is undefined. */
double cell_number(const Cell *cell, const Stat *stat);

typedef struct EntryWriter {
    const Context *context;
    const Plan *plan;
    const Summary *summary;
    double expansion; /* multiplies counts and sums: the rows that each row stands for */
    /* Adds more fields to each entry; or NULL. */
    void (*annotate)(const void *argument, const Cell *cell, Value *entry);
    const void *argument;
} EntryWriter;

/* Adds the list "stats". */
bool entries_write(const EntryWriter *writer, Value *result, Error *error);
