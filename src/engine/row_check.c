#include "engine/row_check.h"

#include <math.h>
#include <string.h>

/* Whether any number is NaN or too large. On the bits, the loop vectorises at every level. */
ALWAYS_INLINE bool any_unusual(const double *numbers, size_t count) {
    const double limit = VALUE_LIMIT;
    uint64_t limit_bits, borrows = 0;
    memcpy(&limit_bits, &limit, sizeof limit);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &numbers[i], sizeof bits);
        borrows |= limit_bits - (bits & INT64_MAX);
    }
    return borrows >> 63;
}

TARGET_AVX512 static bool any_unusual_avx512(const double *numbers, size_t count) {
    return any_unusual(numbers, count);
}

TARGET_AVX2 static bool any_unusual_avx2(const double *numbers, size_t count) {
    return any_unusual(numbers, count);
}

typedef struct Numbers {
    const double *values;
    SimdLevel simd;
} Numbers;

static bool all_usual(void *argument, size_t first, size_t end) {
    const Numbers *numbers = argument;
    const double *values = numbers->values + first;
    if (numbers->simd == SIMD_AVX512) return !any_unusual_avx512(values, end - first);
    if (numbers->simd == SIMD_AVX2) return !any_unusual_avx2(values, end - first);
    return !any_unusual(values, end - first);
}

static bool has_unusual(const Context *context, const ShoalRows *rows) {
    size_t count = rows->count * context->columns.number_count;
    return count && !pool_split(context->pool, count, LEAST_VALUES, all_usual,
                                &(Numbers){rows->numbers, context->simd});
}

size_t rows_count_incomplete(const Context *context, const ShoalRows *rows) {
    size_t width = context->columns.number_count;
    if (!has_unusual(context, rows)) return 0;
    size_t incomplete = 0;
    for (size_t row = 0; row < rows->count; row++)
        incomplete += any_unusual(rows->numbers + row * width, width);
    return incomplete;
}

static bool require(bool needed, const void *array, const char *name, Error *error) {
    return !needed || array || FAIL(error, SHOAL_BAD_CALL, "this job's rows need `%s`", name);
}

bool rows_check_numbers(const Context *context, const ShoalRows *rows, Error *error) {
    size_t width = context->columns.number_count, count = rows->count * width;
    if (!require(count, rows->numbers, "numbers", error)) return false;
    if (!has_unusual(context, rows)) return true;
    for (size_t i = 0; i < count; i++)
        if (fabs(rows->numbers[i]) > VALUE_LIMIT)
            return FAIL(error, SHOAL_BAD_DATA,
                        "row %zu of the block, column %s: %g is beyond the limit of %g", i / width,
                        context->columns.numbers[i % width], rows->numbers[i], VALUE_LIMIT);
    return true;
}

static bool check_range(const double *numbers, size_t count, double least, double most,
                        const char *what, Error *error) {
    for (size_t row = 0; row < count; row++)
        if (!(numbers[row] >= least && numbers[row] <= most))
            return FAIL(error, SHOAL_BAD_DATA,
                        "row %zu of the block: its %s is %g, but must be from %g to %g", row, what,
                        numbers[row], least, most);
    return true;
}

bool rows_check(const Context *context, const Method *method, const ShoalRows *rows, Error *error) {
    const Settings *settings = &context->settings;
    if (rows->count == 0) return true;
    return rows_check_numbers(context, rows, error) &&
           require(context->columns.text_count, rows->texts, "texts", error) &&
           require(settings->by || settings->truth, rows->groups, "groups", error) &&
           require(settings->time, rows->times, "times", error) &&
           require(settings->weight, rows->weights, "weights", error) &&
           require(method->keeps_records, rows->records, "records", error) &&
           (!settings->time ||
            check_range(rows->times, rows->count, -TIME_LIMIT, TIME_LIMIT, "time", error)) &&
           (!settings->weight ||
            check_range(rows->weights, rows->count, 0, VALUE_LIMIT, "weight", error));
}
