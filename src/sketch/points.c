#include "sketch/points.h"

#include "base/memory.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { FEW_POINTS = 32, MOST_DIGIT_BITS = 13 };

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

/* A radix sort from the top, with a digit wide enough to leave about one point in each bucket,
 * whatever the offset and scale. It leaves small buckets unsorted. Each level takes five bits or
 * more, so it recurses at most thirteen deep. */
static bool sort_roughly(Point *items, Point *spare, size_t count) {
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = sort_key(items[i].value);
        low = MIN(low, key);
        high = MAX(high, key);
    }
    if (low == high) return true;
    int bits = MIN(64 - __builtin_clzll(count), MOST_DIGIT_BITS);
    int shift = MAX(64 - bits - __builtin_clzll(high - low), 0);
    size_t buckets = ((high - low) >> shift) + 1;
    uint32_t *ends = NEW(uint32_t, buckets), start = 0;
    if (!ends) return false;
    for (size_t i = 0; i < count; i++) ends[(sort_key(items[i].value) - low) >> shift]++;
    for (size_t digit = 0; digit < buckets; digit++) {
        uint32_t size = ends[digit];
        ends[digit] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        spare[ends[(sort_key(items[i].value) - low) >> shift]++] = items[i];
    memcpy(items, spare, count * sizeof *items);
    bool done = true;
    start = 0;
    for (size_t digit = 0; done && digit < buckets; start = ends[digit++])
        if (ends[digit] - start > FEW_POINTS / 2)
            done = sort_roughly(items + start, spare, ends[digit] - start);
    free(ends);
    return done;
}

bool points_sort(Points *points) {
    if (points->count > FEW_POINTS) {
        Point *spare = reallocarray(NULL, points->count, sizeof *spare);
        bool done = spare && sort_roughly(points->items, spare, points->count);
        free(spare);
        if (!done) return false;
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
    while (ours && theirs) {
        const Point *last[] = {&from->items[theirs - 1], &items[ours - 1]};
        size_t take_ours = last[1]->value > last[0]->value;
        items[ours + theirs - 1] = *last[take_ours];
        ours -= take_ours;
        theirs -= 1 - take_ours;
    }
    memcpy(items, from->items, theirs * sizeof *items);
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
