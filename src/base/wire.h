/* Protobuf messages to bytes and back. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"

#include <protobuf-c/protobuf-c.h>

/* Appends a message. */
bool wire_pack(const void *message, Buffer *out, Error *error);

/* The message lives in the arena. NULL, with the error set, if it cannot be read. */
void *wire_unpack(const ProtobufCMessageDescriptor *type, ShoalText bytes, Arena *arena,
                  Error *error);

static inline ProtobufCBinaryData wire_bytes(ShoalText text) {
    return (ProtobufCBinaryData){text.length, (uint8_t *)text.bytes};
}

/* Never a missing text. */
static inline ShoalText wire_text(ProtobufCBinaryData bytes) {
    return (ShoalText){bytes.data ? (const char *)bytes.data : "", bytes.len};
}

static inline ShoalText buffer_view(const Buffer *buffer) {
    return (ShoalText){buffer->data ? buffer->data : "", buffer->length};
}
