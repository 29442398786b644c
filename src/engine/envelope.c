#include "engine/envelope.h"

#include "base/random.h"

#include <endian.h>
#include <string.h>

static const char MAGIC[] = "\x89SHOAL";
enum { MAGIC_SIZE = sizeof MAGIC - 1, HEAD_SIZE = MAGIC_SIZE + 2, CHECKSUM_SIZE = 8 };

bool envelope_seal(EnvelopeKind kind, const void *message, Buffer *out, Error *error) {
    size_t start = out->length;
    buffer_text(out, MAGIC);
    buffer_char(out, FORMAT_VERSION);
    buffer_char(out, (char)kind);
    if (!wire_pack(message, out, error)) return false;
    uint64_t checksum = htole64(hash_bytes(out->data + start, out->length - start, 0));
    buffer_append(out, &checksum, CHECKSUM_SIZE);
    return !out->failed || FAIL_MEMORY(error);
}

bool envelope_begins(ShoalText bytes) {
    return bytes.length >= MAGIC_SIZE && memcmp(bytes.bytes, MAGIC, MAGIC_SIZE) == 0;
}

bool envelope_open(ShoalText bytes, EnvelopeKind *kind, ShoalText *payload, Error *error) {
    if (!envelope_begins(bytes))
        return FAIL(error, SHOAL_BAD_STATE, "not a Shoal model, checkpoint or message");
    if (bytes.length < HEAD_SIZE + CHECKSUM_SIZE)
        return FAIL(error, SHOAL_BAD_STATE, "truncated: it ends inside its header");
    size_t covered = bytes.length - CHECKSUM_SIZE;
    uint64_t checksum;
    memcpy(&checksum, bytes.bytes + covered, CHECKSUM_SIZE);
    if (le64toh(checksum) != hash_bytes(bytes.bytes, covered, 0))
        return FAIL(error, SHOAL_BAD_STATE, "damaged or truncated: its checksum does not match");
    uint8_t version = (uint8_t)bytes.bytes[MAGIC_SIZE];
    if (version > FORMAT_VERSION)
        return FAIL(error, SHOAL_BAD_STATE, "written by a newer Shoal, in format %d", version);
    *kind = (uint8_t)bytes.bytes[MAGIC_SIZE + 1];
    if (*kind < ENVELOPE_CHECKPOINT || *kind > ENVELOPE_FEEDBACK)
        return FAIL_DAMAGED(error, "its kind");
    *payload = (ShoalText){bytes.bytes + HEAD_SIZE, covered - HEAD_SIZE};
    return true;
}

const char *envelope_kind_name(EnvelopeKind kind) {
    static const char *const names[] = {"checkpoint", "model", "report", "feedback"};
    return names[kind - ENVELOPE_CHECKPOINT];
}
