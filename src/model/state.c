/* The model layer to bytes and back. */
#include "model/clusters.h"

#include "base/wire.h"
#include "model/model.pb-c.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Beyond what any stream reaches, yet low enough that sums and squares stay finite. */
#define WEIGHT_LIMIT 1e30
#define MEAN_LIMIT (2 * VALUE_LIMIT)
#define ERROR_LIMIT 1e175
#define FACTOR_LIMIT 1e71
#define ID_LIMIT (UINT64_C(1) << 53)

enum { EVENT_NUMBERS = 4 };

static bool all_within(const double *numbers, size_t count, double least, double most) {
    for (size_t i = 0; i < count; i++)
        if (!(numbers[i] >= least && numbers[i] <= most)) return false;
    return true;
}

static bool has_spread(const Summaries *set, size_t index) {
    for (size_t column = 0; column < set->width; column++) {
        double mean = summary_mean(set, index)[column];
        double exemplar = summary_exemplar(set, index)[column];
        if (summary_errors(set, index)[column] != 0 || mean != exemplar ||
            !signbit(mean) != !signbit(exemplar))
            return true;
    }
    return false;
}

bool summaries_pack(const Summaries *set, Buffer *out, Error *error) {
    Arena arena = {0};
    size_t width = set->width, numbers = set->count * width, used = 0;
    Shoal__SummariesState state = SHOAL__SUMMARIES_STATE__INIT;
    state.n_weights = state.n_spread = set->count;
    state.weights = set->weights;
    state.n_means = numbers;
    state.means = set->means;
    state.spread = ARENA_NEW(&arena, protobuf_c_boolean, set->count);
    state.errors = ARENA_NEW(&arena, double, numbers);
    state.exemplars = ARENA_NEW(&arena, double, numbers);
    for (size_t i = 0; !arena.failed && i < set->count; i++) {
        state.spread[i] = has_spread(set, i);
        if (!state.spread[i]) continue;
        memcpy(state.errors + used, summary_errors(set, i), width * sizeof(double));
        memcpy(state.exemplars + used, summary_exemplar(set, i), width * sizeof(double));
        used += width;
    }
    state.n_errors = state.n_exemplars = used;
    bool ok = arena.failed ? FAIL_MEMORY(error) : wire_pack(&state, out, error);
    arena_free(&arena);
    return ok;
}

static bool summaries_are_sound(const Shoal__SummariesState *state, size_t width) {
    size_t spread = 0;
    for (size_t i = 0; i < state->n_spread; i++) spread += state->spread[i] != 0;
    return state->n_spread == state->n_weights && state->n_means == state->n_weights * width &&
           state->n_errors == spread * width && state->n_exemplars == state->n_errors &&
           all_within(state->weights, state->n_weights, LEAST_WEIGHT, WEIGHT_LIMIT) &&
           all_within(state->means, state->n_means, -MEAN_LIMIT, MEAN_LIMIT) &&
           all_within(state->errors, state->n_errors, 0, ERROR_LIMIT) &&
           all_within(state->exemplars, state->n_exemplars, -MEAN_LIMIT, MEAN_LIMIT);
}

static bool read_summaries(Summaries *set, const Shoal__SummariesState *state, Error *error) {
    size_t width = set->width, used = 0;
    if (!summaries_are_sound(state, width)) return FAIL_DAMAGED(error, "a summary");
    set->count = 0;
    if (!summaries_reserve(set, state->n_weights)) return FAIL_MEMORY(error);
    for (size_t i = 0; i < state->n_weights; i++) {
        if (!summaries_add_row(set, state->means + i * width, state->weights[i]))
            return FAIL_MEMORY(error);
        if (!state->spread[i]) continue;
        memcpy(summary_errors(set, i), state->errors + used, width * sizeof(double));
        memcpy(summary_exemplar(set, i), state->exemplars + used, width * sizeof(double));
        used += width;
    }
    return true;
}

bool summaries_unpack(Summaries *set, ShoalText bytes, Error *error) {
    Arena arena = {0};
    const Shoal__SummariesState *state =
        wire_unpack(&shoal__summaries_state__descriptor, bytes, &arena, error);
    bool ok = state && read_summaries(set, state, error);
    arena_free(&arena);
    return ok;
}

bool scale_pack(const Scale *scale, Buffer *out, Error *error) {
    Shoal__ScaleState state = SHOAL__SCALE_STATE__INIT;
    state.known = scale->known;
    state.n_factors = scale->standard ? scale->width : 0;
    state.factors = scale->factors;
    state.widest = scale->widest;
    return wire_pack(&state, out, error);
}

static bool read_scale(Scale *scale, const Shoal__ScaleState *state, Error *error) {
    if ((state->n_factors && state->n_factors != scale->width) || state->widest >= scale->width ||
        !all_within(state->factors, state->n_factors, 1e-150, FACTOR_LIMIT))
        return FAIL_DAMAGED(error, "the scale");
    scale->known = state->known;
    scale->standard = state->n_factors > 0;
    scale->widest = state->widest;
    for (size_t column = 0; column < scale->width; column++)
        scale->factors[column] = scale->standard ? state->factors[column] : 1;
    return true;
}

bool scale_unpack(Scale *scale, ShoalText bytes, Error *error) {
    Arena arena = {0};
    const Shoal__ScaleState *state =
        wire_unpack(&shoal__scale_state__descriptor, bytes, &arena, error);
    bool ok = state && read_scale(scale, state, error);
    arena_free(&arena);
    return ok;
}

bool clusters_pack(const Clusters *clusters, Buffer *out, Error *error) {
    uint64_t events[EVENT_LIMIT][EVENT_NUMBERS];
    for (size_t i = 0; i < clusters->event_count; i++) {
        const Event *event = &clusters->events[i];
        memcpy(events[i], (uint64_t[]){event->rows, event->kind, event->id, event->other},
               sizeof events[i]);
    }
    Buffer scale = {0}, groups = {0};
    bool ok = scale_pack(&clusters->scale, &scale, error) &&
              summaries_pack(&clusters->groups, &groups, error);
    Shoal__ClustersState state = SHOAL__CLUSTERS_STATE__INIT;
    state.scale = wire_bytes(buffer_view(&scale));
    state.groups = wire_bytes(buffer_view(&groups));
    state.n_ids = state.n_fences = clusters->groups.count;
    state.ids = clusters->ids;
    state.fences = clusters->fences;
    state.outliers = clusters->outliers;
    state.next_id = clusters->next_id;
    state.n_events = clusters->event_count * EVENT_NUMBERS;
    state.events = (uint64_t *)events;
    ok = ok && wire_pack(&state, out, error);
    buffer_free(&scale);
    buffer_free(&groups);
    return ok;
}

static bool clusters_are_sound(const Shoal__ClustersState *state, size_t count) {
    if (state->n_ids != count || state->n_fences != count || state->next_id > ID_LIMIT ||
        state->n_events % EVENT_NUMBERS || state->n_events / EVENT_NUMBERS > EVENT_LIMIT)
        return false;
    for (size_t i = 0; i < count; i++)
        if (state->ids[i] >= state->next_id) return false;
    for (size_t i = 0; i < state->n_events; i += EVENT_NUMBERS)
        if (state->events[i + 1] > EVENT_SPLIT) return false;
    return all_within(state->fences, count, 0, INFINITY) &&
           all_within(&state->outliers, 1, 0, WEIGHT_LIMIT);
}

static bool read_clusters(Clusters *clusters, const Shoal__ClustersState *state, Error *error) {
    if (!scale_unpack(&clusters->scale, wire_text(state->scale), error) ||
        !summaries_unpack(&clusters->groups, wire_text(state->groups), error))
        return false;
    size_t count = clusters->groups.count, event_count = state->n_events / EVENT_NUMBERS;
    if (!clusters_are_sound(state, count)) return FAIL_DAMAGED(error, "the model");
    clusters->ids = NEW(uint64_t, count);
    clusters->fences = NEW(double, count);
    if (!clusters->ids || !clusters->fences ||
        !RESERVE(clusters->events, clusters->event_capacity, event_count))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        clusters->ids[i] = state->ids[i];
        clusters->fences[i] = state->fences[i];
    }
    for (size_t i = 0; i < event_count; i++) {
        const uint64_t *numbers = state->events + i * EVENT_NUMBERS;
        clusters->events[i] = (Event){numbers[0], (EventKind)numbers[1], numbers[2], numbers[3]};
    }
    memcpy(clusters->fence_factors, clusters->scale.factors,
           clusters->scale.width * sizeof(double));
    clusters->event_count = event_count;
    clusters->outliers = state->outliers;
    clusters->next_id = state->next_id;
    return true;
}

bool clusters_unpack(Clusters *clusters, ShoalText bytes, Error *error) {
    Arena arena = {0};
    const Shoal__ClustersState *state =
        wire_unpack(&shoal__clusters_state__descriptor, bytes, &arena, error);
    bool ok = state && read_clusters(clusters, state, error);
    arena_free(&arena);
    return ok;
}
