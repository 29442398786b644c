/* The run-time choice of instruction set. Each kernel is built once per level with a TARGET_*
 * attribute, and its caller switches on a SimdLevel. */
#pragma once

typedef enum SimdLevel { SIMD_BASELINE, SIMD_AVX2, SIMD_AVX512 } SimdLevel;

#if defined(__x86_64__)
#define SIMD_X86 1
#define TARGET_AVX2 __attribute__((target("avx2,fma,bmi,bmi2,lzcnt,popcnt,pclmul")))
#define TARGET_AVX512                                                                              \
    __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512cd,avx2,fma,bmi,bmi2,lzcnt,"   \
                          "popcnt,pclmul")))
#else
#define SIMD_X86 0
#define TARGET_AVX2
#define TARGET_AVX512
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* The best level this processor has. SHOAL_SIMD=baseline or avx2 in the environment lowers it. */
SimdLevel simd_level(void);
