#include "sketch/frequent.h"

#include "sketch/points.h"

#include <stdlib.h>
#include <string.h>

enum { KEYS_AT_ONCE = 256 };

/* Finds or makes each key's counter. */
static bool index_keys(Frequent *sketch, const ShoalText *keys, size_t count, uint32_t *indexes,
                       Error *error) {
    size_t known = sketch->keys.count;
    if (!RESERVE(sketch->counters, sketch->capacity, known + count)) return FAIL_MEMORY(error);
    bool ok = groups_index(&sketch->keys, keys, count, indexes, error);
    for (; known < sketch->keys.count; known++) sketch->counters[known] = (Counter){0};
    return ok;
}

static bool add_counter(Frequent *sketch, ShoalText key, Counter counter, Error *error) {
    uint32_t index;
    if (!index_keys(sketch, &key, 1, &index, error)) return false;
    sketch->counters[index].count += counter.count;
    sketch->counters[index].credit += counter.credit;
    return true;
}

/* The highest credit outside the `kept` highest. Among rare keys that is the least of all. */
static bool find_cut(const Frequent *sketch, size_t kept, double *cut) {
    const Counter *counters = sketch->counters;
    size_t count = sketch->keys.count, higher = 0;
    *cut = counters[0].credit;
    for (size_t i = 0; i < count; i++) *cut = MIN(*cut, counters[i].credit);
    for (size_t i = 0; i < count; i++) higher += counters[i].credit > *cut;
    if (higher <= kept) return true;
    Points credits = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = points_append(&credits, (Point){counters[i].credit, 1});
    ok = ok && points_sort(&credits) && credits.count > kept;
    if (ok) *cut = credits.items[credits.count - kept - 1].value;
    points_free(&credits);
    return ok;
}

static bool purge(Frequent *sketch, size_t limit, Error *error) {
    if (sketch->keys.count <= limit) return true;
    double cut;
    uint32_t *kept = NEW(uint32_t, sketch->keys.count), count = 0;
    bool ok = kept && find_cut(sketch, limit / 2, &cut);
    for (uint32_t i = 0; ok && i < sketch->keys.count; i++) {
        Counter counter = {sketch->counters[i].count, sketch->counters[i].credit - cut};
        sketch->counters[count] = counter;
        kept[count] = i;
        count += counter.credit > 0;
    }
    if (ok) {
        groups_retain(&sketch->keys, kept, count);
        sketch->slack += cut;
    }
    free(kept);
    return ok || FAIL_MEMORY(error);
}

bool frequent_add(Frequent *sketch, const ShoalText *keys, size_t count, size_t limit,
                  Error *error) {
    double unit = fade_unit(sketch->fade);
    for (size_t next = 0; next < count;) {
        ShoalText present[KEYS_AT_ONCE];
        uint32_t indexes[KEYS_AT_ONCE];
        size_t taken = 0;
        for (; next < count && taken < KEYS_AT_ONCE; next++)
            if (keys[next].bytes) present[taken++] = keys[next];
        if (!taken) break;
        /* Purging first leaves the latest keys in, so there is always something to list. */
        if (!purge(sketch, limit, error) || !index_keys(sketch, present, taken, indexes, error))
            return false;
        for (size_t i = 0; i < taken; i++) {
            sketch->counters[indexes[i]].count += unit;
            sketch->counters[indexes[i]].credit += unit;
        }
    }
    return true;
}

bool frequent_merge(Frequent *into, const Frequent *from, double weight, size_t limit,
                    Error *error) {
    if (from->keys.count && !purge(into, limit, error)) return false;
    double factor = weight * fade_unit(into->fade) / fade_unit(from->fade);
    into->slack += from->slack * factor;
    for (size_t i = 0; i < from->keys.count; i++) {
        Counter counter = {from->counters[i].count * factor, from->counters[i].credit * factor};
        if (!add_counter(into, groups_text(&from->keys, i), counter, error)) return false;
    }
    /* Merges of merges must not grow without end. */
    return into->keys.count <= 3 * limit || purge(into, limit, error);
}

void frequent_scale(Frequent *sketch, double factor) {
    double rescale = fade_by(&sketch->fade, factor);
    if (rescale == 1) return;
    sketch->slack *= rescale;
    for (size_t i = 0; i < sketch->keys.count; i++) {
        sketch->counters[i].count *= rescale;
        sketch->counters[i].credit *= rescale;
    }
}

void frequent_free(Frequent *sketch) {
    groups_free(&sketch->keys);
    free(sketch->counters);
    *sketch = (Frequent){0};
}

FrequentState *frequent_pack(const Frequent *sketch, Arena *arena) {
    FrequentState *state = ARENA_NEW(arena, FrequentState, 1);
    if (!state) return NULL;
    frequent_state__init(state);
    state->keys = groups_pack(&sketch->keys, arena);
    state->counters = (double *)sketch->counters;
    state->n_counters = 2 * sketch->keys.count;
    state->slack = sketch->slack;
    state->fade = sketch->fade.growth;
    return state;
}

bool frequent_unpack(Frequent *sketch, const FrequentState *state, Error *error) {
    if (!groups_unpack(&sketch->keys, state->keys, error)) return false;
    size_t count = sketch->keys.count;
    sketch->slack = state->slack;
    sketch->fade.growth = state->fade;
    bool valid = state->n_counters == 2 * count && weight_is_valid(sketch->slack) &&
                 fade_is_valid(sketch->fade) &&
                 groups_find(&sketch->keys, (ShoalText){0}) == GROUP_ABSENT;
    for (size_t i = 0; valid && i < state->n_counters; i++)
        valid = weight_is_valid(state->counters[i]);
    if (!valid) return FAIL_DAMAGED(error, "a list of frequent values");
    if (!RESERVE(sketch->counters, sketch->capacity, count)) return FAIL_MEMORY(error);
    if (count) memcpy(sketch->counters, state->counters, count * sizeof(Counter));
    return true;
}
