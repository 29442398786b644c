/* The search, included by nearest.c once per instruction set. Each lane holds a row, so a running
 * minimum needs no work across lanes. The includer defines KERNEL (which names a function), TARGET,
 * LOAD_TILE, LANES, VECTORS, MULTIPLY_ADD, LOWER, HIGHER and PICK_IF_LESS. */

typedef float KERNEL(Vector) __attribute__((vector_size(LANES * sizeof(float)), may_alias));
#define Vector KERNEL(Vector)
#define SPLAT(number) ((number) - (Vector){0})
#define FOR_EACH_VECTOR(v) _Pragma("GCC unroll 4") for (size_t v = 0; v < VECTORS; v++)
#define FOR_EACH_CENTER(c) _Pragma("GCC unroll 4") for (size_t c = 0; c < GROUP; c++)

TARGET ALWAYS_INLINE void KERNEL(rank_tile)(const Nearest *nearest, const Vector *tile,
                                            Ranking *ranking) {
    Vector best[VECTORS], second[VECTORS], which[VECTORS], norm[VECTORS];
    FOR_EACH_VECTOR(v) {
        best[v] = second[v] = SPLAT(INFINITY);
        which[v] = norm[v] = SPLAT(0.0F);
    }
    size_t width = nearest->width;
    for (const Vector *x = tile; x < tile + width * VECTORS; x += VECTORS)
        FOR_EACH_VECTOR(v) norm[v] = MULTIPLY_ADD(x[v], x[v], norm[v]);

    const float *negated = nearest->negated;
    Vector number = SPLAT(0.0F);
    for (size_t first = 0; first < nearest->count; first += GROUP) {
        Vector score[GROUP][VECTORS];
        FOR_EACH_CENTER(c) FOR_EACH_VECTOR(v) score[c][v] = SPLAT(nearest->half_norms[first + c]);
        const Vector *x = tile;
        do {
            FOR_EACH_CENTER(c) FOR_EACH_VECTOR(v)
                score[c][v] = MULTIPLY_ADD(x[v], SPLAT(negated[c]), score[c][v]);
            negated += GROUP;
            x += VECTORS;
        } while (x < tile + width * VECTORS);
        FOR_EACH_CENTER(c) {
            FOR_EACH_VECTOR(v) {
                which[v] = PICK_IF_LESS(score[c][v], best[v], number, which[v]);
                second[v] = LOWER(second[v], HIGHER(best[v], score[c][v]));
                best[v] = LOWER(best[v], score[c][v]);
            }
            number += 1;
        }
    }
    FOR_EACH_VECTOR(v) {
        ((Vector *)ranking->lead)[v] = second[v] - best[v] - norm[v] * nearest->slack;
        ((Vector *)ranking->which)[v] = which[v];
    }
}

TARGET static void KERNEL(measure)(const Nearest *nearest, const double *row, size_t first,
                                   size_t count, double *distances) {
    measure(nearest, row, first, count, distances);
}

TARGET static void KERNEL(search)(const Search *search, size_t first, size_t end, float *tile) {
    enum { TILE = LANES * VECTORS };
    const Nearest *nearest = search->nearest;
    for (; first < end; first += TILE) {
        size_t count = MIN((size_t)TILE, end - first);
        Ranking ranking;
        LOAD_TILE(nearest, search->rows + first * nearest->width, count, tile, TILE);
        KERNEL(rank_tile)(nearest, (const Vector *)tile, &ranking);
        conclude(search, &ranking, first, count);
    }
}

#undef Vector
#undef SPLAT
#undef FOR_EACH_VECTOR
#undef FOR_EACH_CENTER
#undef KERNEL
#undef TARGET
#undef LOAD_TILE
#undef LANES
#undef VECTORS
#undef MULTIPLY_ADD
#undef LOWER
#undef HIGHER
#undef PICK_IF_LESS
