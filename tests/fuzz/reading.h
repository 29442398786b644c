/* Reads any bytes as a file, in blocks of two sizes and at two SIMD levels, and aborts unless both
 * give the same rows. */
#pragma once

#include "base/random.h"
#include "io/reader.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static inline uint64_t digest_text(uint64_t digest, ShoalText text) {
    return hash_bytes(text.bytes ? text.bytes : "", text.length, digest);
}

static inline uint64_t digest_rows(uint64_t digest, const ShoalRows *rows,
                                   const ShoalColumns *columns) {
    for (size_t row = 0; row < rows->count; row++) {
        for (size_t i = 0; i < columns->number_count; i++) {
            double number = rows->numbers[row * columns->number_count + i];
            if (fabs(number) > VALUE_LIMIT) abort();
            if (!isnan(number)) digest = hash_bytes(&number, sizeof number, digest + i);
        }
        if (rows->groups) digest = digest_text(digest, rows->groups[row]);
        digest = digest_text(digest, rows->records[row]);
    }
    return digest;
}

static inline uint64_t digest_file(const ReaderSetup *setup) {
    Reader *reader;
    Error error;
    if (!reader_open(setup, &reader, &error)) return 0;
    uint64_t digest = 1;
    ShoalRows rows;
    ReadState state;
    while (reader_next(reader, -1, &rows, &state, &error) && state == READ_ROWS)
        digest = digest_rows(digest, &rows, reader_columns(reader));
    reader_close(reader);
    return digest;
}

enum { PATH_SIZE = 32 };

static inline int memory_file(const char *prefix, const uint8_t *data, size_t size, char *path) {
    int file = memfd_create("fuzz", 0);
    if (write(file, prefix, strlen(prefix)) < 0 || (size && write(file, data, size) < 0)) abort();
    snprintf(path, PATH_SIZE, "/dev/fd/%d", file);
    return file;
}

/* The first byte picks the options; the rest follows `prefix` in the file. */
static inline int fuzz_reading(const char *prefix, const char *group, const uint8_t *data,
                               size_t size) {
    if (size == 0) return 0;
    char path[PATH_SIZE];
    int file = memory_file(prefix, data + 1, size - 1, path);
    ReadOptions options = {.on_bad_row = data[0] & 1 ? BAD_ROW_SKIP : BAD_ROW_FAIL};
    ReaderSetup setup = {
        .paths = &(const char *){path},
        .path_count = 1,
        .options = &options,
        .needs = {.numbers = !(data[0] & 2), .records = true, .group = data[0] & 4 ? group : NULL},
        .pool = pool_new(1)};
    unsetenv("SHOAL_SIMD");
    uint64_t whole = digest_file(&setup);
    setenv("SHOAL_SIMD", data[0] & 8 ? "avx2" : "baseline", 1);
    options.read_size = 1 + (data[0] >> 4) * 5;
    if (digest_file(&setup) != whole) abort();
    pool_free(setup.pool);
    close(file);
    return 0;
}
