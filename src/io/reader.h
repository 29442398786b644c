/* Files and pipes as blocks of rows: CSV in its dialects, JSON Lines and .npy, plain or compressed.
 */
#pragma once

#include "base/context.h"
#include "base/value.h"

enum { BAD_ROW_FAIL, BAD_ROW_SKIP };
enum { HEADER_AUTO, HEADER_YES, HEADER_NO };

typedef struct ReadOptions {
    const char *columns, *exclude, *text, *missing;
    const char *separator, *decimal, *encoding, *time_format;
    int header, on_bad_row;
    uint64_t skip_lines;
    uint64_t read_size; /* bytes in a block; never changes a result */
    bool follow;
} ReadOptions;

extern const Option read_options[];

/* What a job wants of each row. Nothing else is parsed. */
typedef struct ReadNeeds {
    bool numbers; /* the chosen columns; by default all numeric ones but the three named below */
    bool texts;   /* a chosen column may hold text, which is otherwise an error */
    bool counts_values; /* so whole numbers too long for a double are read as text */
    bool records;
    const char *group, *time, *weight; /* column names, or NULL */
    /* Exactly these columns, in this order, whatever the options say; or NULL. */
    const ShoalColumns *fixed;
} ReadNeeds;

/* What a method needs under these settings, before anything that its caller adds. */
ReadNeeds read_needs(const char *method, const Settings *settings);

typedef struct Reader Reader;

typedef struct ReaderSetup {
    const char *const *paths; /* read one after another as one stream; "-" is standard input */
    size_t path_count;
    const ReadOptions *options;
    ReadNeeds needs;
    /* Another open reader of this job, or NULL. This one then gives the same columns, and records
     * that fit under the same header, whatever the order and dialect of its own files. */
    const Reader *like;
    size_t reader_count; /* open side by side, sharing one budget of memory */
    ShoalText position;  /* from reader_position, to resume there; or empty */
    Pool *pool;
    /* When this is set, by a signal, a wait for the first lines ends as if the input had. */
    const atomic_bool *interrupted;
} ReaderSetup;

/* What messages call a path. */
const char *reader_path_name(const char *path);

/* Reads enough to know the columns. An empty input has none. What `setup` points to must last. */
bool reader_open(const ReaderSetup *setup, Reader **reader, Error *error);
void reader_close(Reader *reader);

/* `header` is the header line with its line end: empty for CSV without one, and NULL for JSON
 * Lines. */
const ShoalColumns *reader_columns(const Reader *reader);

/* Says, before the first block, that the caller works on `rows` at a time over all threads. A plain
 * array is then loaded in just such blocks, each thread taking the part that it will work on, since
 * moving rows between cores costs more than loading them. */
void reader_keep_step(Reader *reader, uint64_t rows);

typedef enum ReadState { READ_ROWS, READ_WAITING, READ_ENDED } ReadState;

/* Gives the next block, which lasts until the next call, or READ_WAITING when a live input has had
 * nothing for `wait_ms` or a signal came. Rows before a bad one are given before the failure.
 * The rows meet the conditions of a Batch. A record is the row's own bytes with its line end, which
 * is supplied where the last line has none; a row of .npy is written as CSV. */
bool reader_next(Reader *reader, int wait_ms, ShoalRows *rows, ReadState *state, Error *error);

/* Appends where to resume, if the first `used` rows of the last block have been taken. */
bool reader_position(const Reader *reader, size_t used, Buffer *position, Error *error);

typedef struct ReadProgress {
    uint64_t bytes, total_bytes; /* the total is 0 when it is not known */
    uint64_t bad_rows;           /* left out under --on-bad-row skip */
} ReadProgress;

/* As it stands after the first `used` rows of the last block. */
ReadProgress reader_progress(const Reader *reader, size_t used);

/* What the user should hear once, such as lines passed over or columns left out; or NULL. It has
 * a line for each matter, and may gain lines as reading goes on. */
const char *reader_note(const Reader *reader);

/* For `shoal inspect`: adds the format, the dialect, and each column's name and type. */
void reader_describe(const Reader *reader, Value *description);

/* ---- Early answers ---- */

/* The bytes of rows in a plain, seekable input that can be read out of order; otherwise 0. */
uint64_t reader_scatter_size(const Reader *reader);

/* The rows that start within [offset, offset + length) of those bytes. It does not move
 * reader_next, and the block lasts until the next call of this function. `sure` is false when the
 * rows' edges cannot be told from there, as among quoted line breaks, or a row is bad. */
bool reader_scatter(Reader *reader, uint64_t offset, size_t length, ShoalRows *rows, bool *sure,
                    Error *error);
