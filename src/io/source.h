/* The bytes of one file or pipe, decompressed and decoded, without ever waiting too long. */
#pragma once

#include "io/reader.h"

typedef struct Source Source;

/* "-" is standard input. */
bool source_open(const char *path, const ReadOptions *options, bool follow, Source **source,
                 Error *error);
void source_close(Source *source);

typedef struct Reading {
    char *bytes;
    size_t room;
    double deadline; /* by clock_seconds; one that has passed still takes what has come */

    size_t length;   /* at least 1 with READ_ROWS, and otherwise 0 */
    ReadState state; /* a followed file ends when it is rotated or truncated */
} Reading;

bool source_read(Source *source, Reading *reading, Error *error);

typedef struct SourceFacts {
    int file;
    bool regular;
    bool plain; /* its bytes can be read at any offset, and it is not followed */
    bool followed, truncated;
    uint64_t size, taken;    /* in the file's own bytes */
    const char *compression; /* or NULL */
} SourceFacts;

/* Complete after the first read. */
const SourceFacts *source_facts(const Source *source);

/* Moves to an offset, if that can be done without reading. */
bool source_seek(Source *source, uint64_t offset);

/* Reads all of a stretch of a plain file. Any thread may call it. */
bool file_read_at(int file, char *bytes, size_t length, uint64_t offset, Error *error);
