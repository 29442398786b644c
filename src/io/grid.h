/* The located cells of a block, and turning them into numbers, texts, weights and times. */
#pragma once

#include "io/block.h"

/* Cell w of row r runs from just after marks[k] to marks[k + 1], with k = firsts[r] + places[w]. */
typedef struct Grid {
    const uint32_t *places;
    bool ascii;
    bool plain; /* no cell has quotes or a CR to shed */
} Grid;

void grid_convert(Block *block, const Plan *plan, const Grid *grid);
void grid_convert_numbers(Block *block, const Plan *plan, const Grid *grid);

static inline ShoalText cell_at(const Block *block, size_t row, uint32_t place) {
    const uint32_t *marks = block->marks + block->firsts[row] + place;
    uint32_t start = marks[0] + 1;
    return (ShoalText){block->bytes + start, marks[1] - start};
}

/* Sheds a CR and a pair of quotes. The cells of a column are alike, so the branches are foreseen.
 */
ALWAYS_INLINE ShoalText shed(ShoalText cell) {
    if (cell.length && cell.bytes[cell.length - 1] == '\r') cell.length--;
    if (cell.bytes[0] == '"' && cell.length > 1 && cell.bytes[cell.length - 1] == '"')
        return (ShoalText){cell.bytes + 1, cell.length - 2};
    return cell;
}
