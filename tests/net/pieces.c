#include "net/pieces.h"

#include "base/random.h"
#include "base/text.h"

#include <criterion/criterion.h>

enum { LENGTH = 10000, SIZE = 1024, COUNT = 10 };

typedef struct Cut {
    char letter[LENGTH];
    Buffer pieces[COUNT];
} Cut;

static void cut(Cut *made, uint64_t seed) {
    Random random = {seed};
    Error error;
    *made = (Cut){0};
    for (size_t i = 0; i < LENGTH; i++) made->letter[i] = (char)random_bits(&random);
    ShoalText letter = {made->letter, LENGTH};
    cr_assert_eq(pieces_count(LENGTH, SIZE), COUNT);
    for (size_t i = 0; i < COUNT; i++)
        cr_assert(
            pieces_cut(letter, seed, pieces_checksum(letter), SIZE, i, &made->pieces[i], &error));
}

static void release(Cut *made) {
    for (size_t i = 0; i < COUNT; i++) buffer_free(&made->pieces[i]);
}

static Message *add(Assembler *assembler, const Buffer *piece, double now) {
    Message *message;
    cr_assert(assembler_add(assembler, buffer_view(piece), 1, now, &message));
    return message;
}

Test(pieces, join_in_any_order_among_other_letters_and_repeats) {
    Cut cuts[2];
    Assembler assembler = {0};
    for (size_t letter = 0; letter < 2; letter++) cut(&cuts[letter], letter + 1);
    for (size_t step = 0; step < COUNT - 1; step++)
        for (size_t turn = 0; turn < 4; turn++)
            cr_assert_null(add(&assembler, &cuts[turn % 2].pieces[step * 7 % COUNT], 0));
    for (size_t letter = 0; letter < 2; letter++) {
        Message *message = add(&assembler, &cuts[letter].pieces[(COUNT - 1) * 7 % COUNT], 0);
        cr_assert(message && message->sound);
        cr_assert_eq(message->tag_count, 2 * COUNT - 1);
        cr_assert(
            text_equal(buffer_view(&message->bytes), (ShoalText){cuts[letter].letter, LENGTH}));
        message_free(message);
        release(&cuts[letter]);
    }
    cr_assert(assembler.count == 0 && assembler.bytes == 0);
    assembler_free(&assembler);
}

Test(pieces, no_damaged_byte_gives_another_letter) {
    ShoalText letter = text_of("a short letter");
    Buffer piece = {0};
    Error error;
    Assembler assembler = {0};
    cr_assert(pieces_cut(letter, 7, pieces_checksum(letter), SIZE, 0, &piece, &error));
    size_t refused = 0;
    for (size_t bit = 0; bit < piece.length * 8; bit++) {
        ((unsigned char *)piece.data)[bit / 8] ^= 1U << bit % 8;
        Message *message = add(&assembler, &piece, 0);
        ((unsigned char *)piece.data)[bit / 8] ^= 1U << bit % 8;
        if (message && message->sound) cr_assert(text_equal(buffer_view(&message->bytes), letter));
        refused += message && !message->sound;
        message_free(message);
    }
    cr_assert_geq(refused, letter.length * 8);
    assembler_free(&assembler);
    buffer_free(&piece);
}

Test(pieces, an_unfinished_letter_expires_by_its_latest_piece) {
    Cut made;
    Assembler assembler = {0};
    cut(&made, 1);
    cr_assert_null(add(&assembler, &made.pieces[0], 10));
    cr_assert_null(add(&assembler, &made.pieces[1], 30));
    cr_assert_null(assembler_expire(&assembler, 20));
    Message *message = assembler_expire(&assembler, 40);
    cr_assert(message && !message->sound && message->tag_count == 2);
    cr_assert_eq(assembler.bytes, 0);
    message_free(message);
    assembler_free(&assembler);
    release(&made);
}
