#include "io/inflate.h"

#include "base/memory.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

struct Inflater {
    struct inflate_state gzip;
    struct isal_gzip_header header;
    bool past_header;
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
    Inflater *inflater = NEW(Inflater, 1);
    if (!inflater || compression == COMPRESSION_GZIP) return inflater;
    inflater->zstd = ZSTD_createDStream();
    if (inflater->zstd) return inflater;
    free(inflater);
    return NULL;
}

void inflater_free(Inflater *inflater) {
    if (!inflater) return;
    ZSTD_freeDStream(inflater->zstd);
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

static void begin_member(Inflater *inflater) {
    isal_inflate_init(&inflater->gzip);
    isal_gzip_header_init(&inflater->header);
    inflater->gzip.crc_flag = ISAL_GZIP_NO_HDR_VER;
    inflater->within_member = true;
    inflater->past_header = false;
}

/* The header is read apart, since isal_inflate forgets its flags when it comes in pieces. */
static int inflate_member(Inflater *inflater) {
    if (!inflater->past_header) {
        int result = isal_read_gzip_header(&inflater->gzip, &inflater->header);
        if (result != ISAL_DECOMP_OK) return result == ISAL_END_INPUT ? ISAL_DECOMP_OK : result;
        inflater->past_header = true;
    }
    return isal_inflate(&inflater->gzip);
}

static bool step_gzip(Inflater *inflater, ShoalText *input, char *bytes, size_t room,
                      size_t *length, Error *error) {
    struct inflate_state *stream = &inflater->gzip;
    if (!inflater->within_member && input->bytes[0] == 0) { /* padding, which gzip allows */
        *input = (ShoalText){input->bytes + 1, input->length - 1};
        return true;
    }
    if (!inflater->within_member) begin_member(inflater);
    stream->next_in = (uint8_t *)input->bytes;
    stream->avail_in = (uint32_t)input->length;
    stream->next_out = (uint8_t *)bytes;
    stream->avail_out = (uint32_t)room;
    int result = inflate_member(inflater);
    if (result != ISAL_DECOMP_OK)
        return FAIL(error, SHOAL_BAD_DATA, "the gzip data is damaged: %s",
                    result == ISAL_INCORRECT_CHECKSUM ? "its checksum does not match"
                                                      : "it cannot be decoded");
    *input = (ShoalText){(const char *)stream->next_in, stream->avail_in};
    *length = room - stream->avail_out;
    inflater->within_member = stream->block_state != ISAL_BLOCK_FINISH;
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
