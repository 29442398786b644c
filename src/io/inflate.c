#include "io/inflate.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

struct Inflater {
    z_stream gzip;
    ZSTD_DStream *zstd; /* NULL for gzip */
    bool within_member;
};

Compression compression_of(ShoalText first_bytes) {
    static const struct {
        const char *magic;
        Compression compression;
    } kinds[] = {{"\x1f\x8b", COMPRESSION_GZIP},
                 {"\x28\xb5\x2f\xfd", COMPRESSION_ZSTD},
                 {"\x50\x2a\x4d\x18", COMPRESSION_ZSTD}}; /* a skippable frame, as from pzstd */
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        size_t length = strlen(kinds[i].magic);
        if (memcmp(first_bytes.bytes, kinds[i].magic, MIN(length, first_bytes.length)) == 0)
            return first_bytes.length < length ? COMPRESSION_UNTOLD : kinds[i].compression;
    }
    return COMPRESSION_NONE;
}

Inflater *inflater_new(Compression compression) {
    enum { GZIP_WRAPPER = 16 };
    Inflater *inflater = NEW(Inflater, 1);
    if (!inflater) return NULL;
    if (compression == COMPRESSION_ZSTD) inflater->zstd = ZSTD_createDStream();
    if (inflater->zstd || (compression == COMPRESSION_GZIP &&
                           inflateInit2(&inflater->gzip, MAX_WBITS + GZIP_WRAPPER) == Z_OK))
        return inflater;
    free(inflater);
    return NULL;
}

void inflater_free(Inflater *inflater) {
    if (!inflater) return;
    if (inflater->zstd) ZSTD_freeDStream(inflater->zstd);
    else inflateEnd(&inflater->gzip);
    free(inflater);
}

static bool step_zstd(Inflater *inflater, ShoalText *input, char *bytes, size_t room,
                      size_t *length, Error *error) {
    ZSTD_inBuffer in = {input->bytes, input->length, 0};
    ZSTD_outBuffer out = {bytes, room, 0};
    size_t result = ZSTD_decompressStream(inflater->zstd, &out, &in);
    if (ZSTD_isError(result))
        return FAIL(error, SHOAL_BAD_DATA, "the zstd data cannot be read: %s",
                    ZSTD_getErrorName(result));
    inflater->within_member = result != 0;
    *input = (ShoalText){input->bytes + in.pos, input->length - in.pos};
    *length = out.pos;
    return true;
}

static bool step_gzip(Inflater *inflater, ShoalText *input, char *bytes, size_t room,
                      size_t *length, Error *error) {
    z_stream *stream = &inflater->gzip;
    if (!inflater->within_member && input->bytes[0] == 0) { /* padding, which gzip allows */
        *input = (ShoalText){input->bytes + 1, input->length - 1};
        return true;
    }
    stream->next_in = (const Bytef *)input->bytes;
    stream->avail_in = (uInt)input->length;
    stream->next_out = (Bytef *)bytes;
    stream->avail_out = (uInt)room;
    int result = inflate(stream, Z_NO_FLUSH);
    if (result == Z_MEM_ERROR) return FAIL_MEMORY(error);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
        return FAIL(error, SHOAL_BAD_DATA, "the gzip data is damaged: %s",
                    stream->msg ? stream->msg : zError(result));
    *input = (ShoalText){(const char *)stream->next_in, stream->avail_in};
    *length = room - stream->avail_out;
    inflater->within_member = result != Z_STREAM_END;
    if (result == Z_STREAM_END) inflateReset(stream);
    return true;
}

bool inflater_run(Inflater *inflater, ShoalText *input, char *out, size_t room, size_t *length,
                  Error *error) {
    *length = 0;
    if (!input->length && !inflater->within_member) return true;
    do {
        if (!(inflater->zstd ? step_zstd : step_gzip)(inflater, input, out, room, length, error))
            return false;
    } while (*length == 0 && input->length);
    return true;
}

bool inflater_finish(const Inflater *inflater, Error *error) {
    return !inflater->within_member || FAIL(error, SHOAL_BAD_DATA, "the %s data is cut short",
                                            inflater->zstd ? "zstd" : "gzip");
}
