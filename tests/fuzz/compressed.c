/* gzip and zstd, which must give the same bytes however the input is cut. */
#include "base/buffer.h"
#include "base/memory.h"
#include "io/inflate.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_OUTPUT = 1 << 20, ROOM = 4096 };

static bool inflate_all(ShoalText bytes, Compression compression, size_t step, Buffer *out) {
    Inflater *inflater = inflater_new(compression);
    Error error;
    bool sound = true;
    for (size_t at = 0; sound && at < bytes.length; at += step) {
        ShoalText piece = {bytes.bytes + at, MIN(step, bytes.length - at)};
        for (size_t length = 1; sound && length;) {
            sound = out->length < MOST_OUTPUT &&
                    inflater_run(inflater, &piece, buffer_room(out, ROOM), ROOM, &length, &error);
            if (sound) buffer_advance(out, length);
        }
    }
    sound = sound && inflater_finish(inflater, &error);
    inflater_free(inflater);
    return sound;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2) return 0;
    ShoalText bytes = {(const char *)data + 1, size - 1};
    Compression compression = compression_of(bytes);
    if (compression != COMPRESSION_GZIP && compression != COMPRESSION_ZSTD) return 0;
    Buffer whole = {0}, pieces = {0};
    if (inflate_all(bytes, compression, size, &whole) &&
        inflate_all(bytes, compression, 1 + (size_t)data[0], &pieces) &&
        (whole.length != pieces.length || memcmp(whole.data, pieces.data, whole.length) != 0))
        abort();
    buffer_free(&whole);
    buffer_free(&pieces);
    return 0;
}
