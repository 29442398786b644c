/* The inside of a Reader, shared by the files that make it up. */
#pragma once

#include "io/input.h"

enum { LAST_BYTES = 64, SLOT_LIMIT = 48 };

/* How far one file has been read. */
typedef struct Mark {
    uint64_t offset, lines;
    Buffer first_bytes;
    char last_bytes[LAST_BYTES];
    size_t last_length;
    bool reached;
} Mark;

/* A block, and the background work that fills it. */
typedef struct Slot {
    Block block;
    PoolTask task;
    const Input *input;
    uint64_t offset;
    size_t size; /* of the range to load; 0 for a block that a stream has filled */
} Slot;

struct Reader {
    ReaderSetup setup;
    Arena arena;
    Missing missing;
    SimdLevel simd;
    ShoalColumns columns;
    const Layout *leader; /* of the file that gave the columns; NULL if all were empty */
    Layout *own_leader;
    const char *compression;
    Buffer note;
    bool noted_new_key;

    Input input;
    size_t file;  /* in setup.paths */
    bool started; /* the input has a plan and stands at its first unread row */
    Mark *marks;  /* that of the open file stands at the start of the `current` block */
    uint64_t bad_rows, bytes_before, total_bytes;

    Slot slots[SLOT_LIMIT];
    size_t slot_count, block_size;
    uint64_t step;        /* the rows in each block, from reader_keep_step; or 0 */
    size_t issued, taken; /* slots are used in turn; those between are with the pool */
    bool filling, exhausted;
    bool source_failed; /* to be told once the rows before it have been given */
    Error source_error;
    Block *current; /* the one last given */
    Buffer carry;   /* a row that the last block left unfinished */

    Block scattered;
};

/* Makes the reader's marks from a saved position. */
bool position_load(Reader *reader, Error *error);

/* Takes a newly opened input to its mark. `arrived` is false if it has to wait for that. */
bool position_resume(Reader *reader, double deadline, bool *arrived, Error *error);

/* Moves a mark, which stood at the start of the block, this far into it. */
void mark_advance(Mark *mark, const Block *block, size_t length, uint64_t lines);

/* Keeps what these bytes, from that offset, add to the start by which the file is known. */
void mark_remember_start(Mark *mark, const Layout *layout, ShoalText bytes, uint64_t offset);

/* The lines, or rows of an array, in this much of the block. */
uint64_t lines_within(const Layout *layout, const Block *block, size_t length);

/* Opens the next file and finds its layout and plan, as far as can be done by the deadline. */
bool reader_start_file(Reader *reader, double deadline, Error *error);
void reader_end_file(Reader *reader);
void reader_add_note(Reader *reader, const char *format, ...) __attribute__((format(printf, 2, 3)));
