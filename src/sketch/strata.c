#include "sketch/strata.h"

#if SIMD_X86
#include <immintrin.h>
#endif

enum { LEVELS = 7, ABREAST = 8 };
_Static_assert(STRATA == 1 << LEVELS, "the tree is complete");

void cuts_set(Cuts *cuts, size_t stratum, double start) {
    cuts->nodes[(STRATA + stratum) >> (__builtin_ctzll(stratum) + 1)] = start;
}

/* Up to ABREAST searches run in step, as each alone would wait on its loads. */
ALWAYS_INLINE void find_abreast(const Cuts *cuts, const double *values, size_t count, size_t stride,
                                uint8_t *strata) {
    size_t nodes[ABREAST] = {1, 1, 1, 1, 1, 1, 1, 1};
#pragma GCC unroll 7
    for (int level = 0; level < LEVELS; level++)
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++)
            nodes[i] = 2 * nodes[i] + (values[i * stride] >= cuts->nodes[nodes[i]]);
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) strata[i] = (uint8_t)(nodes[i] - STRATA);
}

#if SIMD_X86
/* A permutation picks from sixteen nodes at once, which is far quicker than a gather. */
TARGET_AVX512 ALWAYS_INLINE __m512d among_16(const double *first, __m512i nodes) {
    return _mm512_permutex2var_pd(_mm512_loadu_pd(first), nodes, _mm512_loadu_pd(first + 8));
}

TARGET_AVX512 ALWAYS_INLINE __m512d among_32(const double *first, __m512i nodes) {
    return _mm512_mask_blend_pd(_mm512_test_epi64_mask(nodes, _mm512_set1_epi64(16)),
                                among_16(first, nodes), among_16(first + 16, nodes));
}

TARGET_AVX512 ALWAYS_INLINE __m512d among_64(const double *first, __m512i nodes) {
    return _mm512_mask_blend_pd(_mm512_test_epi64_mask(nodes, _mm512_set1_epi64(32)),
                                among_32(first, nodes), among_32(first + 32, nodes));
}

TARGET_AVX512 ALWAYS_INLINE __m512i descend(__m512i nodes, __m512d values, __m512d starts) {
    nodes = _mm512_add_epi64(nodes, nodes);
    return _mm512_mask_add_epi64(nodes, _mm512_cmp_pd_mask(values, starts, _CMP_GE_OQ), nodes,
                                 _mm512_set1_epi64(1));
}

/* Gives the number of values that it took. */
TARGET_AVX512 static size_t find_avx512(const Cuts *cuts, const double *values, size_t count,
                                        size_t stride, uint8_t *restrict strata) {
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        const double *at = values + i * stride;
        __m512d eight =
            _mm512_setr_pd(at[0], at[stride], at[2 * stride], at[3 * stride], at[4 * stride],
                           at[5 * stride], at[6 * stride], at[7 * stride]);
        __m512i nodes = descend(_mm512_set1_epi64(1), eight, _mm512_set1_pd(cuts->nodes[1]));
        for (int level = 1; level < 4; level++)
            nodes = descend(nodes, eight, among_16(cuts->nodes, nodes));
        nodes = descend(nodes, eight, among_16(cuts->nodes + 16, nodes));
        nodes = descend(nodes, eight, among_32(cuts->nodes + 32, nodes));
        nodes = descend(nodes, eight, among_64(cuts->nodes + 64, nodes));
        nodes = _mm512_sub_epi64(nodes, _mm512_set1_epi64(STRATA));
        _mm_storeu_si64(strata + i, _mm512_cvtepi64_epi8(nodes));
    }
    return i;
}
#endif

void cuts_find(const Cuts *cuts, const double *values, size_t count, size_t stride, SimdLevel simd,
               uint8_t *strata) {
    size_t i = 0;
#if SIMD_X86
    if (simd == SIMD_AVX512 && count >= ABREAST)
        i = find_avx512(cuts, values, count, stride, strata);
#else
    (void)simd;
#endif
    for (; i + ABREAST <= count; i += ABREAST)
        find_abreast(cuts, values + i * stride, ABREAST, stride, strata + i);
    for (; i < count; i++) find_abreast(cuts, values + i * stride, 1, stride, strata + i);
}
