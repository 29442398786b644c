#include "base/buffer.h"

#include "base/memory.h"
#include "base/number.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *buffer_room(Buffer *buffer, size_t extra) {
    size_t needed;
    if (buffer->failed || __builtin_add_overflow(buffer->length + 1, extra, &needed) ||
        (needed > buffer->capacity && !RESERVE(buffer->data, buffer->capacity, needed))) {
        buffer->failed = true;
        return NULL;
    }
    return buffer->data + buffer->length;
}

void buffer_advance(Buffer *buffer, size_t used) {
    buffer->length += used;
    buffer->data[buffer->length] = '\0';
}

void buffer_append(Buffer *buffer, const void *bytes, size_t length) {
    char *room = buffer_room(buffer, length);
    if (!room) return;
    if (length) memcpy(room, bytes, length);
    buffer_advance(buffer, length);
}

void buffer_text(Buffer *buffer, const char *text) {
    buffer_append(buffer, text, strlen(text));
}

void buffer_char(Buffer *buffer, char character) {
    buffer_append(buffer, &character, 1);
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        buffer->failed = true;
        return;
    }
    buffer_append(buffer, text, (size_t)length);
    free(text);
}

void buffer_number(Buffer *buffer, double number) {
    char *room = buffer_room(buffer, NUMBER_TEXT_SIZE);
    if (room) buffer_advance(buffer, number_format(number, room));
}

void buffer_clear(Buffer *buffer) {
    buffer->length = 0;
    if (buffer->data) buffer->data[0] = '\0';
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}
