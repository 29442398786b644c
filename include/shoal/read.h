/* Reads files as the shoal command does: CSV in its dialects, JSON Lines and .npy, plain or
 * compressed. A large file can be cut into ranges that are read side by side.
 * A reader may be used by one thread at a time. Every `error` argument may be NULL.
 */
#ifndef SHOAL_READ_H
#define SHOAL_READ_H

#include "shoal.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ShoalReader ShoalReader;

typedef enum ShoalOptionUse {
    SHOAL_OPTION_UNKNOWN,
    SHOAL_OPTION_JOB,   /* for shoal_job_new */
    SHOAL_OPTION_INPUT, /* for a reader alone */
} ShoalOptionUse;

/* Tells who takes the option of this name, and whether it stands without a value. */
SHOAL_API ShoalOptionUse shoal_option_use(const char *name, bool *is_flag);

/* Only `path` must be given. */
typedef struct ShoalInput {
    const char *path;
    /* Input options and the job's, in one list that ends with NULL, such as {"method=stats",
     * "by=city", "missing=-200", NULL}. The job's decide what is parsed of each row. */
    const char *const *options;
    /* The job's first file. This one then gives the same columns, and records that fit under the
     * same header, whatever its own order and dialect. */
    const char *like;
    const ShoalColumns *columns; /* exactly these, such as a loaded job's */
    bool records;                /* give records even if the job needs none */
    /* The range of bytes to read. Each is 0, for the file's own start or end, or an edge. */
    uint64_t start, end;
    ShoalText position; /* from shoal_reader_position of the same range, to resume there */
} ShoalInput;

/* Reads enough to know the columns; an empty file has none. Everything passed in is copied. */
SHOAL_API ShoalStatus shoal_reader_open(const ShoalInput *input, ShoalReader **reader,
                                        ShoalError *error);
SHOAL_API void shoal_reader_free(ShoalReader *reader);
SHOAL_API const ShoalColumns *shoal_reader_columns(const ShoalReader *reader);

/* Gives the next block, which lasts until the next call. It has no rows when the input has
 * `ended`, or when a pipe or followed file has had nothing for `wait_ms`. */
SHOAL_API ShoalStatus shoal_reader_next(ShoalReader *reader, int wait_ms, ShoalRows *rows,
                                        bool *ended, ShoalError *error);

/* Where to resume after the last block. A file that has changed by then is refused. */
SHOAL_API ShoalStatus shoal_reader_position(const ShoalReader *reader, ShoalBytes *position,
                                            ShoalError *error);

/* The rows left out so far under `on-bad-row=skip`, those before a resumed position included. */
SHOAL_API uint64_t shoal_reader_bad_rows(const ShoalReader *reader);

/* What the user should hear once, such as columns left out: a line for each matter, or NULL. */
SHOAL_API const char *shoal_reader_note(const ShoalReader *reader);

/* Finds an edge: a place at or after `offset` where a row surely starts, never inside a quoted
 * cell. It gives 0 if there is none within 17 MiB, or the file is compressed, recoded or followed.
 * Ask a reader of the whole file, before its first block. */
SHOAL_API ShoalStatus shoal_reader_edge(const ShoalReader *reader, uint64_t offset, uint64_t *edge,
                                        ShoalError *error);

/* Writes the last block's records in their own dialect, with the columns that `shoal assign` adds,
 * to parts[0]. If `nodes` is not 0, it writes them as `shoal partition` does, each to the part of
 * its node. `labels` are shoal_assign's for that block. */
SHOAL_API ShoalStatus shoal_reader_label_rows(const ShoalReader *reader, const ShoalLabel *labels,
                                              size_t nodes, ShoalBytes *parts, ShoalError *error);

/* The line that stands above those rows; empty if the input has no header. */
SHOAL_API ShoalStatus shoal_reader_label_header(const ShoalReader *reader, bool by_node,
                                                ShoalBytes *header, ShoalError *error);

/* Writes a sample as `shoal sample` does: the header, then the rows that the job holds. */
SHOAL_API ShoalStatus shoal_write_sample(ShoalJob *job, ShoalBytes *text, ShoalError *error);

/* Writes the rows that shoal_kept lists, to stand under that header. */
SHOAL_API ShoalStatus shoal_write_kept(const ShoalJob *job, size_t feed, const ShoalRows *rows,
                                       ShoalBytes *text, ShoalError *error);

#ifdef __cplusplus
}
#endif

#endif
