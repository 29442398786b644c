#include "io/decimal.h"

#include <math.h>
#include <stdint.h>

static const double powers_of_ten[DECIMAL_WIDTH] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

#if SIMD_X86
#include <immintrin.h>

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
#endif

bool decimals_parse(SimdLevel simd, Decimal *cells, size_t count, char mark, double *numbers) {
#if SIMD_X86
    for (size_t i = count; i % DECIMAL_GROUP; i++) cells[i] = (Decimal){0} + '0';
    if (simd == SIMD_AVX512) return parse_avx512(cells, count, mark, numbers);
    if (simd == SIMD_AVX2) return parse_avx2(cells, count, mark, numbers);
#else
    (void)simd, (void)cells, (void)mark, (void)powers_of_ten;
#endif
    for (size_t i = 0; i < count; i++) numbers[i] = NAN;
    return false;
}
