/* One open file: finding its layout, and cutting its bytes into blocks. */
#pragma once

#include "io/block.h"
#include "io/source.h"

typedef struct Input {
    const char *name;
    Source *source;
    Layout *layout; /* NULL until the head has been read */
    Plan plan;

    Buffer head; /* the first bytes; blocks take those from `offset` on before reading more */
    size_t head_goal;
    double quiet_at; /* when to stop waiting for a fuller head */
    bool drained;    /* the source has ended */

    uint64_t offset; /* of the next byte to go into a block */
    uint64_t end;    /* of the rows, where that is known; otherwise UINT64_MAX */
    uint64_t exact;  /* an offset that is known to start a row */
    Buffer tail;     /* the unfinished line after the last block */
    size_t searched; /* of the block being filled, the bytes that hold no line end */
    bool has_totals, lost_line;
    bool cut_short; /* `end` was lowered, to read only a range */
} Input;

/* Reads on until the layout can be told, or the deadline or a signal comes. With `needs_types` it
 * looks further for columns that start empty. `head` supplies all but the text. */
bool input_detect(Input *input, Head head, bool needs_types, double deadline, Error *error);

/* Drops the layout, to detect it again from a longer head; false if there can be none. */
bool input_look_further(Input *input);

/* Adds to the head, and says whether anything came. */
bool input_read_head(Input *input, size_t goal, double deadline, bool *grew, Error *error);

/* Reads on from `offset`, out of the head and then from the source. */
bool input_read(Input *input, Reading *reading, Error *error);

/* For a plain file, on any thread: reads the rows that start within a range of it. */
bool input_load(const Input *input, uint64_t offset, size_t size, Block *block, Error *error);

/* For a stream: adds to a block until it has `size` bytes or, given `hurried`, until the stream
 * pauses. READ_ROWS says that the block is complete; after READ_WAITING it must be passed again.
 * A fresh block has a length of 0. */
bool input_fill(Input *input, Block *block, size_t size, bool hurried, double deadline,
                ReadState *state, Error *error);

/* Whether all that the file promised has come. */
bool input_check_end(Input *input, Error *error);

/* The layout stays with the caller. */
void input_close(Input *input);

#define FAIL_LONG_LINE(error)                                                                      \
    FAIL((error), SHOAL_BAD_DATA, "a row is longer than the limit of %d MiB", LINE_LIMIT >> 20)
