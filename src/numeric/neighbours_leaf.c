#include "numeric/neighbours_leaf.h"

#include "numeric/nearest.h"

#include <math.h>

#if SIMD_X86
#include <immintrin.h>
#endif

ALWAYS_INLINE void read_leaf(const NeighbourTree *tree, const Node *leaf, const double *query,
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

static void read_leaf_baseline(const NeighbourTree *tree, const Node *leaf, const double *query,
                               size_t k, uint64_t *best) {
    read_leaf(tree, leaf, query, k, best);
}

TARGET_AVX2 static void read_leaf_avx2(const NeighbourTree *tree, const Node *leaf,
                                       const double *query, size_t k, uint64_t *best) {
    read_leaf(tree, leaf, query, k, best);
}

#if SIMD_X86
/* Sorted insertion in registers: each place takes the lower of itself and max(key, its left). */
TARGET_AVX512 ALWAYS_INLINE void insert_keys(const uint64_t *keys, size_t count, size_t vectors,
                                             uint64_t *best) {
    __m512i kept[KEPT / 8];
    for (size_t at = 0; at < vectors; at++) kept[at] = _mm512_loadu_si512(best + 8 * at);
    for (size_t next = 0; next < count; next++) {
        __m512i key = _mm512_set1_epi64((long long)keys[next]), before = _mm512_setzero_si512();
        for (size_t at = 0; at < vectors; at++) {
            __m512i left = _mm512_alignr_epi64(kept[at], before, 7);
            before = kept[at];
            kept[at] = _mm512_min_epu64(before, _mm512_max_epu64(left, key));
        }
    }
    for (size_t at = 0; at < vectors; at++) _mm512_storeu_si512(best + 8 * at, kept[at]);
}

/* Appends the keys under `worst` of `vectors` x 8 points of one block, from `first` on. */
TARGET_AVX512 ALWAYS_INLINE size_t collect_keys(const NeighbourTree *tree, size_t first,
                                                size_t vectors, const double *query, uint64_t worst,
                                                uint64_t *keys) {
    const double *block = tree->blocks + first / BLOCK * BLOCK * tree->width + first % BLOCK;
    __m512d sums[BLOCK / 8] = {0};
    for (size_t column = 0; column < tree->width; column++) {
        __m512d value = _mm512_set1_pd(query[column]);
        for (size_t at = 0; at < vectors; at++) {
            __m512d gap = _mm512_loadu_pd(block + column * BLOCK + 8 * at) - value;
            sums[at] += gap * gap;
        }
    }
    size_t count = 0;
    for (size_t at = 0; at < vectors; at++) {
        __m256i numbers = _mm256_loadu_si256((const __m256i *)(tree->order + first + 8 * at));
        __m512i key = (_mm512_castpd_si512(sums[at]) & (long long)~tree->index_mask) |
                      _mm512_cvtepu32_epi64(numbers);
        __mmask8 better = _mm512_cmplt_epu64_mask(key, _mm512_set1_epi64((long long)worst));
        _mm512_storeu_si512(keys + count, _mm512_maskz_compress_epi64(better, key));
        count += (size_t)__builtin_popcount(better);
    }
    return count;
}

TARGET_AVX512 ALWAYS_INLINE void keep_keys(const uint64_t *keys, size_t count, size_t k,
                                           uint64_t *best) {
    if (count == 0) return;
    if (k <= 8) insert_keys(keys, count, 1, best);
    else if (k <= 16) insert_keys(keys, count, 2, best);
    else insert_keys(keys, count, KEPT / 8, best);
}

/* Gives a bit for each 8 points of a leaf, set unless single precision shows, beyond its rounding
 * error, that all are farther than `worst`. */
TARGET_AVX512 static uint32_t screen_leaf(const NeighbourTree *tree, const Node *leaf,
                                          const double *query, uint64_t worst) {
    size_t width = tree->width, node = (size_t)(leaf - tree->nodes);
    const double *low = tree->boxes + 2 * node * width;
    float offsets[MOST_ROUGH_COLUMNS];
    for (size_t column = 0; column < width; column++)
        offsets[column] = (float)(query[column] - low[column]);
    double reach;
    worst |= tree->index_mask;
    memcpy(&reach, &worst, sizeof reach);
    double extent = tree->diagonals[node] + sqrt(squared_distance(query, low, NULL, width));
    reach = sqrt(reach) + 0x1p-22 * extent + 1e-18;
    __m512 limit = _mm512_set1_ps((float)(reach * reach * (1 + (double)(width + 4) * 0x1p-22)));
    uint32_t open = 0;
    for (size_t first = 0; first < leaf->count; first += BLOCK) {
        const float *block = tree->rough + (leaf->first + first) * width;
        __m512 sums[BLOCK / 16] = {0};
        for (size_t column = 0; column < width; column++)
            for (size_t at = 0; at < BLOCK / 16; at++) {
                __m512 gap = _mm512_loadu_ps(block + column * BLOCK + 16 * at) - offsets[column];
                sums[at] = _mm512_fmadd_ps(gap, gap, sums[at]);
            }
        uint32_t near = _mm512_cmp_ps_mask(sums[0], limit, _CMP_NGT_UQ) |
                        (uint32_t)_mm512_cmp_ps_mask(sums[1], limit, _CMP_NGT_UQ) << 16;
        __m128i bytes = _mm_cvtsi32_si128((int)near);
        open |= (uint32_t)_mm_test_epi8_mask(bytes, bytes) << first / 8;
    }
    return open;
}

TARGET_AVX512 static void read_leaf_avx512(const NeighbourTree *tree, const Node *leaf,
                                           const double *query, size_t k, uint64_t *best) {
    uint64_t keys[LARGEST_LEAF + 8];
    if (tree->rough && best[k - 1] < bits_of(INFINITY)) {
        size_t count = 0;
        for (uint32_t open = screen_leaf(tree, leaf, query, best[k - 1]); open; open &= open - 1)
            count += collect_keys(tree, leaf->first + 8 * (size_t)__builtin_ctz(open), 1, query,
                                  best[k - 1], keys + count);
        keep_keys(keys, count, k, best);
        return;
    }
    for (size_t first = leaf->first; first < leaf->first + leaf->count; first += BLOCK)
        keep_keys(keys, collect_keys(tree, first, BLOCK / 8, query, best[k - 1], keys), k, best);
}
#else
#define read_leaf_avx512 read_leaf_baseline
#endif

LeafReader *leaf_reader(SimdLevel level) {
    static LeafReader *const readers[] = {read_leaf_baseline, read_leaf_avx2, read_leaf_avx512};
    return readers[level];
}
