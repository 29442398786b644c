#include "methods/stats/history.h"

#include "base/wire.h"
#include "methods/stats/stats.pb-c.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MEMORY = 32,       /* windows; older ones fade */
    LEAST_WINDOWS = 5, /* before a score is given */
    LASTING = 8,       /* flagged windows in a row, after which the past no longer applies */
    LARGEST_SCORE = 1000,
};

/* A departure teaches no more than one of this score would, so that it does not hide the next. */
#define LEARNING_CLIP 2.0
/* The share of the variance within windows that a signal may wander by in any case. Without it, a
 * slight drift would be flagged as soon as windows were large. */
#define WANDER 0.04
/* A standard deviation has a longer tail than a mean, so its score counts for less. */
#define SPREAD_WEIGHT 0.6

/* What is watched: a window's mean and its standard deviation. */
enum { LEVEL, SPREAD, SIGNALS };

typedef struct Window {
    double count, signals[SIGNALS];
} Window;

typedef struct Past {
    double windows;
    Window usual;            /* running means over the windows before the latest */
    double between[SIGNALS]; /* the variances over them */
    Window latest;
    double absences;   /* windows in a row without a value */
    double departures; /* windows in a row that were flagged */
} Past;
enum { PAST_NUMBERS = sizeof(Past) / sizeof(double) };

void history_clear(History *history) {
    groups_free(&history->groups);
    free(history->pasts);
    *history = (History){0};
}

static Window window_of(const Moments *moments) {
    double deviation = sqrt(moments_central(moments, 2) / moments->count);
    return (Window){moments->count, {moments_mean(moments), deviation}};
}

/* How far a signal of `count` rows usually strays. Past windows are the measure, since neighbouring
 * rows are seldom independent. A window with fewer rows strays further. */
static double usual_stray(const Past *past, size_t signal, double count) {
    double unfilled = MAX(1 - count / past->usual.count, 0), spread = past->usual.signals[SPREAD];
    return sqrt(past->between[signal] + spread * spread * (WANDER + MAX(unfilled, 1 / count)));
}

static double score_of(const Past *past, Window window, size_t signal) {
    double distance = fabs(window.signals[signal] - past->usual.signals[signal]);
    if (distance == 0) return 0;
    /* What few windows show is often too small, as Student's t allows for. */
    double doubt = 1 + 2 / past->windows + 20 / (past->windows * past->windows);
    double score = distance / (usual_stray(past, signal, window.count) * doubt);
    return MIN(score, LARGEST_SCORE);
}

static double shift_of(const Past *past, Window window) {
    if (past->windows < LEAST_WINDOWS) return NAN;
    return fmax(score_of(past, window, LEVEL), SPREAD_WEIGHT * score_of(past, window, SPREAD));
}

static void learn_latest(Past *past) {
    Window latest = past->latest;
    if (latest.count == 0) return;
    past->departures = shift_of(past, latest) >= SHIFT_THRESHOLD ? past->departures + 1 : 0;
    if (past->departures >= LASTING) *past = (Past){0};
    bool clips = past->windows >= LEAST_WINDOWS;
    past->windows = MIN(past->windows + 1, MEMORY);
    double rate = 1 / past->windows;
    for (size_t signal = 0; signal < SIGNALS; signal++) {
        double distance = latest.signals[signal] - past->usual.signals[signal];
        double reach = clips ? LEARNING_CLIP * usual_stray(past, signal, latest.count) : 0;
        if (reach > 0) distance = MAX(MIN(distance, reach), -reach);
        past->between[signal] = (1 - rate) * (past->between[signal] + rate * distance * distance);
        past->usual.signals[signal] += rate * distance;
    }
    past->usual.count += rate * (latest.count - past->usual.count);
    past->latest = (Window){0};
}

static Past *pasts_of(History *history, size_t width, ShoalText group, Error *error) {
    size_t known = history->groups.count;
    uint32_t index;
    if (!RESERVE(history->pasts, history->capacity, (known + 1) * width)) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    if (!groups_index(&history->groups, &group, 1, &index, error)) return NULL;
    if (index == known) memset(history->pasts + known * width, 0, width * sizeof(Past));
    return history->pasts + index * width;
}

/* Moves every past on by a window, into `next`, but for those of groups that are long gone. */
static bool carry_over(History *history, History *next, size_t width, Error *error) {
    for (size_t group = 0; group < history->groups.count; group++) {
        Past *pasts = history->pasts + group * width;
        bool wanted = false;
        for (size_t column = 0; column < width; column++) {
            learn_latest(&pasts[column]);
            pasts[column].absences++;
            wanted |= pasts[column].absences <= MIN(4 * pasts[column].windows, MEMORY);
        }
        if (!wanted) continue;
        Past *kept = pasts_of(next, width, groups_text(&history->groups, group), error);
        if (!kept) return false;
        memcpy(kept, pasts, width * sizeof *kept);
    }
    return true;
}

static bool note_latest(History *history, const Summary *window, Error *error) {
    for (size_t group = 0; group < window->count; group++) {
        Past *pasts =
            pasts_of(history, window->numbers, groups_text(&window->groups, group), error);
        if (!pasts) return false;
        for (size_t column = 0; column < window->numbers; column++) {
            Moments moments = moment_table_get(&window->moments, group, column);
            if (moments.count == 0) continue;
            pasts[column].latest = window_of(&moments);
            pasts[column].absences = 0;
        }
    }
    return true;
}

bool history_remember(History *history, const Summary *window, uint64_t rows, Error *error) {
    if (!window->numbers) return true;
    History next = {.turned_at = rows};
    bool ok =
        carry_over(history, &next, window->numbers, error) && note_latest(&next, window, error);
    history_clear(history);
    *history = next;
    return ok;
}

double history_shift(const History *history, size_t width, ShoalText group, size_t column,
                     const Moments *window, bool overlaps) {
    uint32_t index = groups_find(&history->groups, group);
    if (index == GROUP_ABSENT || window->count == 0) return NAN;
    Past past = history->pasts[index * width + column];
    if (!overlaps) learn_latest(&past);
    return shift_of(&past, window_of(window));
}

bool history_pack(const History *history, size_t width, Buffer *out, Error *error) {
    Arena arena = {0};
    StatsHistory state = STATS_HISTORY__INIT;
    state.groups = groups_pack(&history->groups, &arena);
    state.pasts = (double *)history->pasts;
    state.n_pasts = history->groups.count * width * PAST_NUMBERS;
    state.turned_at = history->turned_at;
    bool ok = arena.failed ? FAIL_MEMORY(error) : wire_pack(&state, out, error);
    arena_free(&arena);
    return ok;
}

static bool restore(History *history, size_t width, const StatsHistory *state, Error *error) {
    if (!groups_unpack(&history->groups, state->groups, error)) return false;
    size_t count = history->groups.count * width;
    bool valid = state->n_pasts == count * PAST_NUMBERS;
    for (size_t i = 0; valid && i < state->n_pasts; i++) valid = isfinite(state->pasts[i]);
    if (!valid) return FAIL_DAMAGED(error, "the history of windows");
    if (!RESERVE(history->pasts, history->capacity, count)) return FAIL_MEMORY(error);
    if (count) memcpy(history->pasts, state->pasts, count * sizeof(Past));
    history->turned_at = state->turned_at;
    return true;
}

bool history_unpack(History *history, size_t width, ShoalText bytes, Error *error) {
    Arena arena = {0};
    const StatsHistory *state = wire_unpack(&stats_history__descriptor, bytes, &arena, error);
    bool ok = state && restore(history, width, state, error);
    arena_free(&arena);
    return ok;
}
