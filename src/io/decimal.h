/* Short decimals, many at a time and exactly: the digits make an integer that a double holds, and
 * one division by a power of ten rounds it correctly (Clinger 1990). */
#pragma once

#include "base/simd.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { SHORT_WIDTH = 8, DECIMAL_WIDTH = 16, DECIMAL_GROUP = 8 };

/* The most cells at a time, which stay in the first-level cache. */
enum { DECIMAL_BATCH = 256 };

/* A cell's bytes, aligned to the right after zeros. */
typedef unsigned char Decimal __attribute__((vector_size(DECIMAL_WIDTH)));

/* The DECIMAL_WIDTH bytes before `end` must be readable. A longer cell is staged as empty. */
ALWAYS_INLINE Decimal decimal_stage(const char *end, size_t length) {
    static const unsigned char keep[2 * DECIMAL_WIDTH] = {[DECIMAL_WIDTH] = 255,
                                                          255,
                                                          255,
                                                          255,
                                                          255,
                                                          255,
                                                          255,
                                                          255,
                                                          255,
                                                          255,
                                                          255,
                                                          255,
                                                          255,
                                                          255,
                                                          255,
                                                          255};
    Decimal bytes, mask;
    memcpy(&bytes, end - DECIMAL_WIDTH, sizeof bytes);
    memcpy(&mask, keep + (length > DECIMAL_WIDTH ? 0 : length), sizeof mask);
    return (bytes | (Decimal)(bytes == 0)) & mask; /* a NUL in the cell must not pass for filling */
}

/* Gives NaN for any cell but -?digits[.digits], and false if there was one. Both arrays must have
 * room for `count` rounded up to a DECIMAL_GROUP. */
bool decimals_parse(SimdLevel simd, Decimal *cells, size_t count, char mark, double *numbers);

/* The same for cells longer than DECIMAL_WIDTH, each staged as its last bytes and those before. It
 * also gives NaN for more than 19 digits, and for a few cells that it cannot be sure to round. */
void decimals_parse_long(SimdLevel simd, Decimal *fronts, Decimal *backs, size_t count, char mark,
                         double *numbers);

/* Cells as the SHORT_WIDTH bytes that they end with, and the offsets before and after each. */
typedef struct ShortDecimals {
    _Alignas(64) char texts[DECIMAL_BATCH][SHORT_WIDTH];
    uint32_t edges[DECIMAL_BATCH][2];
} ShortDecimals;

/* As decimals_parse, at half the cost, for cells up to SHORT_WIDTH. */
bool decimals_parse_short(SimdLevel simd, ShortDecimals *cells, size_t count, char mark,
                          double *numbers);
