/* A summary to bytes and back. */
#include "methods/stats/summary.h"

#include "base/wire.h"
#include "methods/stats/stats.pb-c.h"

#include <math.h>
#include <string.h>

/* The message that a summary of this many groups has, without its contents. */
static StatsSummary outline(const Summary *summary, size_t groups) {
    StatsSummary state = STATS_SUMMARY__INIT;
    state.n_tallies = groups * (TALLY_TEXTS + summary->texts);
    state.n_moments = groups * moment_table_stride(&summary->moments);
    state.n_quantiles = summary->needs.quantiles ? groups * summary->numbers : 0;
    state.n_distinct = summary->needs.distinct ? groups * summary_width(summary) : 0;
    state.n_frequent = summary->needs.top ? groups * summary_width(summary) : 0;
    return state;
}

bool summary_pack(const Summary *summary, Buffer *out, Error *error) {
    Arena arena = {0};
    StatsSummary state = outline(summary, summary->count);
    state.rows = summary->rows;
    state.age = summary->age;
    state.groups = groups_pack(&summary->groups, &arena);
    state.tallies = summary->tallies;
    state.moments = summary->moments.cells;
    state.quantiles = ARENA_NEW(&arena, QuantilesState *, state.n_quantiles);
    state.distinct = ARENA_NEW(&arena, DistinctState *, state.n_distinct);
    state.frequent = ARENA_NEW(&arena, FrequentState *, state.n_frequent);
    for (size_t i = 0; !arena.failed && i < state.n_quantiles; i++)
        state.quantiles[i] = quantiles_pack(&summary->quantiles[i], &arena);
    for (size_t i = 0; !arena.failed && i < state.n_distinct; i++)
        state.distinct[i] = distinct_pack(&summary->distinct[i], &arena);
    for (size_t i = 0; !arena.failed && i < state.n_frequent; i++)
        state.frequent[i] = frequent_pack(&summary->frequent[i], &arena);
    bool ok = arena.failed ? FAIL_MEMORY(error) : wire_pack(&state, out, error);
    arena_free(&arena);
    return ok;
}

static bool fits(const Context *context, const Summary *summary, const StatsSummary *state) {
    const Groups *groups = &summary->groups;
    StatsSummary wanted = outline(summary, groups->count);
    bool valid = state->n_tallies == wanted.n_tallies && state->n_moments == wanted.n_moments &&
                 state->n_quantiles == wanted.n_quantiles &&
                 state->n_distinct == wanted.n_distinct && state->n_frequent == wanted.n_frequent &&
                 weight_is_valid(state->age);
    for (size_t i = 0; valid && !context->settings.by && i < groups->count; i++)
        valid = !groups_text(groups, i).bytes;
    for (size_t i = 0; valid && i < state->n_tallies; i++)
        valid = weight_is_valid(state->tallies[i]);
    for (size_t i = 0; valid && i < state->n_moments; i++) valid = !isnan(state->moments[i]);
    return valid;
}

static bool moments_are_valid(const MomentTable *table) {
    for (size_t group = 0; group < table->count; group++)
        for (size_t column = 0; column < table->width; column++)
            if (!weight_is_valid(moment_table_get(table, group, column).count)) return false;
    return true;
}

static bool restore(const Context *context, Summary *summary, const StatsSummary *state,
                    Error *error) {
    if (!groups_unpack(&summary->groups, state->groups, error)) return false;
    if (!fits(context, summary, state)) return FAIL_DAMAGED(error, "a summary of statistics");
    if (!summary_extend(summary, error)) return false;
    summary->rows = state->rows;
    summary->age = state->age;
    if (state->n_tallies)
        memcpy(summary->tallies, state->tallies, state->n_tallies * sizeof(double));
    if (state->n_moments)
        memcpy(summary->moments.cells, state->moments, state->n_moments * sizeof(double));
    for (size_t i = 0; i < state->n_quantiles; i++)
        if (!quantiles_unpack(&summary->quantiles[i], state->quantiles[i], error)) return false;
    for (size_t i = 0; i < state->n_distinct; i++)
        if (!distinct_unpack(&summary->distinct[i], state->distinct[i], error)) return false;
    for (size_t i = 0; i < state->n_frequent; i++)
        if (!frequent_unpack(&summary->frequent[i], state->frequent[i], error)) return false;
    return moments_are_valid(&summary->moments) || FAIL_DAMAGED(error, "a summary of statistics");
}

bool summary_unpack(const Context *context, Summary *summary, ShoalText bytes, Error *error) {
    Arena arena = {0};
    const StatsSummary *state = wire_unpack(&stats_summary__descriptor, bytes, &arena, error);
    bool ok = state && restore(context, summary, state, error);
    arena_free(&arena);
    return ok;
}
