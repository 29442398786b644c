/* NumPy's .npy format: a Python dictionary that describes an array, and then the array's bytes. */
#include "io/block.h"

#include "base/number.h"
#include "io/timestamp.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- The header ---- */

/* What follows a key of the dictionary, or "". */
static const char *value_of(const char *dictionary, const char *key) {
    const char *found = strstr(dictionary, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static bool read_type(const char *type, NpyArray *array) {
    if (strlen(type) < 4 || !strchr("<>|=", type[0]) || !strchr("1248", type[2]) ||
        !strchr("'\"", type[3]))
        return false;
    bool big_host = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    array->swapped = type[0] == (big_host ? '<' : '>');
    array->kind = type[1];
    array->item_size = (size_t)(type[2] - '0');
    if (array->kind == 'b') return array->item_size == 1;
    return array->kind == 'f' ? array->item_size > 1 : array->kind == 'i' || array->kind == 'u';
}

static bool read_shape(const char *shape, uint64_t sizes[2]) {
    if (*shape++ != '(') return false;
    int count = 0;
    for (; count < 2 && is_digit(*shape); count++) {
        char *end;
        sizes[count] = strtoull(shape, &end, 10);
        shape = end + strspn(end, "L, ");
    }
    return count > 0 && *shape == ')';
}

static bool name_columns(Layout *layout, size_t count, Error *error) {
    layout->field_count = count;
    layout->fields = ARENA_NEW(&layout->arena, Field, count);
    if (!layout->fields) return FAIL_MEMORY(error);
    if (!layout_settle_names(layout, error)) return false;
    Buffer header = {0};
    for (size_t i = 0; i < count; i++) {
        layout->fields[i].numbers = 1;
        buffer_text(&header, layout->fields[i].name);
        buffer_char(&header, i + 1 < count ? ',' : '\n');
    }
    if (!header.failed) layout->header = arena_copy(&layout->arena, header.data, header.length);
    buffer_free(&header);
    return layout->header || FAIL_MEMORY(error);
}

static void observe_long_integers(ShoalText head, Layout *layout) {
    const NpyArray *array = &layout->array;
    if (array->kind == 'f' || array->item_size != sizeof(uint64_t)) return;
    size_t count = (head.length - layout->data_start) / sizeof(uint64_t);
    for (size_t i = 0; i < MIN(count, array->rows * layout->field_count); i++) {
        uint64_t bits;
        memcpy(&bits, head.bytes + layout->data_start + i * sizeof bits, sizeof bits);
        if (array->swapped) bits = __builtin_bswap64(bits);
        double size = array->kind == 'i' ? fabs((double)(int64_t)bits) : (double)bits;
        size_t field = array->by_column ? i / array->rows : i % layout->field_count;
        layout->fields[field].too_long |= size >= LONG_INTEGER;
    }
}

bool npy_detect(const Head *head, Layout *layout, Error *error) {
    const unsigned char *bytes = (const unsigned char *)head->text.bytes;
    size_t start = head->text.length > 6 && bytes[6] == 1 ? 10 : 12, length = 0;
    for (size_t i = start; i > 8 && start <= head->text.length; i--)
        length = length << 8 | bytes[i - 1];
    layout->unfinished = start + length > head->text.length;
    if (layout->unfinished)
        return !head->whole || FAIL(error, SHOAL_BAD_DATA, "the .npy header is cut short");
    const char *dictionary = arena_copy(&layout->arena, bytes + start, length);
    if (!dictionary) return FAIL_MEMORY(error);
    uint64_t sizes[2] = {0, 1};
    if (!read_type(value_of(dictionary, "descr"), &layout->array))
        return FAIL(error, SHOAL_BAD_DATA,
                    "this .npy array is not of plain floats, integers or booleans");
    if (!read_shape(value_of(dictionary, "shape"), sizes))
        return FAIL(error, SHOAL_BAD_DATA, "a .npy array must have one or two dimensions");
    if (sizes[1] == 0 || sizes[1] > COLUMN_LIMIT || sizes[0] > UINT64_C(1) << 43)
        return FAIL(error, SHOAL_BAD_DATA,
                    "a .npy array needs 1 to %d columns and at most 2^43 rows", COLUMN_LIMIT);
    layout->format = FORMAT_NPY;
    layout->dialect = (Dialect){',', '.', true};
    layout->array.by_column = sizes[1] > 1 && *value_of(dictionary, "fortran_order") == 'T';
    layout->array.rows = sizes[0];
    layout->array.row_size = sizes[1] * layout->array.item_size;
    layout->data_start = start + length;
    if (!name_columns(layout, sizes[1], error)) return false;
    observe_long_integers(head->text, layout);
    return true;
}

/* ---- The rows ---- */

static double half_to_double(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent ? ldexp(fraction + 1024, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31) size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

#define CONVERT(type, expression)                                                                  \
    for (size_t i = 0; i < count; i++) {                                                           \
        type item;                                                                                 \
        memcpy(&item, items + i * step * sizeof item, sizeof item);                                \
        double number = (double)(expression);                                                      \
        out[i * stride] = number;                                                                  \
        too_large |= fabs(number) > VALUE_LIMIT;                                                   \
    }                                                                                              \
    break

/* Reads every `step`th item into every `stride`th number; false if any is beyond the limit. */
ALWAYS_INLINE bool convert(const NpyArray *array, const char *restrict items, size_t step,
                           size_t count, double *restrict out, size_t stride) {
    int64_t too_large = 0;
    switch (array->item_size << 8 | (unsigned char)array->kind) {
    case 8 << 8 | 'f': CONVERT(double, item);
    case 4 << 8 | 'f': CONVERT(float, item);
    case 2 << 8 | 'f': CONVERT(uint16_t, half_to_double(item));
    case 8 << 8 | 'i': CONVERT(int64_t, item);
    case 4 << 8 | 'i': CONVERT(int32_t, item);
    case 2 << 8 | 'i': CONVERT(int16_t, item);
    case 1 << 8 | 'i': CONVERT(int8_t, item);
    case 8 << 8 | 'u': CONVERT(uint64_t, item);
    case 4 << 8 | 'u': CONVERT(uint32_t, item);
    case 2 << 8 | 'u': CONVERT(uint16_t, item);
    default: CONVERT(uint8_t, item);
    }
    return !too_large;
}

TARGET_AVX2 static bool convert_run_avx2(const NpyArray *array, const char *items, size_t count,
                                         double *out) {
    return convert(array, items, 1, count, out, 1);
}

TARGET_AVX512 static bool convert_run_avx512(const NpyArray *array, const char *items, size_t count,
                                             double *out) {
    return convert(array, items, 1, count, out, 1);
}

static bool convert_spaced(const NpyArray *array, const char *items, size_t step, size_t count,
                           double *out, size_t stride) {
    return convert(array, items, step, count, out, stride);
}

/* A block of an array in Fortran order holds its rows one column after another. */
static const char *item_at(const Block *block, const Layout *layout, size_t field, size_t row) {
    const NpyArray *array = &layout->array;
    size_t index = array->by_column ? field * (block->length / array->row_size) + row
                                    : row * layout->field_count + field;
    return block->bytes + index * array->item_size;
}

static bool convert_column(const Block *block, const Layout *layout, size_t field, size_t row,
                           size_t count, double *out, size_t stride) {
    const NpyArray *array = &layout->array;
    return convert_spaced(array, item_at(block, layout, field, row),
                          array->by_column ? 1 : layout->field_count, count, out, stride);
}

typedef struct Conversion {
    const Block *block;
    const Plan *plan;
} Conversion;

static bool convert_stretch(void *argument, size_t first, size_t end) {
    const Conversion *job = argument;
    const NpyArray *array = &job->plan->layout->array;
    return (job->plan->simd == SIMD_AVX2 ? convert_run_avx2 : convert_run_avx512)(
        array, job->block->bytes + first * array->item_size, end - first,
        job->block->numbers + first);
}

static bool convert_numbers(Block *block, const Plan *plan) {
    const Layout *layout = plan->layout;
    size_t width = plan->number_count, count = block->rows.count;
    bool whole = width == layout->field_count && !layout->array.by_column, within = true;
    for (size_t i = 0; i < width; i++) whole &= plan->fields[i] == i;
    if (whole && plan->simd != SIMD_BASELINE)
        return pool_split(plan->pool, count * width, LEAST_VALUES, convert_stretch,
                          &(Conversion){block, plan});
    for (size_t i = 0; i < width; i++)
        within &=
            convert_column(block, layout, plan->fields[i], 0, count, block->numbers + i, width);
    return within;
}

/* NaN is written as an empty cell. */
static ShoalText spell(double number, char room[NUMBER_TEXT_SIZE]) {
    return (ShoalText){room, isnan(number) ? 0 : number_format(number, room)};
}

static ShoalText spell_cell(const Block *block, const Plan *plan, size_t row, size_t field,
                            char room[NUMBER_TEXT_SIZE]) {
    double number = NAN;
    convert_column(block, plan->layout, field, row, 1, &number, 1);
    char kind = plan->layout->array.kind;
    if (kind == 'f' || fabs(number) < 1e15) return spell(number, room);
    /* An id or a time in nanoseconds keeps the digits that a double would lose. */
    uint64_t bits;
    memcpy(&bits, item_at(block, plan->layout, field, row), sizeof bits);
    int length = kind == 'i' ? snprintf(room, NUMBER_TEXT_SIZE, "%" PRId64, (int64_t)bits)
                             : snprintf(room, NUMBER_TEXT_SIZE, "%" PRIu64, bits);
    return (ShoalText){room, (size_t)length};
}

static void check_numbers(Block *block, const Plan *plan) {
    for (size_t i = 0; i < block->rows.count * plan->number_count; i++) {
        double *number = &block->numbers[i];
        char room[NUMBER_TEXT_SIZE];
        if (missing_number(plan->missing, *number)) *number = NAN;
        if (fabs(*number) > VALUE_LIMIT)
            block_reject_cell(block, plan, i / plan->number_count, i % plan->number_count,
                              spell(*number, room), FAULT_TOO_LARGE);
    }
}

static void reject_lost_digits(Block *block, const Plan *plan) {
    for (size_t i = 0; i < block->rows.count * plan->number_count; i++) {
        if (!(fabs(block->numbers[i]) >= LONG_INTEGER)) continue;
        size_t row = i / plan->number_count, column = i % plan->number_count;
        char room[NUMBER_TEXT_SIZE];
        ShoalText cell = spell_cell(block, plan, row, plan->fields[column], room);
        if (cell_lost_digits(cell, block->numbers[i]))
            block_reject_cell(block, plan, row, column, cell, FAULT_TOO_LONG);
    }
}

static ShoalText text_cell(Block *block, const Plan *plan, size_t row, size_t wanted) {
    char room[NUMBER_TEXT_SIZE];
    ShoalText text = spell_cell(block, plan, row, plan->fields[wanted], room);
    if (missing_word(plan->missing, text)) return (ShoalText){0};
    return (ShoalText){arena_copy(&block->arena, text.bytes, text.length), text.length};
}

static void convert_roles(Block *block, const Plan *plan, size_t row) {
    size_t wanted = plan->number_count;
    char room[TIME_PARTS][NUMBER_TEXT_SIZE];
    ShoalText cells[TIME_PARTS];
    for (size_t i = 0; i < plan->text_count; i++)
        block->texts[row * plan->text_count + i] = text_cell(block, plan, row, wanted++);
    if (plan->group_count) block->groups[row] = text_cell(block, plan, row, wanted++);
    if (plan->weight_count)
        block_take_weight(block, plan, row,
                          spell_cell(block, plan, row, plan->fields[wanted++], room[0]));
    for (size_t i = 0; i < plan->time_count; i++)
        cells[i] = spell_cell(block, plan, row, plan->fields[wanted + i], room[i]);
    if (plan->time_count) block_take_time(block, plan, row, cells);
}

static void write_records(Block *block, const Plan *plan) {
    size_t width = plan->layout->field_count;
    ShoalText *cells = ARENA_NEW(&block->arena, ShoalText, width);
    char *room = ARENA_NEW(&block->arena, char, width *(NUMBER_TEXT_SIZE + 1));
    for (size_t row = 0; row < block->rows.count && !block->arena.failed; row++) {
        size_t length = 0;
        for (size_t i = 0; i < width; i++) {
            cells[i] = spell_cell(block, plan, row, i, room + length);
            length += cells[i].length;
            room[length++] = i + 1 < width ? ',' : '\n';
        }
        if (plan->leader) length = csv_refit(plan, cells, width, &block->written);
        else buffer_append(&block->written, room, length);
        block->records[row].length = length;
    }
    if (!block->arena.failed) block_place_records(block);
}

static void swap_bytes(char *bytes, size_t length, size_t size) {
    for (char *item = bytes; item < bytes + length; item += size)
        for (size_t i = 0; i < size / 2; i++) {
            char byte = item[i];
            item[i] = item[size - 1 - i];
            item[size - 1 - i] = byte;
        }
}

bool npy_parse(Block *block, const Plan *plan) {
    const NpyArray *array = &plan->layout->array;
    uint32_t size = (uint32_t)array->row_size, count = (uint32_t)block->length / size;
    if (!block_reserve_rows(block, plan, count)) return false;
    block->rows.count = block->lines = count;
    block->consumed = (size_t)count * size;
    Extent *restrict extents = block->extents;
    for (uint32_t row = 0; row < count; row++)
        extents[row] = (Extent){row * size, (row + 1) * size};
    block->reordered = array->swapped || array->by_column;
    if (array->swapped) swap_bytes(block->bytes, block->consumed, array->item_size);
    if (!convert_numbers(block, plan) || plan->missing->number_count) check_numbers(block, plan);
    if (plan->counts_values && array->kind != 'f') reject_lost_digits(block, plan);
    for (size_t row = 0; row < count && plan->wanted_count > plan->number_count; row++)
        convert_roles(block, plan, row);
    if (plan->records) write_records(block, plan);
    return true;
}
