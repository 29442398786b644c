#include "net/pieces.h"

#include "base/random.h"
#include "net/net.pb-c.h"

#include <stdlib.h>
#include <string.h>

enum { MAGIC = 0x314c4853, ASSEMBLY_LIMIT = 4096, PIECE_LIMIT = 1 << 15 };

typedef struct Extent {
    size_t index, start, length;
} Extent;

/* The message holds the pieces in the order of their arrival. */
typedef struct Assembly {
    uint64_t transfer, checksum;
    size_t count;
    Message *message;
    Extent *extents;
    size_t extent_capacity;
} Assembly;

void message_free(Message *message) {
    if (!message) return;
    buffer_free(&message->bytes);
    free(message->tags);
    free(message);
}

size_t pieces_count(size_t length, size_t piece_size) {
    return MAX((length + piece_size - 1) / piece_size, 1);
}

uint64_t pieces_checksum(ShoalText letter) {
    return hash_bytes(letter.bytes, letter.length, MAGIC);
}

bool pieces_cut(ShoalText letter, uint64_t transfer, uint64_t checksum, size_t piece_size,
                size_t index, Buffer *out, Error *error) {
    size_t count = pieces_count(letter.length, piece_size), start = index * piece_size;
    if (letter.length > LETTER_LIMIT || count > PIECE_LIMIT)
        return FAIL(error, SHOAL_BAD_DATA, "a report of %zu bytes is over the limit of %zu",
                    letter.length, MIN((size_t)LETTER_LIMIT, PIECE_LIMIT * piece_size));
    Net__Piece piece = NET__PIECE__INIT;
    piece.magic = MAGIC;
    piece.transfer = transfer;
    piece.checksum = checksum;
    piece.index = (uint32_t)index;
    piece.count = (uint32_t)count;
    piece.content =
        wire_bytes((ShoalText){letter.bytes + start, MIN(piece_size, letter.length - start)});
    return wire_pack(&piece, out, error);
}

static const Net__Piece *open_piece(ShoalText bytes, Arena *arena) {
    Error ignored;
    if (bytes.length > 2 * (size_t)PIECE_USUAL) return NULL;
    const Net__Piece *piece = wire_unpack(&net__piece__descriptor, bytes, arena, &ignored);
    bool valid = piece && piece->magic == MAGIC && piece->index < piece->count;
    return valid && piece->count <= PIECE_LIMIT ? piece : NULL;
}

bool pieces_is_part(ShoalText bytes) {
    Arena arena = {0};
    const Net__Piece *piece = open_piece(bytes, &arena);
    bool part = piece && piece->count > 1;
    arena_free(&arena);
    return part;
}

static bool extend(Assembly *assembly, size_t index, ShoalText content, uint64_t tag) {
    if (!assembly->message) assembly->message = NEW(Message, 1);
    Message *message = assembly->message;
    if (!message || !RESERVE(message->tags, message->tag_capacity, message->tag_count + 1) ||
        !RESERVE(assembly->extents, assembly->extent_capacity, message->tag_count + 1))
        return false;
    assembly->extents[message->tag_count] = (Extent){index, message->bytes.length, content.length};
    message->tags[message->tag_count++] = tag;
    buffer_append(&message->bytes, content.bytes, content.length);
    return !message->bytes.failed;
}

static int compare_extents(const void *first, const void *second) {
    const Extent *a = first, *b = second;
    return (a->index > b->index) - (a->index < b->index);
}

/* Orders the pieces and leaves out repeats. False while one is missing. */
static bool join(Assembly *assembly) {
    Message *message = assembly->message;
    if (message->tag_count < assembly->count) return false;
    if (assembly->count == 1) return true;
    qsort(assembly->extents, message->tag_count, sizeof(Extent), compare_extents);
    Buffer joined = {0};
    size_t next = 0;
    for (const Extent *extent = assembly->extents; extent < assembly->extents + message->tag_count;
         extent++) {
        if (extent->index != next) continue;
        buffer_append(&joined, buffer_view(&message->bytes).bytes + extent->start, extent->length);
        next++;
    }
    buffer_free(next == assembly->count ? &message->bytes : &joined);
    if (next == assembly->count) message->bytes = joined;
    return next == assembly->count;
}

static Assembly take_out(Assembler *assembler, size_t at) {
    Assembly taken = assembler->assemblies[at];
    memmove(&assembler->assemblies[at], &assembler->assemblies[at + 1],
            (--assembler->count - at) * sizeof taken);
    assembler->bytes -= taken.message->bytes.length;
    return taken;
}

static Assembly assembly_for(Assembler *assembler, const Net__Piece *piece) {
    if (!piece) return (Assembly){.count = 1};
    for (size_t at = assembler->count; piece->count > 1 && at--;) {
        const Assembly *known = &assembler->assemblies[at];
        if (known->transfer == piece->transfer && known->checksum == piece->checksum &&
            known->count == piece->count)
            return take_out(assembler, at);
    }
    return (Assembly){piece->transfer, piece->checksum, .count = piece->count};
}

bool assembler_add(Assembler *assembler, ShoalText bytes, uint64_t tag, double now,
                   Message **message) {
    *message = NULL;
    if (!RESERVE(assembler->assemblies, assembler->capacity, assembler->count + 1)) return false;
    Arena arena = {0};
    const Net__Piece *piece = open_piece(bytes, &arena);
    Assembly assembly = assembly_for(assembler, piece);
    bool done =
        !arena.failed && extend(&assembly, piece ? piece->index : 0,
                                piece ? wire_text(piece->content) : (ShoalText){"", 0}, tag);
    bool whole = done && join(&assembly);
    done = done && !assembly.message->bytes.failed;
    if (done) {
        assembly.message->arrived = now;
        assembly.message->sound =
            whole && piece &&
            pieces_checksum(buffer_view(&assembly.message->bytes)) == assembly.checksum;
    }
    arena_free(&arena);
    if (done && !whole) {
        assembler->assemblies[assembler->count++] = assembly;
        assembler->bytes += assembly.message->bytes.length;
        return true;
    }
    free(assembly.extents);
    if (done) *message = assembly.message;
    else message_free(assembly.message);
    return done;
}

Message *assembler_expire(Assembler *assembler, double before) {
    if (!assembler->count) return NULL;
    bool crowded = assembler->count > ASSEMBLY_LIMIT || assembler->bytes > LETTER_LIMIT;
    if (!crowded && assembler->assemblies->message->arrived >= before) return NULL;
    Assembly oldest = take_out(assembler, 0);
    free(oldest.extents);
    buffer_free(&oldest.message->bytes);
    return oldest.message;
}

void assembler_free(Assembler *assembler) {
    for (size_t i = 0; i < assembler->count; i++) {
        message_free(assembler->assemblies[i].message);
        free(assembler->assemblies[i].extents);
    }
    free(assembler->assemblies);
    *assembler = (Assembler){0};
}
