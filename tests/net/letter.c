#include "net/letter.h"

#include "base/text.h"

#include <criterion/criterion.h>

static bool comes_back(const Net__Letter *letter, size_t most_bytes) {
    Message message = {.sound = true};
    Arena arena = {0};
    Error error;
    cr_assert(letter_pack(letter, &message.bytes, &error));
    cr_assert_leq(message.bytes.length, most_bytes);
    const Net__Letter *opened = letter_open(&message, &arena, &error);
    bool same = opened && text_equal(wire_text(opened->body), wire_text(letter->body));
    cr_assert(opened || error.status == SHOAL_BAD_STATE);
    arena_free(&arena);
    buffer_free(&message.bytes);
    return same;
}

Test(letter, a_body_is_compressed_and_its_size_is_not_trusted) {
    static uint8_t body[100000] = {1, 2, 3};
    Net__Letter letter = NET__LETTER__INIT;
    letter.body = (ProtobufCBinaryData){sizeof body, body};
    cr_assert(comes_back(&letter, 100));
    letter.body.len = 3;
    cr_assert(comes_back(&letter, 5));
    letter.inflated_size = 10;
    cr_assert_not(comes_back(&letter, 100));
    letter.inflated_size = UINT64_MAX;
    cr_assert_not(comes_back(&letter, 100));
}
