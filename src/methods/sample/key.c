#include "methods/sample/key.h"

#if SIMD_X86
#include <immintrin.h>

enum { LANES = 8 };

TARGET_AVX512 static __m512i scramble(__m512i bits, unsigned shift, uint64_t factor) {
    bits = _mm512_xor_si512(bits, _mm512_srli_epi64(bits, shift));
    return _mm512_mullo_epi64(bits, _mm512_set1_epi64((long long)factor));
}

/* hash_mix on eight rows at once. It may overshoot `count`. */
TARGET_AVX512 static size_t skip_avx512(Random source, size_t count, uint64_t limit) {
    const __m512i gamma = _mm512_set1_epi64((long long)GOLDEN_GAMMA);
    const __m512i step = _mm512_slli_epi64(gamma, 3), most = _mm512_set1_epi64((long long)limit);
    __m512i states =
        _mm512_add_epi64(_mm512_set1_epi64((long long)source.state),
                         _mm512_mullo_epi64(gamma, _mm512_setr_epi64(1, 2, 3, 4, 5, 6, 7, 8)));
    for (size_t row = 0; row < count; row += LANES, states = _mm512_add_epi64(states, step)) {
        __m512i keys = scramble(states, 30, UINT64_C(0xbf58476d1ce4e5b9));
        keys = scramble(keys, 27, UINT64_C(0x94d049bb133111eb));
        keys = _mm512_xor_si512(keys, _mm512_srli_epi64(keys, 31));
        __mmask8 low = _mm512_cmple_epu64_mask(keys, most);
        if (low) return row + (size_t)__builtin_ctz(low);
    }
    return count;
}
#endif

size_t key_skip(SimdLevel simd, Random source, size_t count, uint64_t limit) {
#if SIMD_X86
    if (simd == SIMD_AVX512) {
        size_t skipped = skip_avx512(source, count, limit);
        return skipped < count ? skipped : count;
    }
#endif
    (void)simd;
    size_t row = 0;
    while (row < count && random_bits(&source) > limit) row++;
    return row;
}
