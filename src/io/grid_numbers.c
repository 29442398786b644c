/* Numbers are read a strip at a time by the cheapest vector code that fits. What that leaves over
 * is read a cell at a time. */
#include "io/decimal.h"
#include "io/grid.h"

#include <math.h>

/* A number's cell, with the spaces before it gone as well. */
ALWAYS_INLINE ShoalText shed_number(ShoalText cell) {
    cell = shed(cell);
    while (cell.bytes[0] == ' ' && cell.length) cell = (ShoalText){cell.bytes + 1, cell.length - 1};
    return cell;
}

/* Some rows, and some of the wanted numbers of each: all of them, unless there is one row. */
typedef struct Strip {
    size_t row, rows, column, columns;
    const uint32_t *places; /* of those columns */
    double *numbers;
} Strip;

typedef union Staged {
    ShortDecimals shorts;
    Decimal wides[DECIMAL_BATCH];
} Staged;

ALWAYS_INLINE void stage_cell(const char *bytes, const uint32_t *edges, bool plain, bool wide,
                              Staged *restrict staged, size_t i) {
    uint32_t end = edges[1], length = end - edges[0] - 1;
    ShoalText cell = {bytes + end - length, length};
    if (!plain) cell = shed_number(cell);
    if (wide) {
        staged->wides[i] = decimal_stage(cell.bytes + cell.length, cell.length);
        return;
    }
    const uint32_t own_edges[] = {UINT32_MAX, (uint32_t)cell.length};
    memcpy(staged->shorts.texts[i], cell.bytes + cell.length - SHORT_WIDTH, SHORT_WIDTH);
    memcpy(staged->shorts.edges[i], plain ? edges : own_edges, sizeof own_edges);
}

/* The inner loop runs along the longer side. */
ALWAYS_INLINE void stage(const Block *block, Strip strip, bool plain, bool wide,
                         Staged *restrict staged) {
    const char *bytes = block->bytes;
    const uint32_t *firsts = block->firsts + strip.row;
    for (size_t row = 0; row < strip.rows && strip.rows < strip.columns; row++) {
        const uint32_t *marks = block->marks + firsts[row];
#pragma GCC unroll 4
        for (size_t column = 0; column < strip.columns; column++)
            stage_cell(bytes, marks + strip.places[column], plain, wide, staged,
                       row * strip.columns + column);
    }
    for (size_t column = 0; column < strip.columns && strip.rows >= strip.columns; column++) {
        const uint32_t *marks = block->marks + strip.places[column];
#pragma GCC unroll 4
        for (size_t row = 0; row < strip.rows; row++)
            stage_cell(bytes, marks + firsts[row], plain, wide, staged,
                       row * strip.columns + column);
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
static size_t convert_long(const Block *block, const Plan *plan, Strip strip, bool plain,
                           Leftover *leftovers, size_t count) {
    _Alignas(64) Decimal fronts[DECIMAL_BATCH], backs[DECIMAL_BATCH];
    bool any_long = false;
    for (size_t i = 0; i < count; i++) {
        ShoalText cell =
            cell_at(block, strip.row + leftovers[i].row, strip.places[leftovers[i].column]);
        if (!plain) cell = shed_number(cell);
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

static void convert_leftovers(Block *block, const Plan *plan, Strip strip, bool plain) {
    const Dialect *dialect = &plan->layout->dialect;
    Leftover leftovers[DECIMAL_BATCH + 1];
    size_t count = find_leftovers(strip, leftovers);
    if (plan->simd != SIMD_BASELINE)
        count = convert_long(block, plan, strip, plain, leftovers, count);
    for (size_t i = 0; i < count; i++) {
        size_t row = leftovers[i].row, column = leftovers[i].column;
        ShoalText cell = cell_bare(cell_at(block, strip.row + row, strip.places[column]), dialect);
        Fault fault = cell_read_number(cell, dialect, plan->missing,
                                       &strip.numbers[row * strip.columns + column]);
        if (fault)
            block_reject_cell(block, plan, strip.row + row, strip.column + column, cell, fault);
    }
}

static bool mostly_short(const ShortDecimals *cells, size_t count) {
    enum { FEW = 16 };
    size_t longer = 0;
    for (size_t i = 0; i < count; i++)
        longer += cells->edges[i][1] - cells->edges[i][0] > SHORT_WIDTH + 1;
    return longer <= count / FEW;
}

/* False if cells are left over. Once short cells prove too few, `wide` says so for later strips. */
ALWAYS_INLINE bool convert_decimals(const Block *block, const Plan *plan, Strip strip, bool plain,
                                    bool *wide) {
    Staged staged;
    size_t count = strip.rows * strip.columns;
    char mark = plan->layout->dialect.decimal_mark;
    if (!*wide) {
        stage(block, strip, plain, false, &staged);
        if (decimals_parse_short(plan->simd, &staged.shorts, count, mark, strip.numbers))
            return true;
        if (mostly_short(&staged.shorts, count)) return false;
        *wide = true;
    }
    stage(block, strip, plain, true, &staged);
    return decimals_parse(plan->simd, staged.wides, count, mark, strip.numbers);
}

static void reject_lost_digits(Block *block, const Plan *plan, Strip strip) {
    for (size_t i = 0; i < strip.rows * strip.columns; i++) {
        if (!(fabs(strip.numbers[i]) >= LONG_INTEGER)) continue;
        size_t row = strip.row + i / strip.columns, column = i % strip.columns;
        ShoalText cell =
            cell_bare(cell_at(block, row, strip.places[column]), &plan->layout->dialect);
        if (cell_lost_digits(cell, strip.numbers[i]))
            block_reject_cell(block, plan, row, strip.column + column, cell, FAULT_TOO_LONG);
    }
}

static void convert_strip(Block *block, const Plan *plan, bool plain, bool *wide, Strip strip) {
    size_t count = strip.rows * strip.columns;
    if (!(plain ? convert_decimals(block, plan, strip, true, wide)
                : convert_decimals(block, plan, strip, false, wide)))
        convert_leftovers(block, plan, strip, plain);
    for (size_t i = 0; i < plan->missing->number_count; i++) {
        double missing = plan->missing->numbers[i];
        for (size_t j = 0; j < count; j++)
            strip.numbers[j] = strip.numbers[j] == missing ? NAN : strip.numbers[j];
    }
    if (plan->counts_values) reject_lost_digits(block, plan, strip);
}

void grid_convert_numbers(Block *block, const Plan *plan, const Grid *grid) {
    size_t width = plan->number_count, count = block->rows.count,
           rows = MAX(DECIMAL_BATCH / width, 1);
    bool wide = false;
    for (size_t row = 0; row < count; row += rows) {
        for (size_t column = 0; column < width; column += DECIMAL_BATCH)
            convert_strip(block, plan, grid->plain, &wide,
                          (Strip){row, MIN(rows, count - row), column,
                                  MIN(DECIMAL_BATCH, width - column), grid->places + column,
                                  block->numbers + row * width + column});
        if (block->failed && block->failed_at <= block->extents[row].start) return;
    }
}
