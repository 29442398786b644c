#include "base/text.h"

#include <utf8proc.h>

int32_t text_next(ShoalText *text, ShoalText *character) {
    int32_t code = (uint8_t)text->bytes[0];
    utf8proc_ssize_t taken = 1;
    if (code >= 0x80)
        taken = utf8proc_iterate((const uint8_t *)text->bytes, (ssize_t)text->length, &code);
    *character = (ShoalText){text->bytes, taken > 0 ? (size_t)taken : 1};
    text->bytes += character->length;
    text->length -= character->length;
    return taken > 0 ? code : -1;
}

bool text_is_control(int32_t code) {
    bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || reorders;
}

size_t text_write_visible(ShoalText text, Buffer *out) {
    size_t width = 0;
    while (width < text.length && text.bytes[width] >= ' ' && text.bytes[width] <= '~') width++;
    buffer_append(out, text.bytes, width);
    if (width) text = (ShoalText){text.bytes + width, text.length - width};
    while (text.length) {
        ShoalText character;
        int32_t code = text_next(&text, &character);
        if (!text_is_control(code)) {
            buffer_append(out, character.bytes, character.length);
            width += (size_t)utf8proc_charwidth(code);
            continue;
        }
        for (size_t i = 0; i < character.length; i++)
            buffer_printf(out, "\\x%02x", (uint8_t)character.bytes[i]);
        width += 4 * character.length;
    }
    return width;
}

bool text_next_item(const char **list, ShoalText *item) {
    if (!*list) return false;
    const char *start = *list + strspn(*list, " ");
    size_t length = strcspn(start, ",");
    *list = start[length] ? start + length + 1 : NULL;
    while (length && start[length - 1] == ' ') length--;
    *item = (ShoalText){start, length};
    return true;
}
