/* JSON Lines. simdjson reads a line; the lines after it that differ only in their values, as most
 * do, are then matched against it. */
#include "io/grid.h"

#include "base/text.h"
#include "io/csv.h"
#include "io/json_walk.h"
#include "io/scan.h"

#include <stdlib.h>

enum { CELL_BUDGET = 1 << 17 };

/* One value of the model line, and the bytes between the last value and it. */
typedef struct Step {
    ShoalText before;
    uint32_t place;
    bool watched; /* the head lacked its key, so a number here is news */
} Step;

typedef struct JsonState {
    JsonWalker *walker;
    Step *steps;
    size_t step_count, step_capacity;
    ShoalText ending; /* of the model line, or missing if there is none */
    uint32_t *line_ends;
    size_t line_capacity;
} JsonState;

typedef struct Pass {
    Block *block;
    const Plan *plan;
    JsonState *state;
    Names wanted;       /* each name's place in a row's marks */
    uint32_t *row;      /* the marks of the row being read */
    size_t spill;       /* where the next unescaped string goes, behind the block's text */
    const char *nested; /* a wanted key that held an object or an array */

} Pass;

static inline void set_cell(uint32_t *row, uint32_t place, size_t start, size_t end) {
    row[place] = (uint32_t)start - 1;
    row[place + 1] = (uint32_t)end;
}

static inline bool starts_number(char first) {
    return is_digit(first) || first == '-';
}

/* Notes the first number under a key that the head lacked, and says whether to keep watching. */
static bool watch_key(Pass *pass, const JsonItem *item) {
    Block *block = pass->block;
    if (block->new_key || !pass->plan->takes_all_numbers ||
        names_find(&pass->plan->names, item->key) != NO_FIELD)
        return false;
    if (starts_number(item->raw.bytes[0]))
        block->new_key = arena_copy(&block->arena, item->key.bytes, item->key.length);
    return !block->new_key;
}

static void take_item(void *argument, const JsonItem *item) {
    Pass *pass = argument;
    Block *block = pass->block;
    JsonState *state = pass->state;
    uint32_t place = names_find(&pass->wanted, item->key);
    if (json_is_container(item)) {
        if (place != NO_FIELD) pass->nested = pass->plan->wanted_names[place / 2];
        return;
    }
    if (RESERVE(state->steps, state->step_capacity, state->step_count + 1)) {
        ShoalText before = {state->ending.bytes, (size_t)(item->raw.bytes - state->ending.bytes)};
        state->steps[state->step_count++] =
            (Step){before, place, place == NO_FIELD && watch_key(pass, item)};
        state->ending.bytes = item->raw.bytes + item->raw.length;
    } else block->arena.failed = true;
    if (place == NO_FIELD) return;
    size_t quoted = item->raw.bytes[0] == '"',
           start = (size_t)(item->raw.bytes - block->bytes) + quoted;
    if (item->text.length + 2 * quoted != item->raw.length) {
        start = pass->spill;
        memcpy(block->bytes + start, item->text.bytes, item->text.length);
        pass->spill += item->text.length;
    }
    set_cell(pass->row, place, start, start + item->text.length);
}

static void clear_row(const Pass *pass) {
    for (uint32_t i = 0; i < pass->plan->wanted_count; i++) set_cell(pass->row, 2 * i, 0, 0);
}

static bool fail_nested(const char *key, Error *error) {
    Buffer message = {0};
    cell_show(text_of(key), &message);
    buffer_text(&message, " holds an object or an array");
    return fail_with(&message, SHOAL_BAD_DATA, error);
}

/* Reads a line in full, and makes it the model. */
static bool read_line(Pass *pass, Extent extent) {
    Block *block = pass->block;
    JsonState *state = pass->state;
    ShoalText line = {block->bytes + extent.start, extent.end - extent.start};
    if (csv_is_blank(line, ' ', 1)) return false;
    state->step_count = 0;
    state->ending.bytes = line.bytes;
    pass->nested = NULL;

    clear_row(pass);
    Error cause;
    bool read = json_walk(state->walker, line, take_item, pass, &cause);
    if (read && pass->nested) read = fail_nested(pass->nested, &cause);
    state->ending.length = (size_t)(line.bytes + line.length - state->ending.bytes);
    if (!read) state->ending.bytes = NULL;
    if (read) return true;
    block->arena.failed |= cause.status == SHOAL_NO_MEMORY;
    Error *error = block_reject(block, pass->plan, extent.start);
    if (error) *error = cause;
    return false;
}

typedef signed char Bytes __attribute__((vector_size(16)));

ALWAYS_INLINE Bytes load(const char *at) {
    Bytes bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* The place of the first byte that a comparison set, or 16. */
ALWAYS_INLINE size_t first_set(Bytes flags) {
#if SIMD_X86
    typedef char Chars __attribute__((vector_size(16)));
    return (size_t)__builtin_ctz((unsigned)__builtin_ia32_pmovmskb128((Chars)flags) | 1 << 16);
#else
    size_t place = 0;
    while (place < sizeof flags && !flags[place]) place++;
    return place;
#endif
}

/* The line's end stops each of these, being a control character that no model has in its midst. */
ALWAYS_INLINE bool same_bytes(const char *at, ShoalText model) {
    for (size_t done = 0;; done += sizeof(Bytes)) {
        size_t same = first_set(load(at + done) != load(model.bytes + done));
        if (done + same >= model.length) return true;
        if (same < sizeof(Bytes)) return false;
    }
}

/* Stops at a quote, and at anything for which simdjson is needed: escapes, controls and UTF-8. */
ALWAYS_INLINE const char *string_end(const char *at) {
    for (;; at += sizeof(Bytes)) {
        Bytes bytes = load(at);
        size_t place = first_set((bytes == '"') | (bytes == '\\') | (bytes < ' '));
        if (place < sizeof(Bytes)) return at + place;
    }
}

ALWAYS_INLINE const char *token_end(const char *at) {
    for (;; at += sizeof(Bytes)) {
        Bytes bytes = load(at);
        size_t place =
            first_set((bytes <= '"') | (bytes == ',') | (bytes == ':') | ((bytes | 0x20) >= '{'));
        if (place < sizeof(Bytes)) return at + place;
    }
}

static inline bool match_line(const Pass *pass, Extent extent) {
    const JsonState *state = pass->state;
    const char *bytes = pass->block->bytes, *at = bytes + extent.start;
    uint32_t *restrict row = pass->row;
    if (!state->ending.bytes) return false;
    clear_row(pass);
    for (const Step *step = state->steps, *last = step + state->step_count; step < last; step++) {
        if (!same_bytes(at, step->before)) return false;
        const char *start = at + step->before.length, *end;
        if (*start == '"') {
            end = string_end(++start);
            if (*end != '"') return false;
            at = end + 1;
        } else if ((at = end = token_end(start)) == start) return false;
        if (step->place != NO_FIELD)
            set_cell(row, step->place, (size_t)(start - bytes), (size_t)(end - bytes));
        else if (step->watched && at == end && starts_number(*start)) return false;
    }
    return (size_t)(bytes + extent.end - at) == state->ending.length &&
           same_bytes(at, state->ending);
}

static JsonState *state_of(Block *block) {
    if (!block->json) block->json = NEW(JsonState, 1);
    JsonState *state = block->json;
    if (!state) return NULL;
    if (!state->walker) state->walker = json_walker_new();
    if (!state->walker || !RESERVE(state->steps, state->step_capacity, 1) ||
        !RESERVE(state->line_ends, state->line_capacity, block->length + MARGIN))
        return NULL;
    state->ending.bytes = NULL;
    return state;
}

bool jsonl_parse(Block *block, const Plan *plan) {
    Pass pass = {block, plan, state_of(block), .spill = block->length};
    uint32_t *places = ARENA_NEW(&block->arena, uint32_t, plan->wanted_count);
    if (!pass.state || !names_init(&pass.wanted, plan->wanted_count, &block->arena) ||
        (memchr(block->bytes, '\\', block->length) &&
         !block_reserve_text(block, 2 * block->length)))
        return false;
    for (uint32_t i = 0; i < plan->wanted_count; i++)
        places[i] = names_add(&pass.wanted, text_of(plan->wanted_names[i]), 2 * i);
    Scan scan = {.simd = plan->simd, .marks = pass.state->line_ends};
    scan_text(&scan, block->bytes, block->length);

    /* Short lines under many keys would give far more cells than the block has bytes. */
    size_t width = 2 * plan->wanted_count, count = 0;
    size_t lines = MIN(scan.row_count, CELL_BUDGET / (plan->wanted_count + 1) + 1);
    if (!block_reserve_rows(block, plan, lines) ||
        !RESERVE(block->marks, block->mark_capacity, lines * width + 1))
        return false;
    for (; block->lines < lines && !block->failed; block->lines++) {
        Extent extent = {(uint32_t)block->consumed, scan.marks[block->lines] + 1};
        block->consumed = extent.end;
        pass.row = block->marks + count * width;
        if (!match_line(&pass, extent) && !read_line(&pass, extent)) continue;
        block->firsts[count] = (uint32_t)(count * width);
        block->extents[count++] = extent;
    }
    block->full = lines < scan.row_count;
    block->rows.count = count;
    grid_convert(block, plan, &(Grid){places, scan.ascii && pass.spill == block->length, true});
    if (plan->records) block_own_records(block);
    return true;
}

void jsonl_release(Block *block) {
    if (!block->json) return;
    json_walker_free(block->json->walker);
    free(block->json->steps);
    free(block->json->line_ends);
    free(block->json);
}
