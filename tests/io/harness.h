/* Reading a whole input into text that a test can compare. */
#pragma once

#include "base/text.h"
#include "base/wire.h"
#include "io/reader.h"
#include "tests/support/shell.h"

#include <criterion/criterion.h>

/* A reader with what it needs. `words` are its paths and options, such as "a.csv --by=site".
 * Beside the read options there are --by, --time, --weight, --texts, --records, --no-numbers and
 * --threads; ~ in a value is a space. A path is in the test's folder unless it starts with a slash.
 */
typedef struct Rig {
    ReadOptions options;
    ReaderSetup setup;
    const char *paths[8];
    char *words;
    Reader *reader;
    Error error;
    Buffer text;
} Rig;

void rig_prepare(Rig *rig, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool rig_open(Rig *rig);
void rig_close(Rig *rig);

/* Appends rows to `text`: cells end with '|', and then come the record or a new line. */
void rig_write(Rig *rig, const ShoalRows *rows, size_t count);

/* Reads until the input ends or has been quiet for `wait_ms`. A failure gives READ_ENDED, and
 * appends "error: " and its message. */
ReadState rig_drain(Rig *rig, int wait_ms);

/* The names of the columns, the rows, the count of bad rows and the note. Free it. */
char *read_whole(const char *format, ...) __attribute__((format(printf, 1, 2)));

void write_bytes(const char *name, ShoalText bytes);

/* A path from which these bytes, at most 64 KiB, can be read as from a pipe. */
typedef struct Piped {
    int file;
    char path[32];
} Piped;
Piped pipe_of(ShoalText bytes);

/* `wanted` is all that read_whole gives or, if it starts with "error: ", a part of the message. */
typedef struct Case {
    const char *input, *options, *wanted;
} Case;

/* Tries each as a file and as a pipe, at several read sizes. */
void check_cases(const Case *cases, size_t count);
void check_bytes(ShoalText input, const char *options, const char *wanted);
