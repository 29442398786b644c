#include "numeric/ward.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum { BLOCK = 16 }; /* points measured together */

/* The groups that are left, packed at the front. Doubles keep the detail inside groups that lie far
 * from each other. */
typedef struct Forest {
    size_t count, width, stride;
    double *columns;   /* width x stride */
    double *lightness; /* 1 / weight */
    double *heights;   /* the cost of each group's last merge */
    uint32_t *names;   /* a point in each group */
    double *costs;
} Forest;

/* Fills in the cost of merging one group with each other, and gives the cheapest. */
ALWAYS_INLINE size_t cheapest(const Forest *forest, size_t from) {
    size_t count = forest->count;
    double *restrict costs = forest->costs;
    double own = forest->lightness[from];
    for (size_t first = 0; first < count; first += BLOCK) {
        double sums[BLOCK] = {0};
        for (size_t column = 0; column < forest->width; column++) {
            const double *values = forest->columns + column * forest->stride;
#pragma omp simd
            for (size_t lane = 0; lane < BLOCK; lane++) {
                double gap = values[first + lane] - values[from];
                sums[lane] += gap * gap;
            }
        }
#pragma omp simd
        for (size_t lane = 0; lane < BLOCK; lane++)
            costs[first + lane] = sums[lane] / (own + forest->lightness[first + lane]);
    }
    costs[from] = INFINITY;

    /* Numbers that are not negative are ordered as their bits, and integers reduce in SIMD. */
    typedef int64_t __attribute__((may_alias)) Bits;
    const Bits *bits = (const Bits *)costs;
    int64_t least = INT64_MAX, best = INT64_MAX;
    for (size_t i = 0; i < count; i++) least = MIN(least, bits[i]);
    for (int64_t i = 0; i < (int64_t)count; i++) {
        int64_t place = i | (-(int64_t)(bits[i] != least) & INT64_MAX);
        best = MIN(best, place);
    }
    return (size_t)best == from ? from == 0 : (size_t)best;
}

TARGET_AVX512 static size_t cheapest_avx512(const Forest *forest, size_t from) {
    return cheapest(forest, from);
}

TARGET_AVX2 static size_t cheapest_avx2(const Forest *forest, size_t from) {
    return cheapest(forest, from);
}

static size_t cheapest_at(SimdLevel simd, const Forest *forest, size_t from) {
    if (simd == SIMD_AVX512) return cheapest_avx512(forest, from);
    return simd == SIMD_AVX2 ? cheapest_avx2(forest, from) : cheapest(forest, from);
}

/* The merged group takes the lower place, and the last group fills the higher. */
static Merge join(Forest *forest, size_t low, size_t high, double cost) {
    cost = MAX(cost, MAX(forest->heights[low], forest->heights[high]));
    Merge merge = {cost, forest->names[low], forest->names[high]};
    size_t last = --forest->count;
    double share = forest->lightness[low] / (forest->lightness[low] + forest->lightness[high]);
    for (size_t column = 0; column < forest->width; column++) {
        double *values = forest->columns + column * forest->stride;
        values[low] += (values[high] - values[low]) * share;
        values[high] = values[last];
    }
    forest->lightness[low] = forest->lightness[high] * share;
    forest->heights[low] = cost;
    forest->lightness[high] = forest->lightness[last];
    forest->heights[high] = forest->heights[last];
    forest->names[high] = forest->names[last];
    return merge;
}

static void agglomerate(Forest *forest, uint32_t *chain, bool *chained, SimdLevel simd,
                        Merge *merges) {
    size_t length = 0;
    while (forest->count > 1) {
        if (length == 0) {
            chain[length++] = 0;
            chained[0] = true;
        }
        size_t tip = chain[length - 1], next = cheapest_at(simd, forest, tip);
        /* Ties and rounding can lead back into the chain; its last link is then as good. */
        if (!chained[next]) {
            chain[length++] = (uint32_t)next;
            chained[next] = true;
            continue;
        }
        size_t mate = chain[length - 2], high = MAX(tip, mate);
        length -= 2;
        chained[tip] = chained[mate] = false;
        *merges++ = join(forest, MIN(tip, mate), high, forest->costs[mate]);
        if (!chained[forest->count]) continue;
        chained[high] = true;
        for (size_t i = 0; i < length; i++)
            if (chain[i] == forest->count) chain[i] = (uint32_t)high;
    }
}

bool ward_merges(const WardPoints *points, const uint32_t *members, size_t count, SimdLevel simd,
                 Merge *merges) {
    Arena arena = {0};
    size_t width = points->width, stride = (count / BLOCK + 1) * BLOCK;
    Forest forest = {
        .count = count,
        .width = width,
        .stride = stride,
        .columns = ARENA_NEW(&arena, double, (width * stride)),
        .lightness = ARENA_NEW(&arena, double, stride),
        .heights = ARENA_NEW(&arena, double, count),
        .names = ARENA_NEW(&arena, uint32_t, count),
        .costs = ARENA_NEW(&arena, double, stride),
    };
    uint32_t *chain = ARENA_NEW(&arena, uint32_t, count);
    bool *chained = ARENA_NEW(&arena, bool, count);
    bool ok = !arena.failed;
    for (size_t i = 0; ok && i < count; i++) {
        const double *row = points->rows + members[i] * width;

        for (size_t column = 0; column < width; column++)
            forest.columns[column * stride + i] = row[column] * points->factors[column];
        forest.lightness[i] = 1 / points->weights[members[i]];
        forest.names[i] = members[i];
    }
    if (ok) agglomerate(&forest, chain, chained, simd, merges);
    arena_free(&arena);
    return ok;
}

static int compare_merges(const void *left, const void *right) {
    const Merge *a = left, *b = right;
    if (a->cost != b->cost) return a->cost < b->cost ? -1 : 1;
    if (a->first != b->first) return a->first < b->first ? -1 : 1;
    return (a->second > b->second) - (a->second < b->second);
}

void ward_sort(Merge *merges, size_t count) {
    qsort(merges, count, sizeof *merges, compare_merges);
}

uint32_t ward_root(uint32_t *parents, uint32_t point) {
    while (parents[point] != point) point = parents[point] = parents[parents[point]];
    return point;
}

void ward_cut(const Merge *merges, size_t merge_count, size_t count, uint32_t *groups) {
    for (uint32_t i = 0; i < count; i++) groups[i] = i;
    for (size_t i = 0; i < merge_count; i++) {
        uint32_t a = ward_root(groups, merges[i].first), b = ward_root(groups, merges[i].second);
        groups[MAX(a, b)] = MIN(a, b);
    }
    /* A parent comes before its child, so it has its number by then. */
    uint32_t next = 0;
    for (size_t i = 0; i < count; i++) groups[i] = groups[i] == i ? next++ : groups[groups[i]];
}
