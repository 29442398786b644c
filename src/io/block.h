/* A stretch of a file, and the rows parsed from it. Blocks are parsed side by side and reused. */
#pragma once

#include "io/plan.h"

typedef struct Extent {
    uint32_t start, end; /* of a row in the text, with its line end */
} Extent;

typedef struct Block {
    /* ---- The text: whole lines, or whole rows of an array ---- */
    char *storage, *bytes; /* a MARGIN lies on each side of the text */
    size_t capacity, length;
    uint64_t offset;   /* of `bytes` in the file, once decompressed and decoded */
    bool supplied_end; /* the last byte is a line end that the file lacks */
    bool overlong;     /* the line after it is beyond the limit */
    bool reordered;    /* the bytes are no longer in the file's order */

    /* ---- What was made of it ---- */
    size_t consumed; /* what follows is an unfinished row, unless the block is `full` */
    bool full, has_quoted_breaks;
    uint64_t lines; /* in what was consumed */
    ShoalRows rows;
    Extent *extents;
    uint32_t *bad; /* where each bad row starts */
    size_t bad_count;
    bool failed; /* `error` tells why the rows stop at `consumed` */
    bool fatal;  /* and --on-bad-row skip does not help */
    uint32_t failed_at;
    Error error;
    const char *new_key; /* a key of JSON Lines with a number, unseen in the head; or NULL */

    /* ---- Room ---- */
    uint32_t *marks, *firsts;
    double *numbers, *times, *weights;
    ShoalText *texts, *groups, *records;
    size_t row_capacity, mark_capacity, bad_capacity;
    Buffer written; /* records that are not the file's own bytes */
    Arena arena;
    struct JsonState *json;
} Block;

/* Empties the block, to hold that many bytes from that offset on. */
bool block_restart(Block *block, uint64_t offset, size_t room);

/* Makes room for a text of this length, and keeps the text that is there. */
bool block_reserve_text(Block *block, size_t length);
bool block_prepend(Block *block, const char *bytes, size_t length);
void block_free(Block *block);

/* Fills in what is made of the text, which is taken to start a row. */
void block_parse(Block *block, const Plan *plan);

void block_forget(Block *block);

/* ---- For each format's parser. False is a want of memory. ---- */

bool csv_parse(Block *block, const Plan *plan);
bool jsonl_parse(Block *block, const Plan *plan);
bool npy_parse(Block *block, const Plan *plan);
void jsonl_release(Block *block);

bool block_reserve_rows(Block *block, const Plan *plan, size_t count);

/* Marks the row that starts there as bad. Gives the error to fill in, or NULL if none is wanted. */
Error *block_reject(Block *block, const Plan *plan, uint32_t start);
void block_reject_cell(Block *block, const Plan *plan, size_t row, size_t wanted, ShoalText cell,
                       Fault fault);

/* Stops the rows there for good, and gives the error to fill in. */
Error *block_abort(Block *block, uint32_t start);

/* Points each record at its row of the text. */
void block_own_records(Block *block);

/* Records that were appended to `written` have their lengths set; this points them at it. */
void block_place_records(Block *block);

/* The cells are bare. */
void block_take_weight(Block *block, const Plan *plan, size_t row, ShoalText cell);
void block_take_time(Block *block, const Plan *plan, size_t row, const ShoalText *cells);

/* Writes one row of CSV under the header of the plan's leader, and gives its length. */
size_t csv_refit(const Plan *plan, const ShoalText *cells, size_t count, Buffer *out);
