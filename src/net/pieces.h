/* Letters cut into pieces that any broker takes, and put together again in any order. */
#pragma once

#include "base/wire.h"

enum { PIECE_USUAL = 256 << 10, PIECE_LEAST = 1 << 10, LETTER_LIMIT = 1 << 30 };

/* What came from the broker: a whole letter, or bytes that are none. */
typedef struct Message {
    struct Message *next;
    Buffer bytes;
    uint64_t *tags; /* of the deliveries that it came in */
    size_t tag_count, tag_capacity;
    uint64_t connection; /* the tags mean nothing on any other */
    double arrived;
    bool sound;
    bool backlog; /* it was waiting in the queue when this process first connected */
} Message;

void message_free(Message *message);

size_t pieces_count(size_t length, size_t piece_size);

/* Appends one piece. `checksum` is from pieces_checksum. */
bool pieces_cut(ShoalText letter, uint64_t transfer, uint64_t checksum, size_t piece_size,
                size_t index, Buffer *out, Error *error);
uint64_t pieces_checksum(ShoalText letter);

/* Whether these bytes are one piece of several. */
bool pieces_is_part(ShoalText bytes);

/* Start from {0}. */
typedef struct Assembler {
    struct Assembly *assemblies; /* the one that has waited longest comes first */
    size_t count, capacity, bytes;
} Assembler;

/* Takes one delivery. `message` is what it completes, or NULL. False when memory runs out. */
bool assembler_add(Assembler *assembler, ShoalText bytes, uint64_t tag, double now,
                   Message **message);

/* Gives up a letter that has had no piece since `before`, or any while too much is held. The
 * message has only tags; NULL if there is none. */
Message *assembler_expire(Assembler *assembler, double before);
void assembler_free(Assembler *assembler);
