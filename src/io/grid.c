/* Turns the located cells of a block into numbers, texts, weights and times. */
#include "io/block.h"
#include "io/decimal.h"
#include "io/timestamp.h"

#include <math.h>

static inline ShoalText cell_at(const Block *block, size_t row, uint32_t place) {
    const uint32_t *marks = block->marks + block->firsts[row] + place;
    uint32_t start = marks[0] + 1;
    return (ShoalText){block->bytes + start, marks[1] - start};
}

/* Sheds a CR and a pair of quotes without a branch. The cell has a margin, should it be empty. */
ALWAYS_INLINE ShoalText shed(ShoalText cell) {
    cell.length -= (cell.length > 0) & (cell.bytes[(ptrdiff_t)cell.length - 1] == '\r');
    size_t quoted = (cell.length > 1) & (cell.bytes[0] == '"') &
                    (cell.bytes[(ptrdiff_t)cell.length - 1] == '"');
    return (ShoalText){cell.bytes + quoted, cell.length - 2 * quoted};
}

/* A number's cell, with one space of padding gone as well. */
ALWAYS_INLINE ShoalText shed_number(ShoalText cell) {
    cell = shed(cell);
    size_t padded = (cell.length > 0) & (cell.bytes[0] == ' ');
    return (ShoalText){cell.bytes + padded, cell.length - padded};
}

/* Some rows, and some of the wanted numbers of each: all of them, unless there is one row. */
typedef struct Strip {
    size_t row, rows, column, columns;
    const uint32_t *places; /* of those columns */
    double *numbers;
} Strip;

ALWAYS_INLINE void stage_cell(const char *bytes, const uint32_t *edges, bool plain, Decimal *out) {
    uint32_t end = edges[1], length = end - edges[0] - 1;
    ShoalText cell = {bytes + end - length, length};
    if (!plain) cell = shed_number(cell);
    *out = decimal_stage(cell.bytes + cell.length, cell.length);
}

/* The inner loop runs along the longer side. */
ALWAYS_INLINE void stage(const Block *block, Strip strip, bool plain, Decimal *restrict staged) {
    const char *bytes = block->bytes;
    const uint32_t *firsts = block->firsts + strip.row;
    for (size_t row = 0; row < strip.rows && strip.rows < strip.columns; row++) {
        const uint32_t *marks = block->marks + firsts[row];
#pragma GCC unroll 4
        for (size_t column = 0; column < strip.columns; column++)
            stage_cell(bytes, marks + strip.places[column], plain, staged++);
    }
    for (size_t column = 0; column < strip.columns && strip.rows >= strip.columns; column++) {
        const uint32_t *marks = block->marks + strip.places[column];
        Decimal *out = staged + column;
#pragma GCC unroll 4
        for (size_t row = 0; row < strip.rows; row++, out += strip.columns)
            stage_cell(bytes, marks + firsts[row], plain, out);
    }
}

/* A cell of a strip that has no number yet. */
typedef struct Leftover {
    uint16_t row, column;
} Leftover;

static size_t find_leftovers(Strip strip, Leftover *leftovers) {
    size_t count = 0;
    for (size_t row = 0; row < strip.rows; row++)
        for (size_t column = 0; column < strip.columns; column++) {
            leftovers[count] = (Leftover){(uint16_t)row, (uint16_t)column};
            count += isnan(*strip.numbers++) != 0;
        }
    return count;
}

/* Reads the long decimals among the leftovers, and gives how many are still left. */
static size_t convert_long(const Block *block, const Plan *plan, Strip strip, Leftover *leftovers,
                           size_t count) {
    _Alignas(64) Decimal fronts[DECIMAL_BATCH], backs[DECIMAL_BATCH];
    bool any_long = false;
    for (size_t i = 0; i < count; i++) {
        ShoalText cell = shed_number(
            cell_at(block, strip.row + leftovers[i].row, strip.places[leftovers[i].column]));
        size_t excess = cell.length - DECIMAL_WIDTH;
        bool is_long = excess - 1 < DECIMAL_WIDTH;
        any_long |= is_long;
        backs[i] = decimal_stage(cell.bytes + cell.length, is_long ? DECIMAL_WIDTH : 0);
        fronts[i] = decimal_stage(cell.bytes + cell.length - DECIMAL_WIDTH, excess);
    }
    if (!any_long) return count;
    double numbers[DECIMAL_BATCH];
    decimals_parse_long(plan->simd, fronts, backs, count, plan->layout->dialect.decimal_mark,
                        numbers);
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        Leftover cell = leftovers[i];
        strip.numbers[cell.row * strip.columns + cell.column] = numbers[i];
        leftovers[left] = cell;
        left += isnan(numbers[i]) != 0;
    }
    return left;
}

static void convert_leftovers(Block *block, const Plan *plan, Strip strip) {
    const Dialect *dialect = &plan->layout->dialect;
    Leftover leftovers[DECIMAL_BATCH + 1];
    size_t count = find_leftovers(strip, leftovers);
    if (plan->simd != SIMD_BASELINE) count = convert_long(block, plan, strip, leftovers, count);
    for (size_t i = 0; i < count; i++) {
        size_t row = leftovers[i].row, column = leftovers[i].column;
        ShoalText cell = cell_bare(cell_at(block, strip.row + row, strip.places[column]), dialect);
        Fault fault = cell_read_number(cell, dialect, plan->missing,
                                       &strip.numbers[row * strip.columns + column]);
        if (fault)
            block_reject_cell(block, plan, strip.row + row, strip.column + column, cell, fault);
    }
}

static void convert_strip(Block *block, const Plan *plan, bool plain, Strip strip) {
    _Alignas(64) Decimal staged[DECIMAL_BATCH];
    size_t count = strip.rows * strip.columns;
    if (plain) stage(block, strip, true, staged);
    else stage(block, strip, false, staged);
    if (!decimals_parse(plan->simd, staged, count, plan->layout->dialect.decimal_mark,
                        strip.numbers))
        convert_leftovers(block, plan, strip);
    for (size_t i = 0; i < plan->missing->number_count; i++) {
        double missing = plan->missing->numbers[i];
        for (size_t j = 0; j < count; j++)
            strip.numbers[j] = strip.numbers[j] == missing ? NAN : strip.numbers[j];
    }
}

static void convert_numbers(Block *block, const Plan *plan, const Grid *grid) {
    size_t width = plan->number_count, count = block->rows.count,
           rows = MAX(DECIMAL_BATCH / width, 1);
    for (size_t row = 0; row < count; row += rows) {
        for (size_t column = 0; column < width; column += DECIMAL_BATCH)
            convert_strip(block, plan, grid->plain,
                          (Strip){row, MIN(rows, count - row), column,
                                  MIN(DECIMAL_BATCH, width - column), grid->places + column,
                                  block->numbers + row * width + column});
        if (block->failed && block->failed_at <= block->extents[row].start) return;
    }
}

static ShoalText read_text(Block *block, const Plan *plan, size_t row, size_t wanted,
                           ShoalText cell) {
    ShoalText text;
    Fault fault = cell_text(cell, &plan->layout->dialect, &block->arena, &text);
    if (fault) block_reject_cell(block, plan, row, wanted, text, fault);
    return missing_word(plan->missing, text) ? (ShoalText){0} : text;
}

static void convert_texts(Block *block, const Plan *plan, const Grid *grid, size_t wanted,
                          ShoalText *out, size_t stride) {
    const bool *may_be_missing = plan->missing->starts;
    const bool plain = grid->plain, ascii = grid->ascii;
    const uint32_t place = grid->places[wanted];
    for (size_t row = 0, count = block->rows.count; row < count; row++, out += stride) {
        ShoalText cell = cell_at(block, row, place), text = plain ? cell : shed(cell);
        unsigned char first = text.bytes[0], last = text.bytes[(ptrdiff_t)text.length - 1];
        bool ready = text.length && first > ' ' && last > ' ' &&
                     !(may_be_missing[first] && missing_word(plan->missing, text));
        if (!plain || !ascii)
            for (size_t i = 0; i < text.length; i++)
                ready &= (unsigned char)text.bytes[i] < 0x80 && text.bytes[i] != '"';
        *out = ready ? text : read_text(block, plan, row, wanted, cell);
    }
}

void block_take_weight(Block *block, const Plan *plan, size_t row, ShoalText cell) {
    Fault fault =
        cell_read_number(cell, &plan->layout->dialect, plan->missing, &block->weights[row]);
    if (!(block->weights[row] >= 0))
        block_reject_cell(block, plan, row, plan->wanted_count - plan->time_count - 1, cell,
                          fault == FAULT_AMBIGUOUS ? fault : FAULT_NOT_WEIGHT);
}

void block_take_time(Block *block, const Plan *plan, size_t row, const ShoalText *cells) {
    size_t wanted = plan->wanted_count - plan->time_count;
    for (size_t i = 0; i < plan->time_count; i++)
        if (missing_word(plan->missing, cells[i])) {
            block_reject_cell(block, plan, row, wanted + i, cells[i], FAULT_NOT_TIME);
            return;
        }
    char joined[TIME_TEXT_SIZE];
    ShoalText text = timestamp_join(cells, plan->time_count, joined);
    if (!timestamp_parse(text, plan->options->time_format, plan->layout->dialect.decimal_mark,
                         &block->times[row]))
        block_reject_cell(block, plan, row, wanted, text, FAULT_NOT_TIME);
}

static void convert_roles(Block *block, const Plan *plan, const uint32_t *places) {
    size_t count = plan->weight_count + plan->time_count;
    for (size_t row = 0; row < block->rows.count && count; row++) {
        ShoalText cells[1 + TIME_PARTS];
        for (size_t i = 0; i < count; i++)
            cells[i] = cell_bare(cell_at(block, row, places[i]), &plan->layout->dialect);
        if (plan->weight_count) block_take_weight(block, plan, row, cells[0]);
        if (plan->time_count) block_take_time(block, plan, row, cells + plan->weight_count);
    }
}

void grid_convert(Block *block, const Plan *plan, const Grid *grid) {
    if (block->rows.count == 0) return;
    if (plan->number_count) convert_numbers(block, plan, grid);
    size_t wanted = plan->number_count;
    for (size_t i = 0; i < plan->text_count; i++)
        convert_texts(block, plan, grid, wanted++, block->texts + i, plan->text_count);
    if (plan->group_count) convert_texts(block, plan, grid, wanted++, block->groups, 1);
    convert_roles(block, plan, grid->places + wanted);
}
