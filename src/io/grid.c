/* Turns the located cells of a block into numbers, texts, weights and times. */
#include "io/block.h"
#include "io/decimal.h"
#include "io/timestamp.h"

#include <math.h>

/* Cells staged at a time, so that they stay in the first-level cache. */
enum { STRIP = 512 };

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

/* Some rows, and some of the wanted numbers of each: all of them, unless there is one row. */
typedef struct Strip {
    size_t row, rows, column, columns;
} Strip;

ALWAYS_INLINE void stage(const Block *block, const uint32_t *places, Strip strip, bool plain,
                         Decimal *restrict staged) {
    const char *bytes = block->bytes;
    const uint32_t *firsts = block->firsts + strip.row;
    for (size_t column = 0; column < strip.columns; column++) {
        const uint32_t *marks = block->marks + places[strip.column + column];
        Decimal *out = staged + column;
#pragma GCC unroll 4
        for (size_t row = 0; row < strip.rows; row++, out += strip.columns) {
            const uint32_t *edges = marks + firsts[row];
            uint32_t end = edges[1], length = end - edges[0] - 1;
            ShoalText cell = {bytes + end - length, length};
            if (!plain) {
                cell = shed(cell);
                size_t padded = (cell.length > 0) & (cell.bytes[0] == ' ');
                cell = (ShoalText){cell.bytes + padded, cell.length - padded};
            }
            *out = decimal_stage(cell.bytes + cell.length, cell.length);
        }
    }
}

static void finish_strip(Block *block, const Plan *plan, const Grid *grid, Strip strip,
                         double *numbers) {
    const Dialect *dialect = &plan->layout->dialect;
    for (size_t row = strip.row; row < strip.row + strip.rows; row++)
        for (size_t column = strip.column; column < strip.column + strip.columns;
             column++, numbers++) {
            if (!isnan(*numbers)) {
                if (missing_number(plan->missing, *numbers)) *numbers = NAN;
                continue;
            }
            ShoalText cell = cell_bare(cell_at(block, row, grid->places[column]), dialect);
            Fault fault = cell_read_number(cell, dialect, plan->missing, numbers);
            if (fault) block_reject_cell(block, plan, row, column, cell, fault);
        }
}

static void convert_strip(Block *block, const Plan *plan, const Grid *grid, Strip strip) {
    _Alignas(64) Decimal staged[STRIP];
    if (grid->plain) stage(block, grid->places, strip, true, staged);
    else stage(block, grid->places, strip, false, staged);
    double *numbers = block->numbers + strip.row * plan->number_count + strip.column;
    if (!decimals_parse(plan->simd, staged, strip.rows * strip.columns,
                        plan->layout->dialect.decimal_mark, numbers) ||
        plan->missing->number_count)
        finish_strip(block, plan, grid, strip, numbers);
}

static void convert_numbers(Block *block, const Plan *plan, const Grid *grid) {
    size_t width = plan->number_count, count = block->rows.count, rows = MAX(STRIP / width, 1);
    for (size_t row = 0; row < count; row += rows) {
        for (size_t column = 0; column < width; column += STRIP)
            convert_strip(block, plan, grid,
                          (Strip){row, MIN(rows, count - row), column, MIN(STRIP, width - column)});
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
