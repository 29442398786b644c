#include "methods/spectral/atlas.h"

#include "methods/spectral/solve.h"
#include "numeric/select.h"

#include <math.h>
#include <string.h>

enum { VOTERS = 7, ROWS_AN_ITEM = 256 };

/* A fence lies this many times as far past a group's median spacing as its 90th percentile does,
 * and at least at this multiple of the median. */
#define FENCE_SPREADS 7.0
#define FENCE_MEDIANS 2.0

static void scale_row(const double *row, const double *factors, size_t width, double *scaled) {
    for (size_t column = 0; column < width; column++)
        scaled[column] = scaled_value(row[column], factors[column]);
}

bool atlas_fill(Atlas *atlas, size_t width, const double *rows, const uint32_t *groups,
                size_t count, const double *factors) {
    Atlas next = {0};
    next.rows = ARENA_NEW(&next.arena, double, (count * width));
    next.groups = ARENA_NEW(&next.arena, uint32_t, count);
    next.factors = ARENA_NEW(&next.arena, double, width);
    double *points = ARENA_NEW(&next.arena, double, (count * width));
    if (!next.arena.failed) {
        memcpy(next.factors, factors, width * sizeof(double));
        for (size_t at = 0; at < count; at++) {
            if (groups[at] == NO_GROUP) continue;
            memcpy(next.rows + next.count * width, rows + at * width, width * sizeof(double));
            scale_row(rows + at * width, factors, width, points + next.count * width);
            next.groups[next.count++] = groups[at];
        }
        next.tree = neighbour_tree(points, next.count, width, &next.arena);
    }
    arena_free(next.tree ? &atlas->arena : &next.arena);
    if (next.tree) *atlas = next;
    return next.tree != NULL;
}

/* Votes count by inverse squared distance, so a row of the atlas always gets its own group. */
static Spot vote(const Atlas *atlas, const uint32_t *voters, const double *distances,
                 size_t count) {
    uint32_t groups[VOTERS] = {0};
    bool agreed = true;
    for (size_t at = 0; at < count; at++) {
        groups[at] = atlas->groups[voters[at]];
        agreed &= groups[at] == groups[0];
    }
    size_t winner = 0;
    double most = 0;
    for (size_t first = 0; !agreed && distances[0] > 0 && first < count; first++) {
        double votes = 0;
        for (size_t at = first; at < count; at++)
            if (groups[at] == groups[first]) votes += distances[0] / distances[at];
        if (votes > most) winner = first;
        most = MAX(most, votes);
    }
    return (Spot){groups[winner], voters[winner], sqrt(distances[winner])};
}

typedef struct Finding {
    const Atlas *atlas;
    const Context *context;
    const double *rows;
    size_t count;
    Spot *spots;
    atomic_bool failed;
} Finding;

static void find_item(void *argument, size_t item) {
    Finding *finding = argument;
    const Atlas *atlas = finding->atlas;
    size_t width = finding->context->columns.number_count, first = item * ROWS_AN_ITEM;
    size_t end = MIN(first + ROWS_AN_ITEM, finding->count), count = 0, places[ROWS_AN_ITEM];
    Arena arena = {0};
    double *queries = ARENA_NEW(&arena, double, ((end - first) * width));
    for (size_t at = first; queries && at < end; at++) {
        finding->spots[at] = (Spot){NO_GROUP, 0, NAN};
        if (atlas->count == 0 || !row_is_complete(finding->rows + at * width, width)) continue;
        scale_row(finding->rows + at * width, atlas->factors, width, queries + count * width);
        places[count++] = at;
    }
    Neighbours near;
    bool ok = queries && (count == 0 || neighbours_of(finding->context, atlas->tree, queries, count,
                                                      VOTERS, &arena, &near));
    for (size_t at = 0; ok && at < count; at++)
        finding->spots[places[at]] =
            vote(atlas, near.index + at * near.k, near.distance + at * near.k, near.k);
    if (!ok) finding->failed = true;
    arena_free(&arena);
}

bool atlas_find(const Atlas *atlas, const Context *context, const double *rows, size_t count,
                Spot *spots) {
    Finding finding = {atlas, context, rows, count, spots, false};
    pool_run(context->pool, (count + ROWS_AN_ITEM - 1) / ROWS_AN_ITEM, find_item, &finding);
    return !finding.failed;
}

/* A row's spacing is the distance to its second nearest, so that a pair of strays has a wide one.
 */
bool atlas_fences(const Atlas *atlas, const Context *context, size_t group_count, double *fences,
                  bool *strays) {
    if (atlas->count < 2) return true;
    Arena arena = {0};
    Neighbours near;
    Buckets buckets;
    bool ok = neighbours_within(context, atlas->tree, 2, &arena, &near) &&
              bucket(atlas->groups, atlas->count, group_count, &arena, &buckets);
    for (size_t group = 0; ok && group < group_count; group++) {
        const double *spacings = near.distance + near.k - 1;
        uint32_t *members = buckets.members + buckets.start[group];
        size_t count = buckets.start[group + 1] - buckets.start[group];
        if (count == 0) continue;
        double median = sqrt(select_share(members, count, 0.5, spacings, near.k));
        double high =
            sqrt(select_share(members, count, 0.9 - 1 / (double)(count + 1), spacings, near.k));
        fences[group] = fmax(median + FENCE_SPREADS * (high - median), FENCE_MEDIANS * median);
        for (size_t at = 0; at < count; at++)
            strays[members[at]] = sqrt(spacings[members[at] * near.k]) > fences[group];
    }
    arena_free(&arena);
    return ok;
}
