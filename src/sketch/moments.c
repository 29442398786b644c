#include "sketch/moments.h"

#include "base/memory.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The origin has drifted when the mean's distance from it explains this share of the squares. */
#define DRIFT 0.9

static bool has_drifted(const Moments *moments) {
    return moments->powers[0] * moments->powers[0] > DRIFT * moments->count * moments->powers[1];
}

/* A Taylor shift of the power sums. */
static void shift_powers(Moments *moments, double distance) {
    for (int round = 0; round < 4; round++)
        for (int power = 3; power >= round; power--)
            moments->powers[power] -=
                distance * (power ? moments->powers[power - 1] : moments->count);
}

static void move_origin(Moments *moments, double origin) {
    shift_powers(moments, origin - moments->origin);
    moments->origin = origin;
}

static double centre_of(const Moments *moments) {
    return moments->origin + moments->powers[0] / moments->count;
}

/* Exactly what a + b loses. */
static double rounding_of_sum(double a, double b) {
    double sum = a + b, taken = sum - a;
    return (a - (sum - taken)) + (b - taken);
}

static Moments join_about(Moments a, Moments b, double origin) {
    move_origin(&a, origin);
    move_origin(&b, origin);
    for (int power = 0; power < 4; power++) a.powers[power] += b.powers[power];
    a.carry += b.carry + rounding_of_sum(a.sum, b.sum);
    a.sum += b.sum;
    a.count += b.count;
    a.scaled += b.scaled;
    a.scaled_squares += b.scaled_squares;
    a.min = MIN(a.min, b.min);
    a.max = MAX(a.max, b.max);
    return a;
}

void moments_merge(Moments *into, const Moments *from) {
    if (from->count == 0) return;
    if (into->count == 0) {
        *into = *from;
        return;
    }
    /* An origin that stays put keeps the sums of round numbers exact. */
    Moments joined = join_about(*into, *from, into->origin);
    *into = has_drifted(&joined) ? join_about(*into, *from, centre_of(&joined)) : joined;
}

static double squared_weights(const Moments *moments) {
    return moments->scaled_squares + MAX(moments->count - moments->scaled, 0);
}

/* How many values of equal weight would be as informative; 0 once the weights have underflowed. */
static double effective_count(const Moments *moments) {
    double squares = squared_weights(moments);
    return squares >= DBL_MIN ? moments->count * (moments->count / squares) : 0;
}

void moments_scale(Moments *moments, double factor) {
    if (factor == 1) return;
    moments->scaled_squares = squared_weights(moments) * factor * factor;
    moments->count *= factor;
    moments->scaled = moments->count;
    moments->sum *= factor;
    moments->carry *= factor;
    for (int power = 0; power < 4; power++) moments->powers[power] *= factor;
}

double moments_sum(const Moments *moments) {
    return moments->sum + moments->carry;
}

double moments_mean(const Moments *moments) {
    if (moments->count == 0) return NAN;
    double sum = moments_sum(moments), rough = sum / moments->count;
    double rest = fma(-rough, moments->count, sum) + rounding_of_sum(moments->sum, moments->carry);
    return fmin(fmax(rough + rest / moments->count, moments->min), moments->max);
}

double moments_central(const Moments *moments, int power) {
    if (moments->count == 0 || moments->min == moments->max) return 0;
    const double *sums = moments->powers;
    if (power == 2) return fmax(sums[1] - sums[0] * sums[0] / moments->count, 0);
    Moments centred = *moments;
    shift_powers(&centred, sums[0] / moments->count);
    return centred.powers[power - 1];
}

/* Rounding may leave an effective count a hair above a whole number. */
static bool has_more_than(double effective, double count) {
    return effective > count + 1e-9;
}

double moments_variance(const Moments *moments) {
    double n = effective_count(moments);
    return has_more_than(n, 1) ? moments_central(moments, 2) * (n / moments->count) / (n - 1) : NAN;
}

double moments_skewness(const Moments *moments) {
    double n = effective_count(moments), squares = moments_central(moments, 2);
    if (!has_more_than(n, 2)) return NAN;
    if (squares == 0) return 0;
    double ratio = moments_central(moments, 3) / squares / sqrt(squares / moments->count);
    return sqrt(n * (n - 1)) / (n - 2) * ratio;
}

double moments_kurtosis(const Moments *moments) {
    double n = effective_count(moments), squares = moments_central(moments, 2);
    if (!has_more_than(n, 3)) return NAN;
    if (squares == 0) return 0;
    double ratio = moments_central(moments, 4) / squares / (squares / moments->count);
    return (n - 1) / ((n - 2) * (n - 3)) * ((n + 1) * ratio - 3 * (n - 1));
}

/* ---- The table ---- */

/* The fields of Moments, in its order. */
enum {
    COUNT,
    SUM,
    CARRY,
    LEAST,
    MOST,
    ORIGIN,
    FIRSTS,
    SQUARES,
    CUBES,
    FOURTHS,
    SCALED,
    SCALED_SQUARES,
    FIELDS
};
_Static_assert(sizeof(Moments) == FIELDS * sizeof(double), "Moments is copied field by field");

enum { CACHE_LINE = 64, CACHED_BYTES = 1 << 20, ROWS_AHEAD = 8 };
static const Moments no_moments = {.min = INFINITY, .max = -INFINITY};

/* Those that adding a row touches. */
ALWAYS_INLINE size_t summed_fields(bool shape) {
    return shape ? SCALED : CUBES;
}

static size_t field_count(const MomentTable *table) {
    return table->scales ? FIELDS : summed_fields(table->shape);
}

size_t moment_table_stride(const MomentTable *table) {
    return field_count(table) * table->width;
}

bool moment_table_extend(MomentTable *table, size_t count) {
    size_t group_bytes = moment_table_stride(table) * sizeof(double);
    if (count > table->capacity && group_bytes) {
        size_t capacity = MAX(count, 2 * table->capacity);
        void *cells;
        if (posix_memalign(&cells, CACHE_LINE, capacity * group_bytes)) return false;
        if (table->count) memcpy(cells, table->cells, table->count * group_bytes);
        free(table->cells);
        table->cells = cells;
        table->capacity = capacity;
    }
    for (; table->count < count; table->count++)
        for (size_t column = 0; column < table->width; column++)
            moment_table_set(table, table->count, column, &no_moments);
    return true;
}

void moment_table_free(MomentTable *table) {
    free(table->cells);
    *table = (MomentTable){0};
}

Moments moment_table_get(const MomentTable *table, size_t group, size_t column) {
    const double *cell = table->cells + group * moment_table_stride(table) + column;
    double fields[FIELDS] = {0};
    for (size_t i = 0; i < field_count(table); i++) fields[i] = cell[i * table->width];
    Moments moments;
    memcpy(&moments, fields, sizeof moments);
    return moments;
}

void moment_table_set(MomentTable *table, size_t group, size_t column, const Moments *moments) {
    double *cell = table->cells + group * moment_table_stride(table) + column;
    double fields[FIELDS];
    memcpy(fields, moments->count == 0 ? &no_moments : moments, sizeof fields);
    for (size_t i = 0; i < field_count(table); i++) cell[i * table->width] = fields[i];
}

void moment_table_merge(MomentTable *table, size_t group, size_t column, const Moments *moments) {
    Moments merged = moment_table_get(table, group, column);
    moments_merge(&merged, moments);
    moment_table_set(table, group, column, &merged);
}

/* ---- Adding rows, four lanes at a time ---- */

enum { LANES = 4, CHUNK_VALUES = 32768, CHUNK_LEAST_ROWS = 128 };
typedef double Lanes __attribute__((vector_size(LANES * sizeof(double))));
typedef Lanes UnalignedLanes __attribute__((aligned(sizeof(double))));
typedef int64_t Mask __attribute__((vector_size(LANES * sizeof(double))));

typedef struct Tile {
    Lanes fields[SCALED];
} Tile;

#define KEEP(mask, lanes) ((Lanes)((mask) & (Mask)(lanes)))

/* `used` is 1, 2 or 4. */
ALWAYS_INLINE void load(Lanes *lanes, const double *from, size_t used) {
    if (used == LANES) *lanes = *(const UnalignedLanes *)from;
    else *lanes = (Lanes){from[0], used == 2 ? from[1] : 0, 0, 0};
}

ALWAYS_INLINE void store(double *to, const Lanes *lanes, size_t used) {
    if (used == LANES) *(UnalignedLanes *)to = *lanes;
    if (used == 2) to[1] = (*lanes)[1];
    if (used <= 2) to[0] = (*lanes)[0];
}

ALWAYS_INLINE void tile_add(Tile *tile, const double *numbers, size_t used, bool shape) {
    Lanes *field = tile->fields, values;
    load(&values, numbers, used);
    Mask present = values >= -(double)INFINITY;
    field[COUNT] += KEEP(present, ((Lanes){1, 1, 1, 1}));

    Lanes term = KEEP(present, values), sum = field[SUM] + term, taken = sum - field[SUM];
    field[CARRY] += (field[SUM] - (sum - taken)) + (term - taken);
    field[SUM] = sum;

    Mask below = values<field[LEAST], above = values> field[MOST];
    field[LEAST] = (Lanes)((below & (Mask)values) | (~below & (Mask)field[LEAST]));
    field[MOST] = (Lanes)((above & (Mask)values) | (~above & (Mask)field[MOST]));

    Lanes distance = KEEP(present, values - field[ORIGIN]), square = distance * distance;
    field[FIRSTS] += distance;
    field[SQUARES] += square;
    if (!shape) return;
    field[CUBES] += square * distance;
    field[FOURTHS] += square * distance * distance;
}

ALWAYS_INLINE bool tile_has_drifted(const Tile *tile) {
    const Lanes *field = tile->fields;
    Mask drifted = field[FIRSTS] * field[FIRSTS] > DRIFT * field[COUNT] * field[SQUARES];
    drifted |= __builtin_shufflevector(drifted, drifted, 2, 3, 0, 1);
    return drifted[0] | drifted[1];
}

static __attribute__((noinline)) void recentre(MomentTable *table, size_t group, size_t first,
                                               size_t used) {
    for (size_t column = first; column < first + used; column++) {
        Moments moments = moment_table_get(table, group, column);
        if (!has_drifted(&moments)) continue;
        move_origin(&moments, centre_of(&moments));
        moment_table_set(table, group, column, &moments);
    }
}

/* Adds `used` neighbouring columns of each row to the row's group. */
ALWAYS_INLINE void scatter_columns(MomentTable *table, const double *numbers,
                                   const uint32_t *groups, size_t count, size_t first, size_t used,
                                   bool shape) {
    size_t width = table->width, fields = summed_fields(shape), stride = moment_table_stride(table);
    double *cells = table->cells + first;
    bool cold = groups && table->count * stride * sizeof(double) > CACHED_BYTES;
    for (size_t row = 0; row < count; row++) {
        if (cold && row + ROWS_AHEAD < count)
#pragma GCC unroll 10
            for (size_t i = 0; i < fields; i++)
                __builtin_prefetch(cells + groups[row + ROWS_AHEAD] * stride + i * width);
        size_t group = groups ? groups[row] : 0;
        double *cell = cells + group * stride;
        Tile tile = {0};
#pragma GCC unroll 10
        for (size_t i = 0; i < fields; i++) load(&tile.fields[i], cell + i * width, used);
        tile_add(&tile, numbers + row * width + first, used, shape);
#pragma GCC unroll 10
        for (size_t i = 0; i < fields; i++)
            if (i != ORIGIN) store(cell + i * width, &tile.fields[i], used);
        if (__builtin_expect(tile_has_drifted(&tile), false)) recentre(table, group, first, used);
    }
}

ALWAYS_INLINE void scatter_rows(MomentTable *table, const double *numbers, const uint32_t *groups,
                                size_t count, bool shape) {
    size_t width = table->width, first = 0;
    for (; first + LANES <= width; first += LANES)
        scatter_columns(table, numbers, groups, count, first, LANES, shape);
    if (width & 2) scatter_columns(table, numbers, groups, count, first, 2, shape);
    if (width & 1) scatter_columns(table, numbers, groups, count, width - 1, 1, shape);
}

/* Sums four lanes in registers, about their first values or, if those prove far out, their means.
 */
ALWAYS_INLINE void sum_lanes(Tile *result, const double *numbers, size_t count, size_t stride,
                             bool shape) {
    Lanes origin, zero = {0};
    load(&origin, numbers, LANES);
    for (int attempt = 0; attempt < 2; attempt++) {
        Tile tile = {{[LEAST] = zero + INFINITY, [MOST] = zero - INFINITY}};
        tile.fields[ORIGIN] = KEEP(origin >= -(double)INFINITY, origin);
        for (size_t i = 0; i < count; i++) tile_add(&tile, numbers + i * stride, LANES, shape);
        *result = tile;
        if (!tile_has_drifted(&tile)) return;
        origin = (tile.fields[SUM] + tile.fields[CARRY]) / tile.fields[COUNT];
    }
}

static void merge_lanes(MomentTable *table, const Tile *tile, size_t first) {
    for (size_t lane = 0; lane < LANES; lane++) {
        double fields[FIELDS] = {0};
        for (size_t i = 0; i < SCALED; i++) fields[i] = tile->fields[i][lane];
        Moments moments;
        memcpy(&moments, fields, sizeof moments);
        moment_table_merge(table, 0, (first + lane) % table->width, &moments);
    }
}

/* Reads 1, 2 or 4 rows as one, so that any width fills its lanes. Gives the rows that it took. */
ALWAYS_INLINE size_t sum_rows(MomentTable *table, const double *numbers, size_t count, bool shape) {
    size_t width = table->width, fold = width % 4 == 0 ? 1 : width % 2 == 0 ? 2 : 4;
    if (count < 8 * fold) return 0;
    for (size_t first = 0; first < fold * width; first += LANES) {
        Tile tile;
        sum_lanes(&tile, numbers + first, count / fold, fold * width, shape);
        merge_lanes(table, &tile, first);
    }
    return count - count % fold;
}

ALWAYS_INLINE void add_shaped(MomentTable *table, const double *numbers, const uint32_t *groups,
                              size_t count, bool shape) {
    size_t taken = groups ? 0 : sum_rows(table, numbers, count, shape);
    scatter_rows(table, numbers + taken * table->width, groups, count - taken, shape);
}

ALWAYS_INLINE void add_chunk(MomentTable *table, const double *numbers, const uint32_t *groups,
                             size_t count) {
    if (table->shape) add_shaped(table, numbers, groups, count, true);
    else add_shaped(table, numbers, groups, count, false);
}

TARGET_AVX2 static void add_chunk_avx2(MomentTable *table, const double *numbers,
                                       const uint32_t *groups, size_t count) {
    add_chunk(table, numbers, groups, count);
}

void moment_table_add(MomentTable *table, const double *numbers, const uint32_t *groups,
                      size_t count, SimdLevel simd) {
    if (!table->width) return;
    /* A chunk is walked once for every four columns, so it has to stay in the cache. */
    size_t chunk = MAX(CHUNK_VALUES / table->width, CHUNK_LEAST_ROWS) / LANES * LANES;
    for (size_t first = 0; first < count; first += chunk) {
        const double *rows = numbers + first * table->width;
        const uint32_t *their_groups = groups ? groups + first : NULL;
        size_t taken = MIN(chunk, count - first);
        if (simd >= SIMD_AVX2) add_chunk_avx2(table, rows, their_groups, taken);
        else add_chunk(table, rows, their_groups, taken);
    }
}
