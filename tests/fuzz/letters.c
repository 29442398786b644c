/* What comes from the broker, and what a checkpoint keeps of it. The input is a row of deliveries,
 * each after a byte for its length. */
#include "cli/remote/roster.h"
#include "net/letter.h"
#include "net/parcels.h"

#include <math.h>
#include <stdlib.h>

/* As a letter whose checksum matched. */
static void open_letter(ShoalText bytes) {
    Message message = {.sound = true};
    buffer_append(&message.bytes, bytes.bytes, bytes.length);
    Arena arena = {0};
    Error error;
    const Net__Letter *letter = letter_open(&message, &arena, &error);
    if (letter) name_is_valid(letter->site);
    arena_free(&arena);
    buffer_free(&message.bytes);
}

/* Each delivery's tag must come back once, or the broker would hold it for ever. */
static void assemble(const uint8_t *data, size_t size) {
    Assembler assembler = {0};
    Message *message;
    size_t tags = 0;
    for (size_t at = 0; at < size; at += 1 + (size_t)data[at]) {
        ShoalText delivery = {(const char *)data + at + 1, MIN(data[at], size - at - 1)};
        if (!assembler_add(&assembler, delivery, ++tags, 0, &message)) abort();
        if (message) tags -= message->tag_count;
        message_free(message);
    }
    while ((message = assembler_expire(&assembler, INFINITY))) {
        tags -= message->tag_count;
        message_free(message);
    }
    if (tags) abort();
    assembler_free(&assembler);
}

static void restore(ShoalText saved) {
    Error error;
    Parcels parcels = {0};
    Buffer again = {0};
    size_t skip;
    if (parcels_restore(&parcels, saved, &error)) {
        parcels_arrive(&parcels, 1, 1, saved.length, &skip);
        parcels_save(&parcels, saved.length / 2, 0, &again, &error);
    }
    parcels_free(&parcels);
    buffer_free(&again);
    Roster roster = {0};
    roster_restore(&roster, saved, 0, &error);
    roster_free(&roster);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ShoalText bytes = {(const char *)data, size};
    open_letter(bytes);
    assemble(data, size);
    restore(bytes);
    return 0;
}
