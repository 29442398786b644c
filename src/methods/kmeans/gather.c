/* The oldest pane of a large window counts until all its rows have expired. After an abrupt change
 * even those few would keep centres for themselves. So its pieces that resemble nothing newer are
 * set aside, up to the number of rows that have expired. */
#include "methods/kmeans/gather.h"

#include "methods/kmeans/site.h"

#include <stdlib.h>

enum { MOST_PIECES = 16384, SURPLUS = 3 /* times as many are merged as they are gathered */ };

/* Remnants that add less than this share to the cost do no harm, and stay. */
#define HARMFUL 0.005

typedef struct Remnant {
    size_t piece;
    double distance; /* squared, to the nearest newer piece */
} Remnant;

const Summaries *pieces_in(const void *summary) {
    return summary;
}

size_t count_pieces(const View *view) {
    size_t count = 0;
    for (size_t part = 0; part < view->part_count; part++)
        count += pieces_in(view->parts[part].summary)->count;
    return count;
}

static bool gather_part(Summaries *pieces, const Scale *scale, const Context *context,
                        const Part *part, size_t most, double *factors) {
    if (!summaries_gather(pieces, part, 1, pieces_in)) return false;
    return pieces->count <= SURPLUS * most ||
           (scale_for_site(scale, context, pieces, NULL, 0, factors) &&
            summaries_reduce(pieces, context, most, factors, NULL));
}

static double squared_radius(const Summaries *pieces, size_t at, const double *factors) {
    return summary_error(pieces, at, factors) / pieces->weights[at];
}

static int farthest_first(const void *left, const void *right) {
    const Remnant *a = left, *b = right;
    if (a->distance != b->distance) return a->distance > b->distance ? -1 : 1;
    return (a->piece > b->piece) - (a->piece < b->piece);
}

/* Takes the weight off the old pieces that are remnants. */
static bool drop_remnants(Summaries *old, const Summaries *newer, const Context *context,
                          const double *factors, double expired, Arena *arena, double *dropped) {
    uint32_t *nearest = ARENA_NEW(arena, uint32_t, old->count);
    double *distances = ARENA_NEW(arena, double, old->count);
    Remnant *remnants = ARENA_NEW(arena, Remnant, old->count);
    if (arena->failed || !nearest_once(summary_points(newer, factors), context->simd, context->pool,
                                       old->means, old->count, nearest, distances))
        return false;
    double error = pieces_error(newer, factors), usual = error / summaries_weight(newer), harm = 0;
    size_t count = 0;
    for (size_t at = 0; at < old->count; at++) {
        if (distances[at] <= usual + squared_radius(newer, nearest[at], factors)) continue;
        remnants[count++] = (Remnant){at, distances[at]};
        harm += old->weights[at] * distances[at];
    }
    if (harm <= HARMFUL * error) return true;
    qsort(remnants, count, sizeof *remnants, farthest_first);
    for (size_t at = 0; at < count; at++) {
        double *weight = &old->weights[remnants[at].piece];
        if (*dropped + *weight > expired) continue;
        *dropped += *weight;
        *weight = 0;
    }
    return true;
}

bool gather_pieces(const Scale *scale, const Context *context, const View *view, Summaries *pieces,
                   double *set_aside) {
    Arena arena = {0};
    Summaries old = {.width = pieces->width};
    size_t most = MAX(MOST_PIECES, 2 * report_budget(&context->settings));
    double *factors = ARENA_NEW(&arena, double, pieces->width), expired = 0;
    bool done = factors && summaries_reserve(pieces, MIN(count_pieces(view), SURPLUS * most));
    for (size_t at = 0; done && at < view->part_count; at++) {
        const Part *part = &view->parts[at];
        expired += part->expired;
        done = gather_part(part->expired > 0 ? &old : pieces, scale, context, part, most, factors);
    }
    *set_aside = 0;
    if (done && old.count && pieces->count)
        done = drop_remnants(&old, pieces, context, scale->factors, expired, &arena, set_aside);
    done = done && summaries_add_all(pieces, &old, 1);
    summaries_free(&old);
    arena_free(&arena);
    return done;
}
