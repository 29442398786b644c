#include "io/block.h"

#include "base/text.h"
#include "io/decimal.h"

#include <stdlib.h>

bool block_reserve_text(Block *block, size_t length) {
    size_t front = block->storage ? (size_t)(block->bytes - block->storage) : MARGIN;
    bool fresh = !block->storage;
    if (!RESERVE(block->storage, block->capacity, front + length + MARGIN)) return false;
    if (fresh) memset(block->storage, 0, MARGIN);
    block->bytes = block->storage + front;
    return true;
}

bool block_restart(Block *block, uint64_t offset, size_t room) {
    enum { CACHE_LINE = 64 };
    if (block->storage) block->bytes = block->storage + MARGIN;
    if (!block_reserve_text(block, room + CACHE_LINE)) return false;
    /* The kernel copies fastest between places that are aligned alike. */
    block->bytes += (offset - (uintptr_t)block->bytes) % CACHE_LINE;
    block->offset = offset;
    block->length = 0;
    block->supplied_end = block->overlong = block->reordered = false;
    return true;
}

bool block_prepend(Block *block, const char *bytes, size_t length) {
    if (!block_reserve_text(block, block->length + length)) return false;
    memmove(block->bytes + length, block->bytes, block->length);
    memcpy(block->bytes, bytes, length);
    block->length += length;
    block->offset -= length;
    return true;
}

void block_free(Block *block) {
    void *arrays[] = {block->storage, block->extents, block->bad,    block->marks,
                      block->firsts,  block->numbers, block->times,  block->weights,
                      block->texts,   block->groups,  block->records};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) free(arrays[i]);
    buffer_free(&block->written);
    arena_free(&block->arena);
    jsonl_release(block);
    *block = (Block){0};
}

/* What the array held is lost. */
static bool renew(void *array_address, size_t count, size_t size) {
    void *array;
    memcpy(&array, array_address, sizeof array);
    free(array);
    array = count ? reallocarray(NULL, count, size) : NULL;
    memcpy(array_address, &array, sizeof array);
    return array || !count;
}
#define RENEW(array, count) renew(&(array), (count), sizeof *(array))

bool block_reserve_rows(Block *block, const Plan *plan, size_t count) {
    if (count <= block->row_capacity) return true;
    count += count / 8;
    block->row_capacity = 0;
    if (!RENEW(block->extents, count) || !RENEW(block->firsts, count) ||
        !RENEW(block->numbers,
               plan->number_count ? count * plan->number_count + DECIMAL_GROUP : 0) ||
        !RENEW(block->texts, count * plan->text_count) ||
        !RENEW(block->groups, count * plan->group_count) ||
        !RENEW(block->weights, count * plan->weight_count) ||
        !RENEW(block->times, plan->time_count ? count : 0) ||
        !RENEW(block->records, plan->records ? count : 0))
        return false;
    block->row_capacity = count;
    return true;
}

Error *block_abort(Block *block, uint32_t start) {
    block->failed = block->fatal = true;
    block->failed_at = start;
    return &block->error;
}

Error *block_reject(Block *block, const Plan *plan, uint32_t start) {
    if (block->failed && block->failed_at <= start) return NULL;
    if (plan->options->on_bad_row == BAD_ROW_FAIL) {
        block->failed = true;
        block->fatal = false;
        block->failed_at = start;
        return &block->error;
    }
    if (block->bad_count && block->bad[block->bad_count - 1] == start) return NULL;
    if (RESERVE(block->bad, block->bad_capacity, block->bad_count + 1))
        block->bad[block->bad_count++] = start;
    else block->arena.failed = true;
    return NULL;
}

static const char *explain(Fault fault, const Plan *plan, ShoalText cell) {
    double number;
    char other_mark = plan->layout->dialect.decimal_mark == '.' ? ',' : '.';
    switch (fault) {
    case FAULT_TOO_LARGE:
        return "is infinite or beyond 1e70; --missing can name it as a missing value";
    case FAULT_TOO_LONG:
        return "has too many digits to be told from its neighbours; --text can name the column";
    case FAULT_AMBIGUOUS:
        return "may have a decimal comma or a thousands mark; give --decimal comma or --decimal "
               "point";
    case FAULT_NOT_UTF8: return "is not UTF-8; give --encoding, such as latin1";
    case FAULT_NOT_TIME:
        if (missing_word(plan->missing, cell)) return "is a missing time";
        return plan->options->time_format ? "does not match --time-format"
                                          : "is not an ISO 8601 or epoch time; give --time-format, "
                                            "such as '%d/%m/%Y %H:%M'";
    case FAULT_NOT_WEIGHT: return "is not a weight, which is a number of 0 or more";
    default:
        if (plan->layout->format == FORMAT_CSV && cell_spells_number(cell, other_mark, &number))
            return "has another decimal mark than the rest; --decimal says which is right";
        return plan->allows_texts ? "is not a number; --missing can name it as a missing value, "
                                    "and --text or --exclude can name the column"
                                  : "is not a number; --missing can name it as a missing value, "
                                    "and --exclude can name the column";
    }
}

void block_reject_cell(Block *block, const Plan *plan, size_t row, size_t wanted, ShoalText cell,
                       Fault fault) {
    Error *error = block_reject(block, plan, block->extents[row].start);
    if (!error) return;
    Buffer message = {0};
    cell_show(text_of(plan->wanted_names[wanted]), &message);
    buffer_text(&message, ": ");
    cell_show(cell, &message);
    if (message.failed) block->arena.failed = true;
    else error_set(error, SHOAL_BAD_DATA, "column %s %s", message.data, explain(fault, plan, cell));
    buffer_free(&message);
}

void block_place_records(Block *block) {
    const char *next = block->written.data;
    for (size_t row = 0; row < block->rows.count && !block->written.failed; row++) {
        block->records[row].bytes = next;
        next += block->records[row].length;
    }
}

static int compare_offsets(const void *a, const void *b) {
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

static void move_row(Block *block, const Plan *plan, size_t to, size_t from) {
    size_t numbers = plan->number_count, texts = plan->text_count;
    for (size_t i = 0; i < numbers; i++)
        block->numbers[to * numbers + i] = block->numbers[from * numbers + i];
    for (size_t i = 0; i < texts; i++)
        block->texts[to * texts + i] = block->texts[from * texts + i];
    if (block->groups) block->groups[to] = block->groups[from];
    if (block->times) block->times[to] = block->times[from];
    if (block->weights) block->weights[to] = block->weights[from];
    if (block->records) block->records[to] = block->records[from];
    block->extents[to] = block->extents[from];
}

static void drop_bad_rows(Block *block, const Plan *plan) {
    qsort(block->bad, block->bad_count, sizeof *block->bad, compare_offsets);
    size_t distinct = 1, kept = 0, next = 0;
    for (size_t i = 1; i < block->bad_count; i++)
        if (block->bad[i] != block->bad[distinct - 1]) block->bad[distinct++] = block->bad[i];
    block->bad_count = distinct;
    for (size_t row = 0; row < block->rows.count; row++) {
        uint32_t start = block->extents[row].start;
        while (next < distinct && block->bad[next] < start) next++;
        if (next == distinct || block->bad[next] != start) move_row(block, plan, kept++, row);
    }
    block->rows.count = kept;
}

static bool parse_format(Block *block, const Plan *plan) {
    switch (plan->layout->format) {
    case FORMAT_JSONL: return jsonl_parse(block, plan);
    case FORMAT_NPY: return npy_parse(block, plan);
    default: return csv_parse(block, plan);
    }
}

void block_forget(Block *block) {
    block->rows.count = block->bad_count = block->consumed = block->lines = 0;
    block->failed = block->fatal = block->full = block->has_quoted_breaks = false;
    block->new_key = NULL;
}

void block_parse(Block *block, const Plan *plan) {
    block_forget(block);
    if (block->length == 0) return;
    buffer_clear(&block->written);
    arena_free(&block->arena);
    if (!parse_format(block, plan) || block->arena.failed || block->written.failed) {
        block->rows.count = block->bad_count = 0;
        error_set(block_abort(block, 0), SHOAL_NO_MEMORY, "out of memory");
    }
    if (block->bad_count) drop_bad_rows(block, plan);
    size_t count = block->rows.count;
    if (block->failed) {
        block->consumed = block->failed_at;
        while (count && block->extents[count - 1].start >= block->failed_at) count--;
    }
    block->rows = (ShoalRows){count,        block->numbers, block->texts,  block->groups,
                              block->times, block->weights, block->records};
}

void block_own_records(Block *block) {
    const char *bytes = block->bytes;
    const Extent *extents = block->extents;
    ShoalText *restrict records = block->records;
    for (size_t row = 0, count = block->rows.count; row < count; row++)
        records[row] =
            (ShoalText){bytes + extents[row].start, extents[row].end - extents[row].start};
}
