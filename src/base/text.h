/* Users' text, which is UTF-8 and may hold anything. */
#pragma once

#include "base/buffer.h"
#include "shoal/shoal.h"

#include <string.h>

static inline ShoalText text_of(const char *string) {
    return (ShoalText){string, string ? strlen(string) : 0};
}

static inline bool text_equal(ShoalText a, ShoalText b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.bytes, b.bytes, a.length) == 0);
}

/* A line without its line end. Never a missing text. */
static inline ShoalText text_line(ShoalText line) {
    if (!line.bytes) line.bytes = "";
    while (line.length && strchr("\r\n", line.bytes[line.length - 1])) line.length--;
    return line;
}

/* Takes one character off the front of a text that is not empty. A stray byte gives -1. */
int32_t text_next(ShoalText *text, ShoalText *character);

/* Whether a terminal would act on this character instead of showing it. */
bool text_is_control(int32_t code);

/* Appends the text with controls and stray bytes as visible escapes; gives its width in cells. */
size_t text_write_visible(ShoalText text, Buffer *out);

/* Takes the next item off a comma-separated list, without the spaces around it. */
bool text_next_item(const char **list, ShoalText *item);
