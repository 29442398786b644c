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

static void join_equal_values(Points *run) {
    size_t kept = 0;
    for (size_t i = 0; i < run->count; i++) {
        Point point = run->items[i];
        if (kept && run->items[kept - 1].value == point.value)
            run->items[kept - 1].weight += point.weight;
        else run->items[kept++] = point;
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

static bool resize_waiting(Waiting *waiting, size_t capacity) {
    if (capacity == waiting->capacity) return true;
    double *values = reallocarray(waiting->values, capacity, sizeof *values);
    if (values) *waiting = (Waiting){values, waiting->count, capacity};
    return values;
}

/* A power of two, so that a sketch which was saved fills up when one that was not does. */
static size_t waiting_room(size_t count) {
    return count < 2 ? 2 : (size_t)1 << (64 - __builtin_clzll(count - 1));
}

bool quantiles_wait(Quantiles *sketch, double value, size_t exact_limit, SimdLevel simd) {
    Waiting *waiting = &sketch->waiting;
    if (isnan(value)) return true;
    if (waiting->count >= (sketch->digest ? VALUES_AT_ONCE : MAX(exact_limit, YOUNG_WAITING))) {
        if (!quantiles_add(sketch, waiting->values, waiting->count, 1, PENDING_LIMIT, simd))
            return false;
        waiting->count = 0;
    }
    if (!resize_waiting(waiting,
                        MAX(waiting_room(waiting->count + 1), sketch->digest ? VALUES_AT_ONCE : 0)))
        return false;
    waiting->values[waiting->count++] = value;
    return true;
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

/* ---- The whole sketch ---- */

bool quantiles_read(const Quantiles *sketch, Points *sorted) {
    const Digest *digest = sketch->digest;
    const Waiting *waiting = &sketch->waiting;
    size_t count = sketch->pending.count;
    if (!RESERVE(sorted->items, sorted->capacity, count + waiting->count)) return false;
    if (count) memcpy(sorted->items, sketch->pending.items, count * sizeof(Point));
    for (size_t i = 0; i < waiting->count; i++)
        sorted->items[count + i] = (Point){waiting->values[i], 1};
    sorted->count = count + waiting->count;
    if (digest && !append_held(&digest->strata, sorted)) return false;
    if (!points_sort(sorted) || (digest && !merge_runs(digest, sorted))) return false;
    if (sketch->fade.growth > 0) points_scale(sorted, 1 / fade_unit(sketch->fade));
    return true;
}

/* Of a sketch that still has every value. They go on waiting if there is room. */
static bool merge_young(Quantiles *into, const Quantiles *from, double factor, size_t exact_limit) {
    for (size_t i = 0; i < from->pending.count; i++) {
        Point point = from->pending.items[i];
        if (!pend(into, (Point){point.value, point.weight * factor}, exact_limit)) return false;
    }
    const Waiting *more = &from->waiting;
    size_t count = into->waiting.count + more->count;
    if (more->count && factor == 1 && !into->digest && count <= MAX(exact_limit, YOUNG_WAITING)) {
        if (!resize_waiting(&into->waiting, waiting_room(count))) return false;
        memcpy(into->waiting.values + into->waiting.count, more->values,
               more->count * sizeof(double));
        into->waiting.count = count;
        return true;
    }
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
    if (state->n_waiting && !resize_waiting(waiting, waiting_room(state->n_waiting)))
        return FAIL_MEMORY(error);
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
