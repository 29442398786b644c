#include "net/letter.h"

#include "base/text.h"

#include <stdlib.h>
#include <zstd.h>

enum { NAME_LIMIT = 100, WORTH_COMPRESSING = 256 };

bool letter_pack(const Net__Letter *letter, Buffer *out, Error *error) {
    size_t size = letter->body.len;
    if (size < WORTH_COMPRESSING) return wire_pack(letter, out, error);
    if (size > LETTER_LIMIT)
        return FAIL(error, SHOAL_BAD_DATA, "a report of %zu bytes is over the limit of 1 GiB",
                    size);
    Net__Letter compressed = *letter;
    compressed.inflated_size = size;
    compressed.body.data = malloc(ZSTD_compressBound(size));
    if (!compressed.body.data) return FAIL_MEMORY(error);
    compressed.body.len =
        ZSTD_compress(compressed.body.data, ZSTD_compressBound(size), letter->body.data, size, 1);
    bool done =
        ZSTD_isError(compressed.body.len) ? FAIL_MEMORY(error) : wire_pack(&compressed, out, error);
    free(compressed.body.data);
    return done;
}

static bool inflate_body(Net__Letter *letter, Arena *arena, Error *error) {
    size_t size = letter->inflated_size;
    if (size > LETTER_LIMIT) return FAIL(error, SHOAL_BAD_STATE, "it is over the limit of 1 GiB");
    uint8_t *body = ARENA_NEW(arena, uint8_t, size);
    if (!body) return FAIL_MEMORY(error);
    if (ZSTD_decompress(body, size, letter->body.data, letter->body.len) != size)
        return FAIL_DAMAGED(error, "its body");
    letter->body = (ProtobufCBinaryData){size, body};
    letter->inflated_size = 0;
    return true;
}

const Net__Letter *letter_open(const Message *message, Arena *arena, Error *error) {
    if (!message->sound) {
        error_set(error, SHOAL_BAD_STATE, "it is damaged, or not from Shoal");
        return NULL;
    }
    Net__Letter *letter =
        wire_unpack(&net__letter__descriptor, buffer_view(&message->bytes), arena, error);
    return letter && (!letter->inflated_size || inflate_body(letter, arena, error)) ? letter : NULL;
}

bool name_is_valid(const char *name) {
    ShoalText rest = text_of(name), character;
    if (rest.length == 0 || rest.length > NAME_LIMIT) return false;
    while (rest.length) {
        int32_t code = text_next(&rest, &character);
        if (code < 0 || code == '/' || text_is_control(code)) return false;
    }
    return true;
}
