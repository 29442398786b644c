/* gzip and zstd, as streams of any number of members. */
#pragma once

#include "base/error.h"

typedef enum Compression {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD,
    COMPRESSION_UNTOLD, /* more bytes are needed */
} Compression;

Compression compression_of(ShoalText first_bytes);

typedef struct Inflater Inflater;

Inflater *inflater_new(Compression compression);
void inflater_free(Inflater *inflater);

/* Takes from the front of `input`. It gives nothing only when all of that is used. */
bool inflater_run(Inflater *inflater, ShoalText *input, char *out, size_t room, size_t *length,
                  Error *error);

/* Fails if the input has ended within a member. */
bool inflater_finish(const Inflater *inflater, Error *error);
