#include "numeric/nearest.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#if SIMD_X86
#include <immintrin.h>
#endif

enum {
    GROUP = 4,              /* centres scored together */
    STRIP = 16,             /* centres measured together in double */
    WIDEST_TILE = 64,       /* rows scored together */
    STRETCH_WORK = 1 << 18, /* multiplications worth handing to another thread */
    MOST_CENTERS = 1 << 24  /* a centre's number must be exact in a float */
};

/* Covers what float32 loses to underflow. */
#define UNDERFLOW_SLACK 1e-25F

typedef struct Search Search;

struct Nearest {
    size_t count, width;
    double *centers, *scale;
    double *strips; /* [count / STRIP][width][STRIP] */

    /* In float32 a point is (x - origin) * factor, and a centre's score is |c|^2 / 2 - x.c, with an
     * error under slack * (|x|^2 / 2 + |c|^2). Each half norm is lowered by its centre's share of
     * that, so one far centre puts no other in doubt. */
    double *origin, *factor;
    float *negated; /* [count / GROUP][width][GROUP] */
    float *half_norms;
    float slack;

    void (*search)(const Search *search, size_t first, size_t end, float *tile);
    void (*measure)(const Nearest *nearest, const double *row, size_t first, size_t count,
                    double *distances);
    Arena arena;
};

struct Search {
    const Nearest *nearest;
    const double *rows;
    uint32_t *found;
    double *distances;
};

/* For each row of a tile, the best centre and its lead over the next, less the row's own error. */
typedef struct Ranking {
    _Alignas(64) float lead[WIDEST_TILE];
    float which[WIDEST_TILE];
} Ranking;

typedef double Doubles __attribute__((vector_size(32), aligned(8), may_alias));
typedef float Floats __attribute__((vector_size(16), may_alias));
typedef int32_t Mask __attribute__((vector_size(16)));

static size_t round_up(size_t count, size_t step) {
    return (count + step - 1) / step * step;
}

/* Four columns of four rows, turned so that each column is contiguous. */
ALWAYS_INLINE void load_square(const double *rows, size_t width, const double *origin,
                               const double *factor, float *tile, size_t stride) {
    Floats in[4];
    for (size_t row = 0; row < 4; row++) {
        Doubles centred = *(const Doubles *)(rows + row * width) - *(const Doubles *)origin;
        in[row] = __builtin_convertvector(centred * *(const Doubles *)factor, Floats);
    }
    Floats low01 = __builtin_shufflevector(in[0], in[1], 0, 4, 1, 5);
    Floats low23 = __builtin_shufflevector(in[2], in[3], 0, 4, 1, 5);
    Floats high01 = __builtin_shufflevector(in[0], in[1], 2, 6, 3, 7);
    Floats high23 = __builtin_shufflevector(in[2], in[3], 2, 6, 3, 7);
    *(Floats *)tile = __builtin_shufflevector(low01, low23, 0, 1, 4, 5);
    *(Floats *)(tile + stride) = __builtin_shufflevector(low01, low23, 2, 3, 6, 7);
    *(Floats *)(tile + 2 * stride) = __builtin_shufflevector(high01, high23, 0, 1, 4, 5);
    *(Floats *)(tile + 3 * stride) = __builtin_shufflevector(high01, high23, 2, 3, 6, 7);
}

#if SIMD_X86
/* Four columns of four rows in each quarter of a vector; so, turned, four columns of sixteen rows.
 * Two sets of columns are done at once. */
TARGET_AVX512 ALWAYS_INLINE void load_slab(const double *rows, size_t width, const double *origin,
                                           const double *factor, float *tile, size_t stride) {
    __m512d centre = _mm512_loadu_pd(origin), unit = _mm512_loadu_pd(factor);
    __m512 pairs[8], quarters[2][4];
#pragma GCC unroll 8
    for (size_t pair = 0; pair < 8; pair++) {
        const double *row = rows + (pair / 4 * 8 + pair % 4) * width;
        __m256 low = _mm512_cvtpd_ps((_mm512_loadu_pd(row) - centre) * unit);
        __m256 high = _mm512_cvtpd_ps((_mm512_loadu_pd(row + 4 * width) - centre) * unit);
        pairs[pair] = _mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1);
    }
#pragma GCC unroll 4
    for (size_t row = 0; row < 4; row++) {
        quarters[0][row] = _mm512_shuffle_f32x4(pairs[row], pairs[row + 4], 0x88);
        quarters[1][row] = _mm512_shuffle_f32x4(pairs[row], pairs[row + 4], 0xdd);
    }
#pragma GCC unroll 2
    for (size_t set = 0; set < 2; set++, tile += 4 * stride) {
        const __m512 *in = quarters[set];
        __m512 low01 = _mm512_unpacklo_ps(in[0], in[1]), low23 = _mm512_unpacklo_ps(in[2], in[3]);
        __m512 high01 = _mm512_unpackhi_ps(in[0], in[1]), high23 = _mm512_unpackhi_ps(in[2], in[3]);
        _mm512_store_ps(tile, _mm512_shuffle_ps(low01, low23, 0x44));
        _mm512_store_ps(tile + stride, _mm512_shuffle_ps(low01, low23, 0xee));
        _mm512_store_ps(tile + 2 * stride, _mm512_shuffle_ps(high01, high23, 0x44));
        _mm512_store_ps(tile + 3 * stride, _mm512_shuffle_ps(high01, high23, 0xee));
    }
}
#endif

ALWAYS_INLINE void load_tile(const Nearest *nearest, const double *rows, size_t count, float *tile,
                             size_t stride) {
    size_t width = nearest->width, row = 0;
    const double *origin = nearest->origin, *factor = nearest->factor;
    if (count < stride) memset(tile, 0, width * stride * sizeof *tile);
    for (; width >= 4 && row + 4 <= count; row += 4) {
        for (size_t next = 0; next < width; next += 4) {
            size_t column = MIN(next, width - 4);
            load_square(rows + row * width + column, width, origin + column, factor + column,
                        tile + column * stride + row, stride);
        }
    }
    for (size_t column = 0; row < count && column < width; column++) {
        for (size_t rest = row; rest < count; rest++)
            tile[column * stride + rest] =
                (float)((rows[rest * width + column] - origin[column]) * factor[column]);
    }
}

#if SIMD_X86
TARGET_AVX512 ALWAYS_INLINE void load_wide_tile(const Nearest *nearest, const double *rows,
                                                size_t count, float *tile, size_t stride) {
    size_t width = nearest->width;
    if (width < 8 || count < stride) {
        load_tile(nearest, rows, count, tile, stride);
        return;
    }
    for (size_t row = 0; row < count; row += 16)
        for (size_t next = 0; next < width; next += 8) {
            size_t column = MIN(next, width - 8);
            load_slab(rows + row * width + column, width, nearest->origin + column,
                      nearest->factor + column, tile + column * stride + row, stride);
        }
}
#endif

/* `first` is a multiple of STRIP. */
ALWAYS_INLINE void measure(const Nearest *nearest, const double *row, size_t first, size_t count,
                           double *distances) {
    const double *strip = nearest->strips + first * nearest->width;
    for (size_t done = 0; done < count; done += STRIP) {
        double sums[STRIP] = {0};
        for (size_t column = 0; column < nearest->width; column++, strip += STRIP) {
            double value = row[column], scale = nearest->scale[column];
#pragma omp simd
            for (size_t lane = 0; lane < STRIP; lane++) {
                double gap = (value - strip[lane]) * scale;
                sums[lane] += gap * gap;
            }
        }
        if (done + STRIP <= count) memcpy(distances + done, sums, sizeof sums);
        else memcpy(distances + done, sums, (count - done) * sizeof *sums);
    }
}

static uint32_t find_in_double(const Nearest *nearest, const double *row) {
    for (size_t column = 0; column < nearest->width; column++)
        if (isnan(row[column])) return NO_CENTER;
    double distances[16 * STRIP], least = INFINITY;
    size_t best = 0;
    for (size_t first = 0; first < nearest->count; first += COUNT_OF(distances)) {
        size_t count = MIN(COUNT_OF(distances), nearest->count - first);
        nearest->measure(nearest, row, first, count, distances);
        for (size_t at = 0; at < count; at++) {
            if (distances[at] < least) {
                least = distances[at];
                best = first + at;
            }
        }
    }
    return (uint32_t)best;
}

/* squared_distance to the last bit, for four rows whose sums are folded together. */
ALWAYS_INLINE void measure_four(const Nearest *nearest, const double *rows, const uint32_t *found,
                                double *distances) {
    size_t width = nearest->width, column = 0;
    const double *centers[4], *scale = nearest->scale;
    Doubles sums[4] = {{0}};
    for (size_t row = 0; row < 4; row++) centers[row] = nearest->centers + found[row] * width;
    for (; column + 4 <= width; column += 4) {
#pragma GCC unroll 4
        for (size_t row = 0; row < 4; row++) {
            Doubles gaps = *(const Doubles *)(rows + row * width + column) -
                           *(const Doubles *)(centers[row] + column);
            gaps *= *(const Doubles *)(scale + column);
            sums[row] += gaps * gaps;
        }
    }
    Doubles even = __builtin_shufflevector(sums[0], sums[2], 0, 1, 4, 5) +
                   __builtin_shufflevector(sums[0], sums[2], 2, 3, 6, 7);
    Doubles odd = __builtin_shufflevector(sums[1], sums[3], 0, 1, 4, 5) +
                  __builtin_shufflevector(sums[1], sums[3], 2, 3, 6, 7);
    Doubles total = __builtin_shufflevector(even, odd, 0, 4, 2, 6) +
                    __builtin_shufflevector(even, odd, 1, 5, 3, 7);
    for (; column < width; column++) {
        Doubles gaps;
        for (size_t row = 0; row < 4; row++)
            gaps[row] = rows[row * width + column] - centers[row][column];
        gaps *= scale[column];
        total += gaps * gaps;
    }
    *(Doubles *)distances = total;
}

ALWAYS_INLINE void conclude(const Search *search, const Ranking *ranking, size_t first,
                            size_t count) {
    const Nearest *nearest = search->nearest;
    size_t width = nearest->width;
    const double *rows = search->rows + first * width;
    uint32_t *found = search->found + first;
    for (size_t at = 0; at < count; at++) {
        uint32_t center = (uint32_t)ranking->which[at];
        float doubt = 4 * nearest->slack * nearest->half_norms[center] + UNDERFLOW_SLACK;
        /* A NaN or an overflow fails this test too. */
        found[at] = ranking->lead[at] > doubt ? center : find_in_double(nearest, rows + at * width);
    }
    if (!search->distances) return;
    double *distances = search->distances + first;
    size_t at = 0;
    for (; at + 4 <= count && width >= 4; at += 4) {
        if (((found[at] | found[at + 1]) | (found[at + 2] | found[at + 3])) == NO_CENTER) break;
        measure_four(nearest, rows + at * width, found + at, distances + at);
    }
    for (; at < count; at++)
        distances[at] =
            found[at] == NO_CENTER
                ? NAN
                : squared_distance(rows + at * width, nearest->centers + found[at] * width,
                                   nearest->scale, width);
}

ALWAYS_INLINE Floats pick_if_less(Floats a, Floats b, Floats then, Floats otherwise) {
    Mask less = a < b;
    return (Floats)((less & (Mask)then) | (~less & (Mask)otherwise));
}

#define KERNEL(name) name##_baseline
#define TARGET
#define LOAD_TILE load_tile
#define LANES 4
#define VECTORS 2
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#define LOWER(a, b) pick_if_less(a, b, a, b)
#define HIGHER(a, b) pick_if_less(a, b, b, a)
#define PICK_IF_LESS pick_if_less
#include "numeric/nearest_kernel.inc"

#if SIMD_X86
#define KERNEL(name) name##_avx2
#define TARGET TARGET_AVX2
#define LOAD_TILE load_tile
#define LANES 8
#define VECTORS 3
#define MULTIPLY_ADD _mm256_fmadd_ps
#define LOWER _mm256_min_ps
#define HIGHER _mm256_max_ps
#define PICK_IF_LESS(a, b, then, otherwise)                                                        \
    _mm256_blendv_ps(otherwise, then, _mm256_cmp_ps(a, b, _CMP_LT_OQ))
#include "numeric/nearest_kernel.inc"

#define KERNEL(name) name##_avx512
#define TARGET TARGET_AVX512
#define LOAD_TILE load_wide_tile
#define LANES 16
#define VECTORS 4
#define MULTIPLY_ADD _mm512_fmadd_ps
#define LOWER _mm512_min_ps
#define HIGHER _mm512_max_ps
#define PICK_IF_LESS(a, b, then, otherwise)                                                        \
    _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), otherwise, then)
#include "numeric/nearest_kernel.inc"
#endif

static void choose_kernels(Nearest *nearest, SimdLevel simd) {
    nearest->search = search_baseline;
    nearest->measure = measure_baseline;
#if SIMD_X86
    if (simd == SIMD_BASELINE) return;
    nearest->search = simd == SIMD_AVX512 ? search_avx512 : search_avx2;
    nearest->measure = simd == SIMD_AVX512 ? measure_avx512 : measure_avx2;
#else
    (void)simd;
#endif
}

static double median_of_three(double a, double b, double c) {
    double low = MIN(a, b), high = MAX(a, b);
    return c < low ? low : MIN(c, high);
}

/* A rough median, which a few far centres cannot drag away from the rest. */
static double middle_of(const Nearest *nearest, size_t column) {
    double picks[9];
    for (size_t pick = 0; pick < COUNT_OF(picks); pick++)
        picks[pick] = nearest->centers[pick * nearest->count / 9 * nearest->width + column];
    return median_of_three(median_of_three(picks[0], picks[3], picks[6]),
                           median_of_three(picks[1], picks[4], picks[7]),
                           median_of_three(picks[2], picks[5], picks[8]));
}

/* Brings the farthest centre to about 2^20, which leaves float32 room on both sides. */
static void choose_frame(Nearest *nearest) {
    size_t width = nearest->width;
    for (size_t column = 0; column < width; column++)
        nearest->origin[column] = middle_of(nearest, column);
    double reach = 0;
    for (size_t center = 0; center < nearest->count; center++) {
        const double *values = nearest->centers + center * width;
        double distance = squared_distance(values, nearest->origin, nearest->scale, width);
        reach = MAX(reach, distance);
    }
    double unit = reach > 0 ? 0x1p20 / sqrt(MIN(reach, DBL_MAX)) : 1;
    for (size_t column = 0; column < width; column++)
        nearest->factor[column] = nearest->scale[column] * unit;
}

static void lay_out(Nearest *nearest) {
    size_t width = nearest->width;
    nearest->slack = (float)(width + 8) * 0.55F * FLT_EPSILON;
    for (size_t center = 0; center < nearest->count; center++) {
        const double *values = nearest->centers + center * width;
        double *strip = nearest->strips + center / STRIP * STRIP * width + center % STRIP;
        float *negated = nearest->negated + center / GROUP * GROUP * width + center % GROUP;
        for (size_t column = 0; column < width; column++) {
            strip[column * STRIP] = values[column];
            negated[column * GROUP] =
                (float)((nearest->origin[column] - values[column]) * nearest->factor[column]);
        }
        double norm = squared_distance(values, nearest->origin, nearest->factor, width);
        nearest->half_norms[center] = (float)(norm * (0.5 - nearest->slack));
    }
    for (size_t spare = nearest->count; spare % GROUP; spare++)
        nearest->half_norms[spare] = INFINITY;
}

Nearest *nearest_new(Points centers, SimdLevel simd) {
    size_t count = centers.width ? centers.count : 0, width = centers.width;
    Nearest *nearest = count <= MOST_CENTERS ? NEW(Nearest, 1) : NULL;
    if (!nearest) return NULL;
    Arena *arena = &nearest->arena;
    nearest->count = count;
    nearest->width = width;
    nearest->centers = ARENA_NEW(arena, double, count *width);
    nearest->strips = ARENA_NEW(arena, double, round_up(count, STRIP) * width);
    nearest->negated = ARENA_NEW(arena, float, round_up(count, GROUP) * width);
    nearest->half_norms = ARENA_NEW(arena, float, round_up(count, GROUP));
    nearest->scale = ARENA_NEW(arena, double, width);
    nearest->origin = ARENA_NEW(arena, double, width);
    nearest->factor = ARENA_NEW(arena, double, width);
    if (arena->failed) {
        nearest_free(nearest);
        return NULL;
    }
    choose_kernels(nearest, simd);
    if (count == 0) return nearest;
    memcpy(nearest->centers, centers.values, count * width * sizeof(double));
    for (size_t column = 0; column < width; column++)
        nearest->scale[column] = centers.scale ? centers.scale[column] : 1;
    choose_frame(nearest);
    lay_out(nearest);
    return nearest;
}

void nearest_free(Nearest *nearest) {
    if (!nearest) return;
    arena_free(&nearest->arena);
    free(nearest);
}

static bool search_stretch(void *argument, size_t first, size_t end) {
    const Search *search = argument;
    float *tile = aligned_alloc(64, search->nearest->width * WIDEST_TILE * sizeof *tile);
    if (!tile) return false;
    search->nearest->search(search, first, end, tile);
    free(tile);
    return true;
}

bool nearest_find(const Nearest *nearest, Pool *pool, const double *rows, size_t count,
                  uint32_t *found, double *distances) {
    if (nearest->count == 0 || count == 0) {
        for (size_t row = 0; row < count; row++) {
            found[row] = NO_CENTER;
            if (distances) distances[row] = NAN;
        }
        return true;
    }
    Search search = {nearest, rows, found, distances};
    size_t work_per_row = (nearest->count + 16) * (nearest->width + 4);
    return pool_split(pool, count, STRETCH_WORK / work_per_row + WIDEST_TILE, search_stretch,
                      &search);
}

bool nearest_once(Points centers, SimdLevel simd, Pool *pool, const double *rows, size_t count,
                  uint32_t *found, double *distances) {
    Nearest *nearest = nearest_new(centers, simd);
    bool done = nearest && nearest_find(nearest, pool, rows, count, found, distances);
    nearest_free(nearest);
    return done;
}

void nearest_distances(const Nearest *nearest, const double *row, double *distances) {
    nearest->measure(nearest, row, 0, nearest->count, distances);
}
