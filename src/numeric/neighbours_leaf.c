#include "numeric/neighbours_leaf.h"

#include "numeric/nearest.h"

#include <math.h>

#if SIMD_X86
#include <immintrin.h>
#endif

static void read_leaf_baseline(const NeighbourTree *tree, const Node *leaf, const double *query,
                               size_t k, uint64_t *best) {
    for (size_t first = leaf->first; first < leaf->first + leaf->count; first += BLOCK) {
        const double *block = tree->blocks + first * tree->width;
        double sums[BLOCK] = {0};
        for (size_t column = 0; column < tree->width; column++) {
#pragma GCC unroll 32
            for (size_t lane = 0; lane < BLOCK; lane++) {
                double gap = block[column * BLOCK + lane] - query[column];
                sums[lane] += gap * gap;
            }
        }
        for (size_t lane = 0; lane < MIN((size_t)BLOCK, tree->count - first); lane++) {
            uint64_t key = (bits_of(sums[lane]) & ~tree->index_mask) | tree->order[first + lane];
            if (key >= best[k - 1]) continue;
            size_t place = k - 1;
            for (; place > 0 && best[place - 1] > key; place--) best[place] = best[place - 1];
            best[place] = key;
        }
    }
}

#if SIMD_X86
/* The squared distance in single precision that a point under `worst` cannot pass. `offsets` gets
 * the query, from the leaf's low corner. */
ALWAYS_INLINE float rough_limit(const NeighbourTree *tree, const Node *leaf, const double *query,
                                uint64_t worst, float *offsets) {
    size_t width = tree->width, node = (size_t)(leaf - tree->nodes);
    const double *low = tree->boxes + 2 * node * width;
    for (size_t column = 0; column < width; column++)
        offsets[column] = (float)(query[column] - low[column]);
    double reach;
    worst |= tree->index_mask;
    memcpy(&reach, &worst, sizeof reach);
    double extent = tree->diagonals[node] + sqrt(squared_distance(query, low, NULL, width));
    reach = sqrt(reach) + 0x1p-22 * extent + 1e-18;
    return (float)(reach * reach * (1 + (double)(width + 4) * 0x1p-22));
}

/* Makes the keys of these distances and points, stores those under `worst`, and counts them. */
TARGET_AVX512 ALWAYS_INLINE size_t append_under_avx512(__m512d distances, const uint32_t *points,
                                                       uint64_t index_mask, uint64_t worst,
                                                       uint64_t *keys) {
    __m512i key = (_mm512_castpd_si512(distances) & (long long)~index_mask) |
                  _mm512_cvtepu32_epi64(_mm256_loadu_si256((const __m256i *)points));
    __mmask8 better = _mm512_cmplt_epu64_mask(key, _mm512_set1_epi64((long long)worst));
    _mm512_storeu_si512(keys, _mm512_maskz_compress_epi64(better, key));
    return (size_t)__builtin_popcount(better);
}

/* Of sorted keys, each place takes the lower of itself and max(key, its left). */
TARGET_AVX512 ALWAYS_INLINE __m512d sorted_with_avx512(__m512d before, __m512d kept, uint64_t key) {
    __m512i left = _mm512_alignr_epi64((__m512i)kept, (__m512i)before, 7);
    __m512i moved = _mm512_max_epu64(left, _mm512_set1_epi64((long long)key));
    return (__m512d)_mm512_min_epu64((__m512i)kept, moved);
}

TARGET_AVX512 ALWAYS_INLINE __m512 add_square_avx512(__m512 sum, __m512 gap) {
    return _mm512_fmadd_ps(gap, gap, sum);
}

TARGET_AVX512 ALWAYS_INLINE uint32_t lanes_beyond_avx512(__m512 sums, float limit) {
    return _mm512_cmp_ps_mask(sums, _mm512_set1_ps(limit), _CMP_GT_OQ);
}

#define KERNEL(name) name##_avx512
#define TARGET TARGET_AVX512
#define LANES 8
#include "numeric/neighbours_kernel.inc"

TARGET_AVX2 ALWAYS_INLINE size_t append_under_avx2(__m256d distances, const uint32_t *points,
                                                   uint64_t index_mask, uint64_t worst,
                                                   uint64_t *keys) {
    __m256i key = (_mm256_castpd_si256(distances) & (long long)~index_mask) |
                  _mm256_cvtepu32_epi64(_mm_loadu_si128((const __m128i *)points));
    /* For each choice of keys, where the halves of the chosen lie, a nibble each. */
    static const uint32_t halves[16] = {0,      0x10,     0x32,     0x3210,    0x54,   0x5410,
                                        0x5432, 0x543210, 0x76,     0x7610,    0x7632, 0x763210,
                                        0x7654, 0x765410, 0x765432, 0x76543210};
    int better = _mm256_movemask_pd((__m256d)(key < (long long)worst));
    __m256i from = _mm256_srlv_epi32(_mm256_set1_epi32((int)halves[better]),
                                     _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
    _mm256_storeu_si256((__m256i *)keys, _mm256_permutevar8x32_epi32(key, from));
    return (size_t)__builtin_popcount((unsigned)better);
}

/* Keys under infinity sort as doubles too. */
TARGET_AVX2 ALWAYS_INLINE __m256d sorted_with_avx2(__m256d before, __m256d kept, uint64_t key) {
    __m256d left = _mm256_shuffle_pd(_mm256_permute2f128_pd(before, kept, 0x21), kept, 5);
    return _mm256_min_pd(kept, _mm256_max_pd(left, (__m256d)_mm256_set1_epi64x((long long)key)));
}

TARGET_AVX2 ALWAYS_INLINE __m256 add_square_avx2(__m256 sum, __m256 gap) {
    return _mm256_fmadd_ps(gap, gap, sum);
}

TARGET_AVX2 ALWAYS_INLINE uint32_t lanes_beyond_avx2(__m256 sums, float limit) {
    return (uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(sums, _mm256_set1_ps(limit), _CMP_GT_OQ));
}

#define KERNEL(name) name##_avx2
#define TARGET TARGET_AVX2
#define LANES 4
#include "numeric/neighbours_kernel.inc"
#else
#define read_leaf_avx2 read_leaf_baseline
#define read_leaf_avx512 read_leaf_baseline
#endif

LeafReader *leaf_reader(SimdLevel level) {
    static LeafReader *const readers[] = {read_leaf_baseline, read_leaf_avx2, read_leaf_avx512};
    return readers[level];
}
