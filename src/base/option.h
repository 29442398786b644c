/* One table row per option stands behind its parsing, checks, help, manual and completions. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* The commands that an option belongs to. */
typedef enum Scope {
    FOR_CLUSTER = 1 << 0,
    FOR_PARTITION = 1 << 1,
    FOR_STATS = 1 << 2,
    FOR_SAMPLE = 1 << 3,
    FOR_ASSIGN = 1 << 4,
    FOR_GENERATE = 1 << 5,
    FOR_DEMO = 1 << 6,
    FOR_INSPECT = 1 << 7,
    FOR_SITE = 1 << 8,
    FOR_COORDINATOR = 1 << 9,
    FOR_MERGE = 1 << 10,
    FOR_HELP = 1 << 11,
    FOR_WATCH = 1 << 12,
    FOR_CLUSTERERS = FOR_CLUSTER | FOR_PARTITION,
    FOR_JOBS = FOR_CLUSTERERS | FOR_STATS | FOR_SAMPLE,
    FOR_READERS = FOR_JOBS | FOR_ASSIGN | FOR_INSPECT,
} Scope;

/* A number of rows or a duration; both are 0 when the option is not given. */
typedef struct Span {
    uint64_t rows;
    double seconds;
} Span;

typedef enum OptionKind {
    OPTION_FLAG,   /* bool */
    OPTION_COUNT,  /* uint64_t, from `least` to `most` */
    OPTION_NUMBER, /* double, from `least` to `most`; "5%" is 0.05 */
    OPTION_CHOICE, /* int: the place of the word in `argument`, which reads "one|two" */
    OPTION_TEXT,   /* const char *, not copied */
    OPTION_SPAN,   /* Span: 5000, or 250ms, 30s, 5m, 1h, 7d, 2w */
} OptionKind;

/* The fields are in the order that a table reads best. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding) */
typedef struct Option {
    const char *name; /* NULL ends a table */
    const char *argument;
    OptionKind kind;
    size_t offset; /* of its field in the table's struct */
    unsigned scope;
    const char *help;
    const char *preset; /* the default, as a user would type it; NULL leaves the field zero */
    double least, most;
} Option;

const Option *option_find(const Option *table, ShoalText name);

/* `text` is NULL for an option given without a value. */
bool option_set(const Option *option, void *fields, const char *text, Error *error);
void options_preset(const Option *table, void *fields);

/* Appends the value as option_set would take it; false if the field is unset. */
bool option_write(const Option *option, const void *fields, Buffer *out);

/* "-" or "--". */
const char *option_dashes(const Option *option);
