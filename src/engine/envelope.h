/* The frame around all that is stored or sent: a magic word, a format version, a kind, the payload,
 * and an XXH3 checksum of those. */
#pragma once

#include "base/wire.h"

typedef enum EnvelopeKind {
    ENVELOPE_CHECKPOINT = 1,
    ENVELOPE_MODEL,
    ENVELOPE_REPORT,
    ENVELOPE_FEEDBACK,
} EnvelopeKind;

enum { FORMAT_VERSION = 1 };

/* Appends a message in its envelope. */
bool envelope_seal(EnvelopeKind kind, const void *message, Buffer *out, Error *error);
bool envelope_open(ShoalText bytes, EnvelopeKind *kind, ShoalText *payload, Error *error);

/* Whether these first bytes of a file begin an envelope. */
bool envelope_begins(ShoalText bytes);
const char *envelope_kind_name(EnvelopeKind kind);
