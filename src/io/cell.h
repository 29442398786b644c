/* What one cell's text means: a missing value, a number or a text. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"

/* From here on, one double stands for several whole numbers. */
#define LONG_INTEGER 0x1p53

typedef struct Dialect {
    char separator; /* 0 where cells are not CSV; a space stands for any run of spaces */
    char decimal_mark;
    bool mark_known; /* given or seen, so that the other mark can only group thousands */
} Dialect;

typedef struct Missing {
    ShoalText *words;
    double *numbers;
    size_t word_count, number_count;
    bool starts[256]; /* whether some word starts with this byte */
} Missing;

/* `extra` is the value of --missing, or NULL. The arena's `failed` tells of failure. */
void missing_init(Missing *missing, const char *extra, Arena *arena);
bool missing_word(const Missing *missing, ShoalText cell);

static inline bool missing_number(const Missing *missing, double number) {
    for (size_t i = 0; i < missing->number_count; i++)
        if (number == missing->numbers[i]) return true;
    return false;
}

typedef enum Fault {
    FAULT_NONE,
    FAULT_NOT_NUMBER,
    FAULT_TOO_LARGE,
    FAULT_TOO_LONG,
    FAULT_AMBIGUOUS,
    FAULT_NOT_UTF8,
    FAULT_NOT_TIME,
    FAULT_NOT_WEIGHT,
} Fault;

static inline bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static inline bool is_padding(char byte) {
    return byte == ' ' || byte == '\t' || byte == '\r';
}

ShoalText cell_trim(ShoalText cell);

/* Without its padding and outer quotes. Quotes within it stay doubled. */
ShoalText cell_bare(ShoalText cell, const Dialect *dialect);

/* Whether the whole of a bare cell is a number with this decimal mark, perhaps grouped in
 * thousands. */
bool cell_spells_number(ShoalText cell, char mark, double *number);

/* Whether a bare cell that was read as `number` is a whole number from LONG_INTEGER on. */
bool cell_is_long_integer(ShoalText cell, double number);

/* Whether it is one whose last digits `number` has lost. */
bool cell_lost_digits(ShoalText cell, double number);

/* Reads a bare cell. A missing value gives NaN. */
Fault cell_read_number(ShoalText cell, const Dialect *dialect, const Missing *missing,
                       double *number);

/* Unquotes, trims and normalises a cell, copying it to the arena only if need be. */
Fault cell_text(ShoalText cell, const Dialect *dialect, Arena *arena, ShoalText *text);

/* Appends a cell for a message: in quotes, cut short, and with controls made visible. */
void cell_show(ShoalText cell, Buffer *out);

/* Fails with a message built that way, and frees it. */
bool fail_with(Buffer *message, ShoalStatus status, Error *error);
