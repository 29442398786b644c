/* Reading a leaf, included by neighbours_leaf.c once per vector instruction set. The includer
 * defines KERNEL (which names a function), TARGET, LANES (doubles in a vector), and the functions
 * append_under, sorted_with, add_square and lanes_beyond. */

typedef double KERNEL(Doubles) __attribute__((vector_size(8 * LANES), aligned(8), may_alias));
typedef float KERNEL(Floats) __attribute__((vector_size(8 * LANES), aligned(4), may_alias));
#define Doubles KERNEL(Doubles)
#define Floats KERNEL(Floats)

/* Appends the keys under `worst` of `vectors` x LANES points of one block, from `first` on. */
TARGET ALWAYS_INLINE size_t KERNEL(collect_keys)(const NeighbourTree *tree, size_t first,
                                                 size_t vectors, const double *query,
                                                 uint64_t worst, uint64_t *keys) {
    const double *block = tree->blocks + first / BLOCK * BLOCK * tree->width + first % BLOCK;
    Doubles sums[BLOCK / LANES] = {0};
    for (size_t column = 0; column < tree->width; column++) {
#pragma GCC unroll 8
        for (size_t at = 0; at < vectors; at++) {
            Doubles gap = ((const Doubles *)(block + column * BLOCK))[at] - query[column];
            sums[at] += gap * gap;
        }
    }
    size_t count = 0;
#pragma GCC unroll 8
    for (size_t at = 0; at < vectors; at++)
        count += KERNEL(append_under)(sums[at], tree->order + first + LANES * at, tree->index_mask,
                                      worst, keys + count);
    return count;
}

/* Sorted insertion in registers, into the first `places` of `best`. */
TARGET ALWAYS_INLINE void KERNEL(insert_keys)(const uint64_t *keys, size_t count, size_t places,
                                              uint64_t *best) {
    Doubles kept[KEPT / LANES];
    size_t vectors = places / LANES;
    for (size_t at = 0; at < vectors; at++) kept[at] = ((Doubles *)best)[at];
    for (size_t next = 0; next < count; next++) {
        Doubles before = {0};
#pragma GCC unroll 8
        for (size_t at = 0; at < vectors; at++) {
            Doubles old = kept[at];
            kept[at] = KERNEL(sorted_with)(before, old, keys[next]);
            before = old;
        }
    }
    for (size_t at = 0; at < vectors; at++) ((Doubles *)best)[at] = kept[at];
}

TARGET ALWAYS_INLINE void KERNEL(keep_keys)(const uint64_t *keys, size_t count, size_t k,
                                            uint64_t *best) {
    if (count == 0) return;
    if (k <= 8) KERNEL(insert_keys)(keys, count, 8, best);
    else if (k <= 16) KERNEL(insert_keys)(keys, count, 16, best);
    else KERNEL(insert_keys)(keys, count, KEPT, best);
}

/* Gives a bit for each 8 points of a leaf, set unless single precision shows, beyond its rounding
 * error, that all are farther than `worst`. */
TARGET static uint32_t KERNEL(screen_leaf)(const NeighbourTree *tree, const Node *leaf,
                                           const double *query, uint64_t worst) {
    enum { VECTORS = BLOCK / 2 / LANES };
    float offsets[MOST_ROUGH_COLUMNS];
    float limit = rough_limit(tree, leaf, query, worst, offsets);
    uint32_t open = 0;
    for (size_t first = 0; first < leaf->count; first += BLOCK) {
        const Floats *block = (const Floats *)(tree->rough + (leaf->first + first) * tree->width);
        Floats sums[VECTORS] = {0};
        for (size_t column = 0; column < tree->width; column++, block += VECTORS)
            for (size_t at = 0; at < VECTORS; at++)
                sums[at] = KERNEL(add_square)(sums[at], block[at] - offsets[column]);
        uint32_t far = 0;
        for (size_t at = 0; at < VECTORS; at++)
            far |= KERNEL(lanes_beyond)(sums[at], limit) << at * 2 * LANES;
        __m128i all_far = _mm_cmpeq_epi8(_mm_cvtsi32_si128((int)far), _mm_set1_epi8(-1));
        open |= (~(uint32_t)_mm_movemask_epi8(all_far) & 0xF) << first / 8;
    }
    return open;
}

TARGET static void KERNEL(read_leaf)(const NeighbourTree *tree, const Node *leaf,
                                     const double *query, size_t k, uint64_t *best) {
    uint64_t keys[LARGEST_LEAF + LANES];
    if (tree->rough && best[k - 1] < bits_of(INFINITY)) {
        size_t count = 0;
        uint32_t open = KERNEL(screen_leaf)(tree, leaf, query, best[k - 1]);
        for (; open; open &= open - 1)
            count += KERNEL(collect_keys)(tree, leaf->first + 8 * (size_t)__builtin_ctz(open),
                                          8 / LANES, query, best[k - 1], keys + count);
        KERNEL(keep_keys)(keys, count, k, best);
        return;
    }
    for (size_t first = leaf->first; first < leaf->first + leaf->count; first += BLOCK) {
        size_t count = KERNEL(collect_keys)(tree, first, BLOCK / LANES, query, best[k - 1], keys);
        KERNEL(keep_keys)(keys, count, k, best);
    }
}

#undef Doubles
#undef Floats
#undef KERNEL
#undef TARGET
#undef LANES
