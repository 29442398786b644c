#include "io/grid.h"

#include "io/timestamp.h"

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
    if (plan->number_count) grid_convert_numbers(block, plan, grid);
    size_t wanted = plan->number_count;
    for (size_t i = 0; i < plan->text_count; i++)
        convert_texts(block, plan, grid, wanted++, block->texts + i, plan->text_count);
    if (plan->group_count) convert_texts(block, plan, grid, wanted++, block->groups, 1);
    convert_roles(block, plan, grid->places + wanted);
}
