#include "sketch/quantiles.h"

#include "base/context.h"
#include "base/random.h"
#include "sketch/strata.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PICKS_PER_STRATUM = 320, /* as its weight doubles */
    MOST_PICKS = 1 << 18,    /* as the whole weight doubles, when all of it falls in one stratum */
    PENDING_LIMIT = 4096,
    RUN_CELLS = 1536, /* a thinned run has from one to two times as many points */
    RUN_RATIO = 4,    /* each run is this much heavier than the next */
    MOST_RUNS = 12,
    VALUES_AT_ONCE = 128,
    YOUNG_WAITING = 16384,
    YOUNG_ROOM = YOUNG_WAITING + YOUNG_WAITING / 8,
    YOUNG_WEIGHT = 8 * YOUNG_WAITING,
};
#define GAP_NARROWING 0.985

typedef struct Strata {
    Cuts cuts;
    double gaps[STRATA]; /* the mean weight between picks; the first stays as cut */
    double due[STRATA];  /* the weight at which the next pick is made */
    Point held[STRATA];  /* the latest value, and the weight since the last pick */
} Strata;
enum { STRATA_NUMBERS = sizeof(Strata) / sizeof(double) };

typedef struct Digest {
    Strata strata;
    Points runs[MOST_RUNS]; /* the heaviest first */
    size_t run_count;
    Random random;
} Digest;

/* ---- Runs ---- */

/* Without a branch, since ties in rounded data come at random. */
static void join_equal_values(Points *run) {
    static const double CARRIED[] = {0, 1};
    Point *items = run->items;
    size_t kept = 0;
    double previous = NAN, weight = 0;
    for (size_t i = 0; i < run->count; i++) {
        Point point = items[i];
        size_t same = point.value == previous;
        weight = weight * CARRIED[same] + point.weight;
        previous = point.value;
        kept += 1 - same;
        items[kept - 1] = (Point){point.value, weight};
    }
    run->count = kept;
}

/* Joins neighbours into cells. One of them, drawn by weight, stands for its cell, so that every
 * rank keeps its expected value. A cell at level q may weigh in proportion to sqrt(q (1 - q)). */
static void thin(Points *run, Random *random) {
    join_equal_values(run);
    if (run->count <= RUN_CELLS) return;
    Point *items = run->items;
    double total = points_weight(run), below = 0;
    size_t kept = 0;
    for (size_t first = 0, end; first < run->count; first = end) {
        double room = M_PI / RUN_CELLS * sqrt(below * MAX(total - below, 0));
        room = MAX(room, total / RUN_CELLS / RUN_CELLS);
        double weight = items[first].weight;
        for (end = first + 1; end < run->count && weight + items[end].weight <= room; end++)
            weight += items[end].weight;
        double draw = random_unit(random) * weight;
        while (first + 1 < end && draw >= items[first].weight) draw -= items[first++].weight;
        items[kept++] = (Point){items[first].value, weight};
        below += weight;
    }
    run->count = kept;
}

static bool release_spare_room(Points *run) {
    Point *items = reallocarray(run->items, MAX(run->count, 1), sizeof *items);
    if (items) *run = (Points){items, run->count, run->count};
    return items;
}

/* Takes over a sorted run. Only runs of like weight are merged, so that however the values are
 * ordered, few thinnings are coarse. */
static bool push_run(Digest *digest, Points *run) {
    while (digest->run_count) {
        Points *last = &digest->runs[digest->run_count - 1];
        if (digest->run_count < MOST_RUNS && points_weight(last) > RUN_RATIO * points_weight(run))
            break;
        if (!points_merge(run, last)) return false;
        points_free(last);
        digest->run_count--;
    }
    thin(run, &digest->random);
    if (!release_spare_room(run)) return false;
    digest->runs[digest->run_count++] = *run;
    *run = (Points){0};
    return true;
}

static bool merge_runs(const Digest *digest, Points *sorted) {
    for (size_t i = digest->run_count; i--;)
        if (!points_merge(sorted, &digest->runs[i])) return false;
    return true;
}

/* ---- Strata ---- */

/* Gaps of random length, so that no period in the data can fall in step with them. */
static void draw_next_pick(Digest *digest, size_t stratum) {
    digest->strata.held[stratum].weight = 0;
    digest->strata.due[stratum] = digest->strata.gaps[stratum] * 2 * random_unit(&digest->random);
}

/* From 0 to 1, in finer steps near both ends. */
static double stratum_level(size_t stratum) {
    double x = (double)stratum / STRATA;
    return x * x * (3 - 2 * x);
}

static void cut_strata(Digest *digest, const Points *sorted) {
    Strata *strata = &digest->strata;
    double total = points_weight(sorted), below = 0, previous = -INFINITY;
    size_t at = 0;
    for (size_t i = 0; i < STRATA; i++) {
        double level = stratum_level(i), share = stratum_level(i + 1) - level;
        while (at + 1 < sorted->count && below + sorted->items[at].weight < level * total)
            below += sorted->items[at++].weight;
        double start = sorted->items[at].value;
        /* A value that fills a stratum gets one to itself, where it is counted exactly. */
        if (start <= previous) start = nextafter(start, INFINITY);
        if (i) cuts_set(&strata->cuts, i, start);
        previous = start;
        strata->gaps[i] = total * MAX(share / PICKS_PER_STRATUM, 1.0 / MOST_PICKS);
        draw_next_pick(digest, i);
    }
}

static bool append_held(const Strata *strata, Points *points) {
    for (size_t i = 0; i < STRATA; i++)
        if (strata->held[i].weight > 0 && !points_append(points, strata->held[i])) return false;
    return true;
}

/* Turns all that is pending or held into a run, and cuts the strata anew. */
static bool flush(Quantiles *sketch) {
    if (!sketch->digest) sketch->digest = NEW(Digest, 1);
    Digest *digest = sketch->digest;
    if (!digest || !append_held(&digest->strata, &sketch->pending)) return false;
    if (!points_sort(&sketch->pending)) return false;
    /* Sketches of different data must not make the same draws, or their errors would add up. */
    digest->random.state ^= hash_bytes(sketch->pending.items, sizeof(Point), 0);
    if (!push_run(digest, &sketch->pending)) return false;
    Points sorted = {0};
    bool ok = merge_runs(digest, &sorted);
    if (ok && sorted.count) cut_strata(digest, &sorted);
    sketch->waiting.room = 0; /* it may be young no more */
    points_free(&sorted);
    return ok;
}

static bool pend(Quantiles *sketch, Point point, size_t exact_limit) {
    if (!points_append(&sketch->pending, point)) return false;
    return sketch->pending.count <= (sketch->digest ? PENDING_LIMIT : exact_limit) || flush(sketch);
}

/* Each pick narrows the gap, so a stratum that takes far more than its share is sampled finely. */
static __attribute__((noinline)) bool pick(Quantiles *sketch, size_t stratum) {
    Strata *strata = &sketch->digest->strata;
    Point point = strata->held[stratum];
    /* Rising or falling values crowd an end, and do no harm there. */
    double least = stratum == 0 || stratum == STRATA - 1 ? strata->gaps[0] : strata->gaps[0] / 4;
    strata->gaps[stratum] = MAX(strata->gaps[stratum] * GAP_NARROWING, least);
    draw_next_pick(sketch->digest, stratum);
    return points_append(&sketch->pending, point);
}

static bool count_in_strata(Quantiles *sketch, const double *values, size_t count, size_t stride,
                            SimdLevel simd) {
    Strata *strata = &sketch->digest->strata;
    double unit = fade_unit(sketch->fade);
    uint8_t found[VALUES_AT_ONCE];
    cuts_find(&strata->cuts, values, count, stride, simd, found);
    for (size_t i = 0; i < count; i++) {
        size_t stratum = found[i];
        double value = values[i * stride], weight = strata->held[stratum].weight + unit;
        if (__builtin_expect(isnan(value), false)) continue;
        strata->held[stratum] = (Point){value, weight};
        if (__builtin_expect(weight >= strata->due[stratum], false) && !pick(sketch, stratum))
            return false;
    }
    return sketch->pending.count <= PENDING_LIMIT || flush(sketch);
}

bool quantiles_add(Quantiles *sketch, const double *values, size_t count, size_t stride,
                   size_t exact_limit, SimdLevel simd) {
    size_t i = 0;
    for (; i < count && !sketch->digest; i++) {
        Point point = {values[i * stride], fade_unit(sketch->fade)};
        if (!isnan(point.value) && !pend(sketch, point, exact_limit)) return false;
    }
    for (; i < count; i += VALUES_AT_ONCE)
        if (!count_in_strata(sketch, values + i * stride, MIN(count - i, VALUES_AT_ONCE), stride,
                             simd))
            return false;
    return true;
}

/* ---- Values that wait ---- */

static bool resize_waiting(Waiting *waiting, size_t size) {
    double *values = reallocarray(waiting->values, size, sizeof *values);
    if (values) *waiting = (Waiting){values, waiting->count, .size = (uint32_t)size};
    return values;
}

/* Fourfold, since thousands of sketches grow side by side, but not far past the usual most. */
static bool reserve_waiting(Waiting *waiting, size_t count) {
    if (count <= waiting->size) return true;
    size_t most = count <= YOUNG_ROOM ? YOUNG_ROOM : 2 * count;
    return resize_waiting(waiting, MAX(count, MIN(4 * (size_t)waiting->size + 3, most)));
}

static bool join_waiting(Waiting *waiting, const double *values, size_t count, size_t stride) {
    if (!reserve_waiting(waiting, waiting->count + count)) return false;
    for (size_t i = 0; i < count; i++) waiting_put(waiting, values[i * stride]);
    return true;
}

static bool append_waiting(const Waiting *waiting, Points *points) {
    if (!RESERVE(points->items, points->capacity, points->count + waiting->count)) return false;
    for (size_t i = 0; i < waiting->count; i++)
        points->items[points->count + i] = (Point){waiting->values[i], 1};
    points->count += waiting->count;
    return true;
}

/* The strata of a young sketch would pick most values, so it is cheaper to sort many at once. */
static bool is_young(const Quantiles *sketch) {
    return !sketch->digest || sketch->digest->strata.gaps[0] < (double)YOUNG_WEIGHT / MOST_PICKS;
}

bool quantiles_make_room(Quantiles *sketch, bool *due) {
    Waiting *waiting = &sketch->waiting;
    size_t patience = is_young(sketch) ? YOUNG_WAITING : VALUES_AT_ONCE;
    *due = waiting->count >= patience && waiting->room <= patience;
    if (!reserve_waiting(waiting, waiting->count + 1)) return false;
    waiting->room = waiting->count < patience ? MIN(waiting->size, patience) : waiting->size;
    return true;
}

bool quantiles_settle(Quantiles *sketch, size_t exact_limit, SimdLevel simd) {
    Waiting *waiting = &sketch->waiting;
    waiting->room = 0;
    bool young = is_young(sketch);
    if (young && waiting->count <= MAX(exact_limit, YOUNG_WAITING)) return true;
    if (young ? !append_waiting(waiting, &sketch->pending) || !flush(sketch)
              : !quantiles_add(sketch, waiting->values, waiting->count, 1, exact_limit, simd))
        return false;
    waiting->count = 0;
    return !young || is_young(sketch) || resize_waiting(waiting, VALUES_AT_ONCE);
}

bool quantiles_add_steady(Quantiles *sketch, const double *values, size_t count, size_t stride,
                          size_t exact_limit, SimdLevel simd) {
    if (!is_young(sketch)) return quantiles_add(sketch, values, count, stride, exact_limit, simd);
    return join_waiting(&sketch->waiting, values, count, stride) &&
           quantiles_settle(sketch, exact_limit, simd);
}

/* ---- The whole sketch ---- */

bool quantiles_read(const Quantiles *sketch, Points *sorted) {
    const Digest *digest = sketch->digest;
    const Waiting *waiting = &sketch->waiting;
    size_t count = sketch->pending.count;
    if (!RESERVE(sorted->items, sorted->capacity, count + waiting->count)) return false;
    if (count) memcpy(sorted->items, sketch->pending.items, count * sizeof(Point));
    sorted->count = count;
    if (!append_waiting(waiting, sorted) || (digest && !append_held(&digest->strata, sorted)))
        return false;
    if (!points_sort(sorted) || (digest && !merge_runs(digest, sorted))) return false;
    if (sketch->fade.growth > 0) points_scale(sorted, 1 / fade_unit(sketch->fade));
    return true;
}

/* Of a sketch that still has every value. */
static bool merge_young(Quantiles *into, const Quantiles *from, double factor, size_t exact_limit) {
    for (size_t i = 0; i < from->pending.count; i++) {
        Point point = from->pending.items[i];
        if (!pend(into, (Point){point.value, point.weight * factor}, exact_limit)) return false;
    }
    const Waiting *more = &from->waiting;
    if (more->count && factor == 1)
        return quantiles_add_steady(into, more->values, more->count, 1, exact_limit, SIMD_BASELINE);
    for (size_t i = 0; i < more->count; i++)
        if (!pend(into, (Point){more->values[i], factor}, exact_limit)) return false;
    return true;
}

bool quantiles_merge(Quantiles *into, const Quantiles *from, double weight, size_t exact_limit) {
    double factor = weight * fade_unit(into->fade);
    if (!from->digest) return merge_young(into, from, factor / fade_unit(from->fade), exact_limit);
    Points run = {0};
    bool ok = quantiles_read(from, &run);
    points_scale(&run, factor);
    /* New strata have no gaps, so they pass every value on until they are first cut. */
    if (!into->digest) into->digest = NEW(Digest, 1);
    ok = ok && into->digest && push_run(into->digest, &run);
    points_free(&run);
    return ok && (into->pending.count <= PENDING_LIMIT || flush(into));
}

void quantiles_scale(Quantiles *sketch, double factor) {
    double rescale = fade_by(&sketch->fade, factor);
    if (rescale == 1) return;
    points_scale(&sketch->pending, rescale);
    Digest *digest = sketch->digest;
    if (!digest) return;
    for (size_t i = 0; i < digest->run_count; i++) points_scale(&digest->runs[i], rescale);
    for (size_t i = 0; i < STRATA; i++) {
        digest->strata.held[i].weight *= rescale;
        digest->strata.gaps[i] *= rescale;
        digest->strata.due[i] *= rescale;
    }
}

void quantiles_free(Quantiles *sketch) {
    for (size_t i = 0; sketch->digest && i < sketch->digest->run_count; i++)
        points_free(&sketch->digest->runs[i]);
    free(sketch->digest);
    free(sketch->waiting.values);
    points_free(&sketch->pending);
    *sketch = (Quantiles){0};
}

/* ---- Saved state ---- */

static PointsState *pack_points(const Points *points, Arena *arena) {
    PointsState *state = ARENA_NEW(arena, PointsState, 1);
    double *values = ARENA_NEW(arena, double, points->count);
    double *weights = ARENA_NEW(arena, double, points->count);
    if (arena->failed) return NULL;
    points_state__init(state);
    state->values = values;
    state->weights = weights;
    state->n_values = points->count;
    for (size_t i = 0; i < points->count; i++) {
        values[i] = points->items[i].value;
        weights[i] = points->items[i].weight;
        if (weights[i] != 1) state->n_weights = points->count;
    }
    return state;
}

QuantilesState *quantiles_pack(const Quantiles *sketch, Arena *arena) {
    Digest *digest = sketch->digest;
    QuantilesState *state = ARENA_NEW(arena, QuantilesState, 1);
    if (!state) return NULL;
    quantiles_state__init(state);
    state->fade = sketch->fade.growth;
    state->pending = pack_points(&sketch->pending, arena);
    state->waiting = sketch->waiting.values;
    state->n_waiting = sketch->waiting.count;
    if (!digest) return state;
    state->random = digest->random.state;
    state->strata = (double *)&digest->strata;
    state->n_strata = STRATA_NUMBERS;
    state->runs = ARENA_NEW(arena, PointsState *, digest->run_count);
    for (size_t i = 0; state->runs && i < digest->run_count; i++)
        state->runs[state->n_runs++] = pack_points(&digest->runs[i], arena);
    return state;
}

static bool point_is_valid(Point point) {
    return fabs(point.value) <= VALUE_LIMIT && weight_is_valid(point.weight);
}

static bool unpack_points(Points *points, const PointsState *state, bool sorted, Error *error) {
    if (!state || (state->n_weights && state->n_weights != state->n_values))
        return FAIL_DAMAGED(error, "a percentile sketch");
    if (!RESERVE(points->items, points->capacity, state->n_values)) return FAIL_MEMORY(error);
    for (size_t i = 0; i < state->n_values; i++) {
        Point point = {state->values[i], state->n_weights ? state->weights[i] : 1};
        if (!point_is_valid(point) || (sorted && i && point.value < state->values[i - 1]))
            return FAIL_DAMAGED(error, "a percentile sketch");
        points->items[points->count++] = point;
    }
    return true;
}

static bool unpack_waiting(Waiting *waiting, const QuantilesState *state, Error *error) {
    if (!reserve_waiting(waiting, state->n_waiting)) return FAIL_MEMORY(error);
    for (size_t i = 0; i < state->n_waiting; i++) {
        if (!point_is_valid((Point){state->waiting[i], 1}))
            return FAIL_DAMAGED(error, "a percentile sketch");
        waiting->values[waiting->count++] = state->waiting[i];
    }
    return true;
}

static bool strata_are_valid(const Strata *strata) {
    for (size_t i = 0; i < STRATA; i++)
        if (!point_is_valid(strata->held[i]) || !weight_is_valid(strata->gaps[i]) ||
            !weight_is_valid(strata->due[i]) || !isfinite(strata->cuts.nodes[i]))
            return false;
    return true;
}

bool quantiles_unpack(Quantiles *sketch, const QuantilesState *state, Error *error) {
    sketch->fade.growth = state->fade;
    if (!fade_is_valid(sketch->fade) || state->n_runs > MOST_RUNS ||
        state->n_strata != (state->n_runs ? STRATA_NUMBERS : 0))
        return FAIL_DAMAGED(error, "a percentile sketch");
    if (!unpack_points(&sketch->pending, state->pending, false, error)) return false;
    if (!unpack_waiting(&sketch->waiting, state, error)) return false;
    if (!state->n_runs) return true;
    Digest *digest = sketch->digest = NEW(Digest, 1);
    if (!digest) return FAIL_MEMORY(error);
    digest->random.state = state->random;
    digest->run_count = state->n_runs;
    memcpy(&digest->strata, state->strata, sizeof digest->strata);
    for (size_t i = 0; i < state->n_runs; i++)
        if (!unpack_points(&digest->runs[i], state->runs[i], true, error)) return false;
    return strata_are_valid(&digest->strata) || FAIL_DAMAGED(error, "a percentile sketch");
}
