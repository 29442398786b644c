/* Doubles to text and back, whatever the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { NUMBER_TEXT_SIZE = 32 };

/* Writes the shortest text that reads back the same, without a NUL, and gives its length. */
size_t number_format(double number, char *text);

/* The same, rounded to so many significant digits. */
size_t number_format_rounded(double number, int digits, char *text);

/* Reads a number that starts the text and gives the bytes it took, or 0. It takes a leading plus,
 * "nan" and "inf", and gives infinity for a number too large to hold. */
size_t number_parse(const char *text, size_t length, char decimal_mark, double *number);

#ifdef __cplusplus
}
#endif
