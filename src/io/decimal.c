#include "io/decimal.h"

#include <math.h>
#include <stdint.h>

#if SIMD_X86
#include <immintrin.h>

static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* A cell's facts are its sign bit and these. WRONG makes a NaN of any double. */
#define POINT 0xffLL /* the place of the decimal mark counted from 1, or 0 */
#define WRONG 0x7ff8000000000000LL

typedef struct Parts {
    _Alignas(
        64) uint64_t eights[DECIMAL_BATCH]; /* the first eight digits, and above them the last */
    int64_t facts[DECIMAL_BATCH];
} Parts;

TARGET_AVX2 ALWAYS_INLINE __m256d scales_avx2(__m256i places) {
    return _mm256_i64gather_pd(powers_of_ten, places, sizeof(double));
}

TARGET_AVX2 ALWAYS_INLINE __m256i interleave_avx2(__m256i words) {
    return _mm256_permute4x64_epi64(words, 0xd8);
}

#define WIDTH 32
#define TARGET TARGET_AVX2
#define NAME(name) name##_avx2
#define OP(name) _mm256_##name
#define SHIFT_LANES _mm256_bslli_epi128
#include "io/decimal_kernel.h"

TARGET_AVX512 ALWAYS_INLINE __m512d scales_avx512(__m512i places) {
    return _mm512_permutex2var_pd(_mm512_loadu_pd(powers_of_ten), places,
                                  _mm512_loadu_pd(powers_of_ten + 8));
}

TARGET_AVX512 ALWAYS_INLINE __m512i interleave_avx512(__m512i words) {
    return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), words);
}

#define WIDTH 64
#define TARGET TARGET_AVX512
#define NAME(name) name##_avx512
#define OP(name) _mm512_##name
#define SHIFT_LANES _mm512_bslli_epi128
#include "io/decimal_kernel.h"

static void split(SimdLevel simd, Decimal *cells, size_t count, char mark, bool ends_cell,
                  Parts *parts) {
    for (size_t i = count; i % DECIMAL_GROUP; i++) cells[i] = (Decimal){0} + '0';
    (simd == SIMD_AVX512 ? split_avx512 : split_avx2)(cells, count, mark, ends_cell, parts);
}

static inline uint64_t digits_of(uint64_t eights) {
    return (eights & UINT32_MAX) * 100000000 + (eights >> 32);
}

/* The digits fit the 64-bit significand of a long double. Rounding the quotient a second time, to
 * a double, can go wrong only if the first rounding left it halfway between two. */
static inline double join(const Parts *fronts, const Parts *backs, size_t i) {
    enum { LARGEST_FRONT = 1843, MOST_PLACES = 22, DROPPED_BITS = 0x7ff, HALFWAY = 0x400 };
    int64_t front_point = fronts->facts[i] & POINT, back_point = backs->facts[i] & POINT;
    int64_t places =
        front_point ? 2L * DECIMAL_WIDTH - front_point : -back_point & (DECIMAL_WIDTH - 1);
    uint64_t front = digits_of(fronts->eights[i]);
    if ((fronts->facts[i] & WRONG) || (backs->facts[i] & ~POINT) || (front_point && back_point) ||
        front > LARGEST_FRONT || places > MOST_PLACES)
        return NAN;
    uint64_t digits =
        front * (back_point ? 1000000000000000 : 10000000000000000) + digits_of(backs->eights[i]);
    long double quotient = (long double)digits / powers_of_ten[places];
    uint64_t significand;
    memcpy(&significand, &quotient, sizeof significand);
    if ((significand & DROPPED_BITS) == HALFWAY) return NAN;
    return copysign((double)quotient, (double)fronts->facts[i]);
}

#endif

static bool leave_all(size_t count, double *numbers) {
    for (size_t i = 0; i < count; i++) numbers[i] = NAN;
    return false;
}

bool decimals_parse_short(SimdLevel simd, ShortDecimals *cells, size_t count, char mark,
                          double *numbers) {
#if SIMD_X86
    for (size_t i = count; i % DECIMAL_GROUP; i++) {
        memset(cells->texts[i], '0', SHORT_WIDTH);
        memcpy(cells->edges[i], (uint32_t[]){0, SHORT_WIDTH}, sizeof cells->edges[i]);
    }
    if (simd != SIMD_BASELINE) {
        Parts parts;
        (simd == SIMD_AVX512 ? split_short_avx512 : split_short_avx2)(cells, count, mark, &parts);
        return (simd == SIMD_AVX512 ? scale_avx512 : scale_avx2)(&parts, count, numbers);
    }
#else
    (void)simd, (void)cells, (void)mark;
#endif
    return leave_all(count, numbers);
}

bool decimals_parse(SimdLevel simd, Decimal *cells, size_t count, char mark, double *numbers) {
#if SIMD_X86
    if (simd != SIMD_BASELINE) {
        Parts parts;
        split(simd, cells, count, mark, true, &parts);
        return (simd == SIMD_AVX512 ? scale_avx512 : scale_avx2)(&parts, count, numbers);
    }
#else
    (void)simd, (void)cells, (void)mark;
#endif
    return leave_all(count, numbers);
}

void decimals_parse_long(SimdLevel simd, Decimal *fronts, Decimal *backs, size_t count, char mark,
                         double *numbers) {
#if SIMD_X86
    if (simd != SIMD_BASELINE) {
        Parts front_parts, back_parts;
        split(simd, fronts, count, mark, false, &front_parts);
        split(simd, backs, count, mark, true, &back_parts);
        for (size_t i = 0; i < count; i++) numbers[i] = join(&front_parts, &back_parts, i);
        return;
    }
#else
    (void)simd, (void)fronts, (void)backs, (void)mark;
#endif
    leave_all(count, numbers);
}
