#include "sketch/points.h"

#include "base/memory.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { FEW_POINTS = 32, STRETCH = FEW_POINTS / 2, MOST_DIGIT_BITS = 12 };

bool points_append(Points *points, Point point) {
    if (points->count == points->capacity &&
        !RESERVE(points->items, points->capacity, points->count + 1))
        return false;
    points->items[points->count++] = point;
    return true;
}

/* Bits that sort as the values do. */
static inline uint64_t sort_key(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ (-(bits >> 63) | UINT64_C(1) << 63);
}

static void insertion_sort(Point *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        Point moving = items[i];
        size_t at = i;
        for (; at && items[at - 1].value > moving.value; at--) items[at] = items[at - 1];
        items[at] = moving;
    }
}

static inline uint32_t lead_of(Point point, uint64_t low, int shift) {
    return (uint32_t)((sort_key(point.value) - low) >> shift);
}

/* Where the next point with each digit goes. */
typedef struct Starts {
    uint32_t lows[1 << MOST_DIGIT_BITS], highs[1 << MOST_DIGIT_BITS];
} Starts;

static void sizes_to_starts(uint32_t *sizes, size_t count) {
    for (uint32_t digit = 0, start = 0; digit < count; digit++) {
        uint32_t size = sizes[digit];
        sizes[digit] = start;
        start += size;
    }
}

/* Sorts by the leading bits in which the keys differ, whatever the offset and scale, in two passes
 * of a radix sort. Long stretches that agree in those bits get the same again, and short ones are
 * left unsorted. Each level takes twelve bits or more, so it recurses at most six deep. */
static void sort_roughly(Point *items, Point *spare, size_t count, Starts *starts) {
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = sort_key(items[i].value);
        low = MIN(low, key);
        high = MAX(high, key);
    }
    if (low == high) return;
    int bits = MIN(64 - __builtin_clzll(count), MOST_DIGIT_BITS);
    int shift = MAX(64 - 2 * bits - __builtin_clzll(high - low), 0);
    uint32_t digits = 1U << bits, *lows = starts->lows, *highs = starts->highs;
    memset(lows, 0, digits * sizeof *lows);
    memset(highs, 0, digits * sizeof *highs);
    for (size_t i = 0; i < count; i++) {
        uint32_t lead = lead_of(items[i], low, shift);
        lows[lead & (digits - 1)]++;
        highs[lead >> bits]++;
    }
    sizes_to_starts(lows, digits);
    sizes_to_starts(highs, digits);
    for (size_t i = 0; i < count; i++)
        spare[lows[lead_of(items[i], low, shift) & (digits - 1)]++] = items[i];
    for (size_t i = 0; i < count; i++)
        items[highs[lead_of(spare[i], low, shift) >> bits]++] = spare[i];
    for (size_t at = 0; shift && at + STRETCH < count; at += STRETCH) {
        uint32_t lead = lead_of(items[at], low, shift);
        if (lead_of(items[at + STRETCH], low, shift) != lead) continue;
        size_t first = at, end = at + STRETCH;
        while (first && lead_of(items[first - 1], low, shift) == lead) first--;
        while (end < count && lead_of(items[end], low, shift) == lead) end++;
        if (end - first > FEW_POINTS) sort_roughly(items + first, spare, end - first, starts);
        at = end - STRETCH;
    }
}

bool points_sort(Points *points) {
    if (points->count > FEW_POINTS) {
        Point *spare = reallocarray(NULL, points->count, sizeof *spare);
        if (!spare) return false;
        Starts starts;
        sort_roughly(points->items, spare, points->count, &starts);
        free(spare);
    }
    insertion_sort(points->items, points->count);
    return true;
}

bool points_merge(Points *into, const Points *from) {
    if (!from->count) return true;
    size_t ours = into->count, theirs = from->count;
    if (!RESERVE(into->items, into->capacity, ours + theirs)) return false;
    into->count += theirs;
    Point *items = into->items;
    for (; theirs; theirs--) {
        Point last = from->items[theirs - 1];
        for (; ours && items[ours - 1].value > last.value; ours--)
            items[ours + theirs - 1] = items[ours - 1];
        items[ours + theirs - 1] = last;
    }
    return true;
}

double points_weight(const Points *points) {
    const Point *items = points->items;
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= points->count; i += 4)
        for (size_t lane = 0; lane < 4; lane++) sums[lane] += items[i + lane].weight;
    for (; i < points->count; i++) sums[0] += items[i].weight;
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

void points_scale(Points *points, double factor) {
    for (size_t i = 0; i < points->count; i++) points->items[i].weight *= factor;
}

void points_free(Points *points) {
    free(points->items);
    *points = (Points){0};
}

static bool weigh_the_same(const Points *points) {
    for (size_t i = 1; i < points->count; i++)
        if (points->items[i].weight != points->items[0].weight) return false;
    return true;
}

double points_quantile(const Points *points, double level) {
    if (!points->count) return NAN;
    const Point *items = points->items;
    size_t last = points->count - 1, at = 0;
    if (weigh_the_same(points)) {
        double place = level * (double)last, share = place - floor(place);
        double low = items[(size_t)place].value, high = items[MIN((size_t)place + 1, last)].value;
        return share < 0.5 ? low + (high - low) * share : high - (high - low) * (1 - share);
    }
    double wanted = level * points_weight(points), reached = items[0].weight;
    while (at < last && reached < wanted) reached += items[++at].weight;
    return items[at].value;
}

void points_histogram(const Points *points, const double *edges, size_t bins, double *counts) {
    memset(counts, 0, bins * sizeof *counts);
    size_t bin = 0;
    for (size_t i = 0; i < points->count; i++) {
        while (bin + 1 < bins && points->items[i].value >= edges[bin + 1]) bin++;
        counts[bin] += points->items[i].weight;
    }
}
