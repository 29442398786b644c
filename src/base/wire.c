#include "base/wire.h"

bool wire_pack(const void *message, Buffer *out, Error *error) {
    char *room = buffer_room(out, protobuf_c_message_get_packed_size(message));
    if (!room) return FAIL_MEMORY(error);
    buffer_advance(out, protobuf_c_message_pack(message, (uint8_t *)room));
    return true;
}

static void *take(void *arena, size_t size) {
    return arena_take(arena, size, 1);
}

static void keep(void *arena, void *pointer) {
    (void)arena;
    (void)pointer;
}

void *wire_unpack(const ProtobufCMessageDescriptor *type, ShoalText bytes, Arena *arena,
                  Error *error) {
    ProtobufCAllocator allocator = {take, keep, arena};
    void *message =
        protobuf_c_message_unpack(type, &allocator, bytes.length, (const uint8_t *)bytes.bytes);
    if (!message) (void)(arena->failed ? FAIL_MEMORY(error) : FAIL_DAMAGED(error, "the state"));
    return message;
}
