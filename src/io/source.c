#include "io/source.h"

#include "base/clock.h"
#include "base/text.h"
#include "io/inflate.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STAGE_SIZE = 32 << 10, PIPE_SIZE = 1 << 20, FOLLOW_NAP_MS = 50, RECENT_SIZE = 64 };

/* Bytes on their way from one layer to the next. */
typedef struct Stage {
    char *bytes;
    size_t start, end;
    bool ended;
} Stage;

struct Source {
    SourceFacts facts;
    const char *path;
    struct stat status;
    bool standard, recognised, replaced, seekable;
    char recent[RECENT_SIZE]; /* of a followed file, to tell if it has been written over */
    size_t recent_length;

    Stage raw, encoded;
    Inflater *inflater;
    const char *encoding;
    iconv_t converter;
    size_t converted_start, converted_end;
    char converted[256]; /* so that a read may have less room than a character needs */
};

static bool open_file(Source *source, Error *error) {
    /* Without O_NONBLOCK, opening a named pipe waits for its writer. */
    int file =
        source->standard ? STDIN_FILENO : open(source->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    source->facts.file = file;
    if (file < 0 || fstat(file, &source->status) != 0)
        return FAIL_ERRNO(error, "open", source->path);
    if (S_ISDIR(source->status.st_mode)) {
        errno = EISDIR;
        return FAIL_ERRNO(error, "read", source->path);
    }
    if (S_ISFIFO(source->status.st_mode)) fcntl(file, F_SETPIPE_SZ, PIPE_SIZE);
    source->facts.regular = S_ISREG(source->status.st_mode);
    source->seekable = source->facts.regular && lseek(file, 0, SEEK_CUR) == 0;
    if (source->facts.regular) source->facts.size = (uint64_t)source->status.st_size;
    return true;
}

bool source_open(const char *path, const ReadOptions *options, bool follow, Source **opened,
                 Error *error) {
    Source *source = *opened = NEW(Source, 1);
    if (!source) return FAIL_MEMORY(error);
    source->path = path;
    source->standard = strcmp(path, "-") == 0;
    if (!open_file(source, error)) return false;
    source->facts.followed = follow && source->seekable;
    if (!options->encoding) return true;
    source->converter = iconv_open("UTF-8", options->encoding);
    if ((intptr_t)source->converter == -1)
        return FAIL(error, SHOAL_BAD_CALL, "--encoding '%s' is unknown; iconv -l lists the names",
                    options->encoding);
    source->encoding = options->encoding;
    return true;
}

void source_close(Source *source) {
    if (!source) return;
    if (!source->standard && source->facts.file >= 0) close(source->facts.file);
    if (source->encoding) iconv_close(source->converter);
    inflater_free(source->inflater);
    free(source->raw.bytes);
    free(source->encoded.bytes);
    free(source);
}

const SourceFacts *source_facts(const Source *source) {
    return &source->facts;
}

bool file_read_at(int file, char *bytes, size_t length, uint64_t offset, Error *error) {
    for (size_t done = 0; done < length;) {
        ssize_t count = pread(file, bytes + done, length - done, (off_t)(offset + done));
        if (count == 0) return FAIL(error, SHOAL_IO_FAILED, "the file shrank while it was read");
        if (count < 0 && errno != EINTR) return FAIL_ERRNO(error, "read", "the file");
        if (count > 0) done += (size_t)count;
    }
    return true;
}

bool source_seek(Source *source, uint64_t offset) {
    struct stat now;
    if (!source->seekable || source->inflater || source->encoding ||
        fstat(source->facts.file, &now) != 0 || offset > (uint64_t)now.st_size ||
        lseek(source->facts.file, (off_t)offset, SEEK_SET) < 0)
        return false;
    source->raw.start = source->raw.end = source->recent_length = 0;
    source->raw.ended = false;
    source->facts.taken = offset;
    return true;
}

/* ---- The file ---- */

static int milliseconds_until(double deadline) {
    return (int)fmin(fmax(ceil((deadline - clock_seconds()) * 1000), 0), 1e9);
}

static bool read_once(Source *source, Reading *reading, Error *error) {
    reading->length = 0;
    reading->state = READ_WAITING;
    struct pollfd ready = {.fd = source->facts.file, .events = POLLIN};
    if (!source->facts.regular && poll(&ready, 1, milliseconds_until(reading->deadline)) <= 0)
        return true;
    ssize_t count = read(source->facts.file, reading->bytes, reading->room);
    if (count < 0)
        return errno == EINTR || errno == EAGAIN || FAIL_ERRNO(error, "read", "the file");
    reading->length = (size_t)count;
    reading->state = count ? READ_ROWS : READ_ENDED;
    source->facts.taken += reading->length;
    return true;
}

static bool was_written_over(const Source *source) {
    char now[RECENT_SIZE];
    size_t length = source->recent_length;
    return pread(source->facts.file, now, length, (off_t)(source->facts.taken - length)) !=
               (ssize_t)length ||
           memcmp(now, source->recent, length) != 0;
}

/* The old file's writer has moved on once the new file has something in it. */
static bool was_replaced(const Source *source) {
    struct stat now;
    return !source->standard && stat(source->path, &now) == 0 && now.st_size > 0 &&
           (now.st_ino != source->status.st_ino || now.st_dev != source->status.st_dev);
}

static void remember(Source *source, const Reading *reading) {
    size_t added = MIN(reading->length, RECENT_SIZE);
    size_t kept = MIN(source->recent_length, RECENT_SIZE - added);
    memmove(source->recent, source->recent + source->recent_length - kept, kept);
    memcpy(source->recent + kept, reading->bytes + reading->length - added, added);
    source->recent_length = kept + added;
}

static bool read_followed(Source *source, Reading *reading, Error *error) {
    for (;;) {
        source->facts.truncated |= was_written_over(source);
        reading->length = 0;
        reading->state = READ_ENDED;
        if (source->facts.truncated) return true;
        if (!read_once(source, reading, error)) return false;
        remember(source, reading);
        if (reading->state != READ_ENDED || source->replaced) return true;
        source->replaced = was_replaced(source);
        if (source->replaced) continue;
        int nap = MIN(milliseconds_until(reading->deadline), FOLLOW_NAP_MS);
        reading->state = READ_WAITING;
        if (nap == 0 || poll(NULL, 0, nap) < 0) return true;
    }
}

static bool read_file(Source *source, Reading *reading, Error *error) {
    return (source->facts.followed ? read_followed : read_once)(source, reading, error);
}

/* ---- The layers above it ---- */

typedef bool Layer(Source *source, Reading *reading, Error *error);

/* Adds to a stage from the layer below, and leaves that layer's state in `reading`. */
static bool refill(Source *source, Stage *stage, Layer *below, Reading *reading, Error *error) {
    if (!stage->bytes) stage->bytes = malloc(STAGE_SIZE);
    if (!stage->bytes) return FAIL_MEMORY(error);
    memmove(stage->bytes, stage->bytes + stage->start, stage->end - stage->start);
    stage->end -= stage->start;
    stage->start = 0;
    Reading more = {stage->bytes + stage->end, STAGE_SIZE - stage->end, reading->deadline,
                    .state = READ_ENDED};
    if (!stage->ended && !below(source, &more, error)) return false;
    stage->end += more.length;
    stage->ended = more.state == READ_ENDED;
    reading->length = 0;
    reading->state = more.state;
    return true;
}

static ShoalText staged(const Stage *stage) {
    return (ShoalText){stage->bytes + stage->start, stage->end - stage->start};
}

static void hand_over(const char *bytes, size_t *start, size_t end, Reading *reading) {
    reading->length = MIN(reading->room, end - *start);
    reading->state = READ_ROWS;
    memcpy(reading->bytes, bytes + *start, reading->length);
    *start += reading->length;
}

static bool recognise(Source *source, Reading *reading, Error *error) {
    Compression compression;
    do {
        if (!refill(source, &source->raw, read_file, reading, error)) return false;
        if (reading->state == READ_WAITING) return true;
        compression = compression_of(staged(&source->raw));
    } while (compression == COMPRESSION_UNTOLD && !source->raw.ended);
    source->recognised = true;
    if (compression == COMPRESSION_GZIP || compression == COMPRESSION_ZSTD) {
        source->facts.compression = compression == COMPRESSION_GZIP ? "gzip" : "zstd";
        source->inflater = inflater_new(compression);
        return source->inflater || FAIL_MEMORY(error);
    }
    /* A file of /proc or /sys does not have the size that it claims. */
    source->facts.plain = source->seekable && !source->facts.followed && !source->encoding &&
                          source->facts.size >= source->raw.end && source->raw.end > 0 &&
                          (source->raw.end == STAGE_SIZE || source->facts.size == source->raw.end);
    return true;
}

static bool read_inflated(Source *source, Reading *reading, Error *error) {
    Stage *raw = &source->raw;
    if (!source->recognised && !recognise(source, reading, error)) return false;
    if (!source->recognised) return true;
    while (source->inflater) {
        ShoalText input = staged(raw);
        if (!inflater_run(source->inflater, &input, reading->bytes, reading->room, &reading->length,
                          error))
            return false;
        raw->start = raw->end - input.length;
        reading->state = READ_ROWS;
        if (reading->length) return true;
        if (!refill(source, raw, read_file, reading, error)) return false;
        if (reading->state == READ_WAITING) return true;
        if (reading->state == READ_ENDED) return inflater_finish(source->inflater, error);
    }
    if (raw->start < raw->end) hand_over(raw->bytes, &raw->start, raw->end, reading);
    else if (!raw->ended) return read_file(source, reading, error);
    else reading->state = READ_ENDED;
    return true;
}

static bool read_decoded(Source *source, Reading *reading, Error *error) {
    Stage *encoded = &source->encoded;
    while (source->converted_start == source->converted_end) {
        bool small = reading->room < sizeof source->converted;
        size_t left = encoded->end - encoded->start,
               room = small ? sizeof source->converted : reading->room;
        char *start = small ? source->converted : reading->bytes, *out = start;
        char *in = left ? encoded->bytes + encoded->start : NULL;
        bool invalid = left && iconv(source->converter, &in, &left, &out, &room) == (size_t)-1 &&
                       errno == EILSEQ;
        encoded->start = encoded->end - left;
        reading->length = (size_t)(out - start);
        reading->state = READ_ROWS;
        source->converted_start = 0;
        source->converted_end = small ? reading->length : 0;
        if (reading->length && !small) return true;
        if (reading->length) break;
        if (invalid || (left && encoded->ended))
            return FAIL(error, SHOAL_BAD_DATA, "the text is not valid as --encoding %s",
                        source->encoding);
        if (!refill(source, encoded, read_inflated, reading, error)) return false;
        if (reading->state == READ_WAITING || (encoded->ended && !left)) return true;
    }
    hand_over(source->converted, &source->converted_start, source->converted_end, reading);
    return true;
}

bool source_read(Source *source, Reading *reading, Error *error) {
    reading->length = 0;
    return (source->encoding ? read_decoded : read_inflated)(source, reading, error);
}
