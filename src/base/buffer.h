/* Growing bytes. Start from {0}. `failed` is sticky: check it once, after the last append. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Buffer {
    char *data; /* a NUL follows the content, once anything has been appended */
    size_t length, capacity;
    bool failed;
} Buffer;

/* Room for `extra` more bytes at the end, or NULL. Follow it with buffer_advance. */
char *buffer_room(Buffer *buffer, size_t extra);
void buffer_advance(Buffer *buffer, size_t used);

void buffer_append(Buffer *buffer, const void *bytes, size_t length);
void buffer_text(Buffer *buffer, const char *text);
void buffer_char(Buffer *buffer, char character);
void buffer_printf(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The shortest text that reads back as the same double. */
void buffer_number(Buffer *buffer, double number);

void buffer_clear(Buffer *buffer);
void buffer_free(Buffer *buffer);
