#include "io/input.h"

#include "base/clock.h"
#include "io/csv.h"
#include "io/scan.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The head is cut at fixed sizes, so that what it tells does not hang on how it arrived. */
enum { HEAD_FIRST = 32 << 10, HEAD_FULL = 2 << 20, HEAD_GROWTH = 8, ENOUGH_ROWS = 20 };
enum { LOOK_AHEAD = 512 };

/* How long a live input is given to fill the head. */
#define HEAD_PATIENCE 0.25

bool input_read_head(Input *input, size_t goal, double deadline, bool *grew, Error *error) {
    Buffer *head = &input->head;
    *grew = false;
    if (head->length >= goal || input->drained) return true;
    size_t room = MIN(goal - head->length, HEAD_FULL);
    Reading reading = {buffer_room(head, room + MARGIN), room, .deadline = deadline};
    if (!reading.bytes) return FAIL_MEMORY(error);
    if (!source_read(input->source, &reading, error)) return false;
    buffer_advance(head, reading.length);
    memset(head->data + head->length, 0, MARGIN);
    input->drained = reading.state == READ_ENDED;
    *grew = reading.state != READ_WAITING;
    return true;
}

static bool wants_more(const Layout *layout, size_t goal, bool needs_types) {
    if (layout->unfinished) return true;
    if (goal >= HEAD_FULL || layout->format == FORMAT_NPY) return false;
    bool undecided = layout->rows_seen < ENOUGH_ROWS;
    for (size_t i = 0; i < layout->field_count && needs_types; i++)
        undecided |= field_type(&layout->fields[i]) == FIELD_EMPTY && !layout->fields[i].nameless;
    return undecided;
}

static void adopt(Input *input, Layout *layout) {
    const SourceFacts *facts = source_facts(input->source);
    input->layout = layout;
    input->offset = input->exact = layout->data_start;
    input->end = facts->plain ? facts->size : UINT64_MAX;
    if (layout->format == FORMAT_NPY)
        input->end = layout->data_start + layout->array.rows * layout->array.row_size;
    if (layout->format == FORMAT_NONE) input->end = input->offset;
}

static bool try_head(Input *input, Head head, bool needs_types, Error *error) {
    bool full = input->head.length >= input->head_goal;
    head.text = (ShoalText){input->head.data, input->head.length};
    head.whole = input->drained;
    Layout *layout = NEW(Layout, 1);
    if (!layout) return FAIL_MEMORY(error);
    bool detected = layout_detect(&head, layout, error);
    if (detected && !layout->unfinished &&
        !(full && wants_more(layout, input->head_goal, needs_types))) {
        adopt(input, layout);
        return true;
    }
    layout_free(layout);
    if (detected && full && input->head_goal > (size_t)2 * LINE_LIMIT) return FAIL_LONG_LINE(error);
    if (full) input->head_goal = MIN(input->head_goal * HEAD_GROWTH, (size_t)2 * LINE_LIMIT + 1);
    return detected;
}

static bool trim_totals(Input *input, Error *error) {
    char tail[TOTALS_REACH + 1];
    size_t length = (size_t)MIN(sizeof tail, input->end - input->offset);
    if (!file_read_at(source_facts(input->source)->file, tail, length, input->end - length, error))
        return false;
    size_t kept = csv_before_totals(input->layout, (ShoalText){tail, length});
    input->has_totals = kept < length;
    input->end -= length - kept;
    return true;
}

bool input_detect(Input *input, Head head, bool needs_types, double deadline, Error *error) {
    if (input->head_goal == 0) input->head_goal = HEAD_FIRST;
    while (!input->layout) {
        bool grew, timed = input->quiet_at > 0;
        if (!input_read_head(input, input->head_goal,
                             timed ? fmin(deadline, input->quiet_at) : deadline, &grew, error))
            return false;
        if (grew && !timed)
            input->quiet_at =
                clock_seconds() + (source_facts(input->source)->followed ? 0 : HEAD_PATIENCE);
        bool quiet = !grew && timed && clock_seconds() >= input->quiet_at;
        if (quiet) input->quiet_at = 0;
        if (quiet || input->drained || input->head.length >= input->head_goal) {
            if (!try_head(input, head, needs_types, error)) return false;
        } else if (!grew) return true;
    }
    const NpyArray *array = &input->layout->array;
    const SourceFacts *facts = source_facts(input->source);
    if (facts->plain && input->layout->format == FORMAT_CSV) return trim_totals(input, error);
    if (array->by_column && !facts->plain)
        return FAIL(error, SHOAL_BAD_DATA,
                    "a .npy array in Fortran order must be a plain file; numpy.ascontiguousarray "
                    "gives one that can be piped or compressed");
    return !facts->plain || input->end <= facts->size ||
           FAIL(error, SHOAL_BAD_DATA, "the .npy file is too short for its %" PRIu64 " rows",
                array->rows);
}

bool input_read(Input *input, Reading *reading, Error *error) {
    reading->room = (size_t)MIN(reading->room, input->end - input->offset);
    reading->length = 0;
    reading->state = READ_ENDED;
    if (reading->room && input->offset < input->head.length) {
        reading->length = MIN(reading->room, input->head.length - input->offset);
        reading->state = READ_ROWS;
        memcpy(reading->bytes, input->head.data + input->offset, reading->length);
    } else if (reading->room && !input->drained) {
        buffer_free(&input->head);
        if (!source_read(input->source, reading, error)) return false;
        input->drained = reading->state == READ_ENDED;
    }
    input->offset += reading->length;
    return true;
}

/* ---- Plain files ---- */

static void supply_line_end(Block *block) {
    block->supplied_end = block->bytes[block->length - 1] != '\r';
    if (block->supplied_end) block->bytes[block->length++] = '\n';
}

typedef struct Loading {
    int file;
    const Block *block;
    atomic_flag failed;
    Error *error;
} Loading;

static bool load_stretch(void *argument, size_t first, size_t end) {
    Loading *loading = argument;
    Error error;
    if (file_read_at(loading->file, loading->block->bytes + first, end - first,
                     loading->block->offset + first, &error))
        return true;
    if (!atomic_flag_test_and_set(&loading->failed)) *loading->error = error;
    return false;
}

static bool load_array(const Input *input, uint64_t offset, size_t size, Block *block,
                       Error *error) {
    const Layout *layout = input->layout;
    const NpyArray *array = &layout->array;
    uint64_t first = (offset - layout->data_start + array->row_size - 1) / array->row_size;
    uint64_t last = (offset + size - layout->data_start + array->row_size - 1) / array->row_size;
    size_t length = (size_t)(last - first) * array->row_size;
    if (!block_restart(block, layout->data_start + first * array->row_size, length))
        return FAIL_MEMORY(error);
    block->length = length;
    int file = source_facts(input->source)->file;
    if (!array->by_column)
        return pool_split(input->plan.pool, length, LEAST_VALUES, load_stretch,
                          &(Loading){file, block, ATOMIC_FLAG_INIT, error});
    size_t column_size = length / layout->field_count;
    for (size_t i = 0; i < layout->field_count; i++)
        if (!file_read_at(file, block->bytes + i * column_size, column_size,
                          layout->data_start + (i * array->rows + first) * array->item_size, error))
            return false;
    return true;
}

static bool load_more(const Input *input, Block *block, size_t more, Error *error) {
    uint64_t from = block->offset + block->length;
    more = (size_t)MIN(more, input->end - from);
    if (!block_reserve_text(block, block->length + more + 1)) return FAIL_MEMORY(error);
    block->length += more;
    return file_read_at(source_facts(input->source)->file, block->bytes + block->length - more,
                        more, from, error);
}

bool input_load(const Input *input, uint64_t offset, size_t size, Block *block, Error *error) {
    size = (size_t)MIN(size, input->end - offset);
    if (input->layout->format == FORMAT_NPY) return load_array(input, offset, size, block, error);
    /* The byte before the range tells whether a line starts with it. */
    size_t before = offset == input->exact ? 0 : 1, last = before + size - 1;
    if (!block_restart(block, offset - before, size + LOOK_AHEAD + 2)) return FAIL_MEMORY(error);
    if (!load_more(input, block, size + LOOK_AHEAD, error)) return false;
    size_t start = before ? line_end(block->bytes, 0, block->length) : 0, stop;
    if (start > last) {
        block->length = 0;
        return true;
    }
    while ((stop = line_end(block->bytes, last, block->length)) == NO_LINE_END) {
        size_t beyond = block->length - last;
        if (block->offset + block->length == input->end) {
            supply_line_end(block);
            stop = block->length;
            break;
        }
        if (beyond > LINE_LIMIT) {
            block->overlong = true;
            stop = last_line_end(block->bytes, start, last + 1);
            if (stop == NO_LINE_END) stop = start;
            break;
        }
        if (!load_more(input, block, beyond, error)) return false;
    }
    block->bytes += start;
    block->offset += start;
    block->length = stop - start;
    return true;
}

/* ---- Streams ---- */

/* The length of the block's whole lines, or of its whole rows of an array. */
static size_t whole_part(Input *input, const Block *block) {
    if (input->layout->format == FORMAT_NPY)
        return block->length - block->length % input->layout->array.row_size;
    size_t end = last_line_end(block->bytes, input->searched, block->length);
    /* Totals are held back until it is known whether a row follows. */
    if (end != NO_LINE_END) return csv_before_totals(input->layout, (ShoalText){block->bytes, end});
    input->searched = block->length ? block->length - 1 : 0;
    return 0;
}

static bool cut(Input *input, Block *block, size_t length, ReadState *state, Error *error) {
    buffer_append(&input->tail, block->bytes + length, block->length - length);
    block->length = length;
    *state = length || block->overlong ? READ_ROWS : READ_ENDED;
    return !input->tail.failed || FAIL_MEMORY(error);
}

static bool cut_last(Input *input, Block *block, ReadState *state, Error *error) {
    size_t kept = csv_before_totals(input->layout, (ShoalText){block->bytes, block->length});
    input->has_totals |= kept < block->length;
    block->length = kept;
    input->searched = 0;
    size_t whole = input->layout->format == FORMAT_NPY ? whole_part(input, block) : block->length;
    if (whole && input->layout->format != FORMAT_NPY && block->bytes[whole - 1] != '\n') {
        /* The rest of a line went with the truncation. */
        input->lost_line = source_facts(input->source)->truncated;
        if (!input->lost_line) supply_line_end(block);
        whole = input->lost_line ? whole_part(input, block) : block->length;
    }
    block->length = whole;
    return cut(input, block, whole, state, error);
}

bool input_fill(Input *input, Block *block, size_t size, bool hurried, double deadline,
                ReadState *state, Error *error) {
    if (block->length == 0) {
        if (!block_restart(block, input->offset, size) ||
            (input->tail.length && !block_prepend(block, input->tail.data, input->tail.length)))
            return FAIL_MEMORY(error);
        buffer_clear(&input->tail);
        input->searched = 0;
    }
    for (;;) {
        size_t whole = hurried || block->length >= size ? whole_part(input, block) : 0;
        block->overlong = !whole && block->length > LINE_LIMIT;
        if (block->overlong || (whole && block->length >= size))
            return cut(input, block, whole, state, error);
        size_t room = block->length < size ? size - block->length : MIN(block->length, HEAD_FIRST);
        if (!block_reserve_text(block, block->length + room + 1)) return FAIL_MEMORY(error);
        Reading reading = {block->bytes + block->length, room, .deadline = whole ? 0 : deadline};
        if (!input_read(input, &reading, error)) return false;
        block->length += reading.length;
        *state = reading.state;
        if (reading.state == READ_ENDED) return cut_last(input, block, state, error);
        if (reading.state == READ_WAITING) return !whole || cut(input, block, whole, state, error);
    }
}

bool input_check_end(Input *input, Error *error) {
    const Layout *layout = input->layout;
    const SourceFacts *facts = source_facts(input->source);
    if (layout->format != FORMAT_NPY || input->cut_short) return true;
    if (input->offset < input->end)
        return FAIL(error, SHOAL_BAD_DATA, "the .npy data is too short for its %" PRIu64 " rows",
                    layout->array.rows);
    /* Reading on also makes a decompressor check its sum. */
    char byte;
    Reading reading = {&byte, 1, .deadline = facts->compression ? clock_seconds() + 1 : 0};
    if (!facts->plain && !input->drained && !source_read(input->source, &reading, error))
        return false;
    return !(reading.length || input->head.length > input->end ||
             (facts->plain && facts->size > input->end)) ||
           FAIL(error, SHOAL_BAD_DATA, "more follows the .npy array; a file may hold only one");
}

bool input_look_further(Input *input) {
    if (input->drained || input->head.length < input->head_goal || input->head_goal > LINE_LIMIT)
        return false;
    input->head_goal *= HEAD_GROWTH;
    layout_free(input->layout);
    input->layout = NULL;
    return true;
}

void input_close(Input *input) {
    source_close(input->source);
    buffer_free(&input->head);
    buffer_free(&input->tail);
    *input = (Input){0};
}
