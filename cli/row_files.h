/* The files that rows are written to: --labels, and the nodes of `partition`. A checkpoint records
 * their lengths, and a resumed run cuts them back to those, so each row is there exactly once. */
#pragma once

#include "io/label_rows.h"

typedef struct Run Run;
typedef struct Resumed Resumed;

typedef struct RowFile {
    const char *path; /* NULL for a temporary one */
    int descriptor;
    uint64_t length;
    Buffer waiting;
} RowFile;

/* With no files, every function does nothing. */
typedef struct RowFiles {
    RowFile *files;
    size_t count, opened;
    LabelStyle style;
    const char *header;
    bool joined; /* the files after the first hold later inputs' rows, and end up in the first */
} RowFiles;

/* Names the run's files and checks that they may be written, but writes none. */
bool row_files_plan(Run *run, const Resumed *resumed, Error *error);
bool row_files_open(RowFiles *files, Error *error);

bool row_files_label(RowFiles *files, size_t input, const ShoalRows *rows, const ShoalLabel *labels,
                     Error *error);
bool row_files_route(RowFiles *files, const ShoalRows *rows, const ShoalLabel *labels,
                     Error *error);

bool row_files_flush(RowFiles *files, Error *error);

/* Puts every row on disk, and lists the files' lengths. */
bool row_files_sync(RowFiles *files, Arena *arena, uint64_t **lengths, Error *error);
bool row_files_finish(RowFiles *files, Error *error);
void row_files_close(RowFiles *files);
