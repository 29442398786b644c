/* What the first bytes of a file tell: its format, dialect and columns. */
#pragma once

#include "io/cell.h"
#include "io/reader.h"

enum { LINE_LIMIT = 16 << 20, COLUMN_LIMIT = 100000 };

/* Bytes that may be read, but mean nothing, on each side of any text that is parsed. */
enum { MARGIN = 128 };

typedef enum Format { FORMAT_NONE, FORMAT_CSV, FORMAT_JSONL, FORMAT_NPY } Format;
typedef enum FieldType { FIELD_EMPTY, FIELD_NUMBER, FIELD_TEXT } FieldType;

/* A column of the file, with what its first cells were. */
typedef struct Field {
    const char *name;
    bool nameless;
    bool nests; /* a key that has held an object or an array */
    size_t numbers, texts;
    size_t dates;  /* of the numbers, those that could be dates, as 20240131 could */
    bool too_long; /* a whole number among them is past those that a double tells apart */
    ShoalText first_text;
    bool texts_differ;
    size_t figures;     /* of the texts, the numbers with a unit or a currency sign */
    ShoalText doubtful; /* a cell such as 1.234, where nothing tells what its point means */
} Field;

typedef struct NpyArray {
    char kind; /* f, i, u or b */
    size_t item_size, row_size;
    bool swapped, by_column;
    uint64_t rows;
} NpyArray;

typedef struct Layout {
    Arena arena;
    Format format;
    Dialect dialect;
    NpyArray array;
    Field *fields;
    size_t field_count;
    const char *header; /* as written; empty for CSV that has none, and NULL for JSON Lines */
    bool named;         /* the names are the file's own */
    size_t data_start;  /* the offset of the first row */
    uint64_t lines_above, title_lines;
    size_t rows_seen;
    bool totals_are_data; /* "Total" starts a row that is not the last, so it is a name like any */
    bool unfinished;      /* the head ended before anything could be told */
} Layout;

/* The first bytes of a file, with a MARGIN after them. */
typedef struct Head {
    ShoalText text;
    bool whole; /* nothing follows */
    const ReadOptions *options;
    const Missing *missing;
    const Layout *leader; /* of the job's first file, or NULL for that file itself */
} Head;

/* Fills in a zeroed layout, whose format stays FORMAT_NONE for an empty file. */
bool layout_detect(const Head *head, Layout *layout, Error *error);
/* Frees the layout itself too. */
void layout_free(Layout *layout);
FieldType field_type(const Field *field);

/* For each format's own detection. */
bool csv_detect(const Head *head, Layout *layout, Error *error);
bool jsonl_detect(const Head *head, Layout *layout, Error *error);
bool npy_detect(const Head *head, Layout *layout, Error *error);
void field_observe(Field *field, ShoalText bare_cell, const Head *head, Layout *layout);

/* Names the nameless fields x0, x1 and so on by their places, and numbers the repeated names. */
bool layout_settle_names(Layout *layout, Error *error);

/* What --separator and --decimal say; the rest is left for detection. */
bool dialect_from_options(const ReadOptions *options, Dialect *dialect, Error *error);
bool separator_is_possible(char separator);
