/* Keeps the pool supplied with blocks, and hands them over in order.
 *
 * Blocks are cut at line ends and parsed as if each began a row. Where a line end was inside
 * quotes, the block before leaves a row unfinished, and the block is parsed again behind it. */
#include "io/state.h"

#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>

/* A bad row this near the top may be part of a title or a second header. */
enum { NEAR_TOP = 3 };

static void fill_slot(void *argument, size_t item) {
    (void)item;
    Slot *slot = argument;
    Block *block = &slot->block;
    Error error;
    bool loaded = !slot->size || input_load(slot->input, slot->offset, slot->size, block, &error);
    if (!loaded) block->length = 0;
    block_parse(block, &slot->input->plan);
    if (!loaded) *block_abort(block, 0) = error;
}

void reader_keep_step(Reader *reader, uint64_t rows) {
    enum { LEAST_BYTES = 256 << 10, MOST_BYTES = 8 << 20 };
    Input *input = &reader->input;
    if (!reader->started || reader->issued || reader->setup.path_count > 1 ||
        reader->setup.options->read_size || input->layout->format != FORMAT_NPY ||
        !source_facts(input->source)->plain || input->plan.records)
        return;
    double bytes = (double)rows * (double)(input->layout->field_count * sizeof(double));
    if (bytes < LEAST_BYTES || bytes > MOST_BYTES) return;
    reader->step = rows;
    reader->slot_count = 1;
    input->plan.pool = reader->setup.pool;
}

/* A byte of an array may become eight, so its blocks are cut by what they give. */
static size_t block_size(const Reader *reader) {
    const Layout *layout = reader->input.layout;
    if (reader->step) {
        size_t whole = reader->step * layout->array.row_size;
        return whole - (reader->input.offset - layout->data_start) % whole;
    }
    if (layout->format != FORMAT_NPY || reader->setup.options->read_size) return reader->block_size;
    return reader->block_size / 4 * MIN(layout->array.item_size, 4);
}

static bool claim_range(Reader *reader, Slot *slot) {
    Input *input = &reader->input;
    reader->exhausted = input->offset >= input->end;
    if (reader->exhausted) return false;
    slot->offset = input->offset;
    slot->size = (size_t)MIN(block_size(reader), input->end - input->offset);
    input->offset += slot->size;
    return true;
}

/* It waits, and settles for a short block, only when there is nothing else to give. */
static bool claim_stream(Reader *reader, Slot *slot, double deadline) {
    bool idle = reader->issued == reader->taken;
    ReadState state;
    if (!reader->filling) slot->block.length = slot->size = 0;
    reader->source_failed = !input_fill(&reader->input, &slot->block, block_size(reader), idle,
                                        idle ? deadline : 0, &state, &reader->source_error);
    if (reader->source_failed) state = READ_ENDED;
    reader->filling = state == READ_WAITING;
    reader->exhausted = state == READ_ENDED || slot->block.overlong;
    return state == READ_ROWS;
}

static void issue(Reader *reader, double deadline) {
    bool plain = source_facts(reader->input.source)->plain;
    while (!reader->exhausted && reader->issued - reader->taken < reader->slot_count) {
        Slot *slot = &reader->slots[reader->issued % reader->slot_count];
        if (!(plain ? claim_range(reader, slot) : claim_stream(reader, slot, deadline))) return;
        slot->input = &reader->input;
        if (reader->step) fill_slot(slot, 0);
        else pool_start(reader->setup.pool, &slot->task, fill_slot, slot);
        reader->issued++;
    }
}

/* Puts the file and the line of its mark before the message. */
static bool locate(const Reader *reader, uint64_t lines, Error *error) {
    error_prefix(error, "%s, %s %" PRIu64, reader->input.name,
                 reader->input.layout->format == FORMAT_NPY ? "row" : "line", lines + 1);
    return false;
}

static bool report_failure(const Reader *reader, const Block *block, Error *error) {
    const Layout *layout = reader->input.layout;
    uint64_t lines =
        reader->marks[reader->file].lines + lines_within(layout, block, block->failed_at);
    bool near_top = layout->format == FORMAT_CSV && lines - layout->lines_above < NEAR_TOP;
    error_set(error, block->error.status, "%s%s%s", block->error.message,
              near_top ? "; if the table is misread, see --separator, --header and --skip-lines"
                       : "",
              block->fatal ? "" : "; --on-bad-row skip leaves such rows out");
    return locate(reader, lines, error);
}

static bool fail_unclosed(const Reader *reader, Error *error) {
    error_set(error, SHOAL_BAD_DATA, "a quote is never closed, or not within %d MiB",
              LINE_LIMIT >> 20);
    return locate(reader, reader->marks[reader->file].lines, error);
}

/* Moves past the current block. A full one is parsed on, and so stays current. */
static bool release(Reader *reader, Error *error) {
    Block *block = reader->current;
    Mark *mark = &reader->marks[reader->file];
    if (block->failed) return report_failure(reader, block, error);
    mark_advance(mark, block, block->consumed, block->lines);
    reader->bad_rows += block->bad_count;
    reader->current = NULL;
    size_t left = block->length - block->consumed;
    if (block->full) {
        block->bytes += block->consumed;
        block->offset += block->consumed;
        block->length = left;
        block_parse(block, &reader->input.plan);
        reader->current = block;
        return true;
    }
    if (block->overlong) return FAIL_LONG_LINE(error) || locate(reader, mark->lines, error);
    if (left) buffer_append(&reader->carry, block->bytes + block->consumed, left);
    if (reader->carry.failed) return FAIL_MEMORY(error);
    return reader->carry.length <= LINE_LIMIT || fail_unclosed(reader, error);
}

static bool take(Reader *reader, Error *error) {
    Slot *slot = &reader->slots[reader->taken++ % reader->slot_count];
    Block *block = reader->current = &slot->block;
    pool_wait(reader->setup.pool, &slot->task);
    if (reader->carry.length == 0 || block->length == 0) return true;
    if (!memchr(block->bytes, '"', block->length)) { /* still within the quotes */
        block_forget(block);
        return true;
    }
    if (!block_prepend(block, reader->carry.data, reader->carry.length)) return FAIL_MEMORY(error);
    buffer_clear(&reader->carry);
    block_parse(block, &reader->input.plan);
    return true;
}

static bool finish_file(Reader *reader, Error *error) {
    Input *input = &reader->input;
    bool truncated = source_facts(input->source)->truncated;
    if (reader->source_failed) *error = reader->source_error;
    if (reader->source_failed || !input_check_end(input, error)) {
        error_prefix(error, "%s", input->name);
        return false;
    }
    if (reader->carry.length && !truncated) return fail_unclosed(reader, error);
    reader->bad_rows += reader->carry.length || input->lost_line;
    reader_end_file(reader);
    return true;
}

static void note_new_key(Reader *reader) {
    if (!reader->current->new_key || reader->noted_new_key) return;
    reader->noted_new_key = true;
    Buffer key = {0};
    cell_show(text_of(reader->current->new_key), &key);
    if (!key.failed)
        reader_add_note(reader,
                        "left out the key %s, which the first rows lack; --columns can name it",
                        key.data);
    buffer_free(&key);
}

/* Takes the next block or ends the file; `moved` is false if neither could be done in time. */
static bool advance(Reader *reader, double deadline, bool *moved, Error *error) {
    *moved = false;
    if (!reader->started && !reader_start_file(reader, deadline, error)) return false;
    if (!reader->started) return true;
    issue(reader, deadline);
    *moved = reader->issued != reader->taken || reader->exhausted;
    if (reader->issued != reader->taken) return take(reader, error);
    return !reader->exhausted || finish_file(reader, error);
}

static void give(Reader *reader, ShoalRows *rows) {
    const Block *block = reader->current;
    note_new_key(reader);
    if (!block->reordered)
        mark_remember_start(&reader->marks[reader->file], reader->input.layout,
                            (ShoalText){block->bytes, block->length - block->supplied_end},
                            block->offset);
    *rows = block->rows;
}

bool reader_next(Reader *reader, int wait_ms, ShoalRows *rows, ReadState *state, Error *error) {
    const ReaderSetup *setup = &reader->setup;
    double deadline = wait_ms < 0 ? INFINITY : clock_seconds() + wait_ms * 1e-3;
    *rows = (ShoalRows){0};
    *state = READ_WAITING;
    for (bool moved = true; moved;) {
        if (reader->current && !release(reader, error)) return false;
        if (reader->file == setup->path_count) {
            *state = READ_ENDED;
            break;
        }
        if (!reader->current && !advance(reader, deadline, &moved, error)) return false;
        if (reader->current && reader->current->rows.count) {
            give(reader, rows);
            *state = READ_ROWS;
            break;
        }
        if (setup->interrupted && atomic_load(setup->interrupted)) break;
    }
    return true;
}
