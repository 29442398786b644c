#include "base/simd.h"

#include <stdlib.h>
#include <string.h>

static SimdLevel best_level(void) {
#if SIMD_X86
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return SIMD_BASELINE;
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                   __builtin_cpu_supports("avx512vl")
               ? SIMD_AVX512
               : SIMD_AVX2;
#else
    return SIMD_BASELINE;
#endif
}

SimdLevel simd_level(void) {
    SimdLevel best = best_level();
    const char *asked = getenv("SHOAL_SIMD");
    if (asked && strcmp(asked, "baseline") == 0) return SIMD_BASELINE;
    if (asked && strcmp(asked, "avx2") == 0 && best > SIMD_AVX2) return SIMD_AVX2;
    return best;
}
