/* Incremental statistics as a method of the engine. */
#include "methods/method.h"
#include "methods/stats/entries.h"
#include "methods/stats/history.h"

#include <math.h>
#include <stdlib.h>

static void *create_summary(const Context *context) {
    Plan plan;
    Error error;
    return plan_read(&context->settings, &plan, &error) ? summary_new(context, plan.needs) : NULL;
}

static void destroy_summary(void *summary) {
    summary_free(summary);
}

static bool pack_summary(const Context *context, const void *summary, Buffer *out, Error *error) {
    (void)context;
    return summary_pack(summary, out, error);
}

static bool unpack_summary(const Context *context, void *summary, ShoalText bytes, Error *error) {
    return summary_unpack(context, summary, bytes, error);
}

static void *create_history(const Context *context) {
    (void)context;
    return NEW(History, 1);
}

static void destroy_history(void *history) {
    if (history) history_clear(history);
    free(history);
}

static bool pack_history(const Context *context, const void *history, Buffer *out, Error *error) {
    return history_pack(history, context->columns.number_count, out, error);
}

static bool unpack_history(const Context *context, void *history, ShoalText bytes, Error *error) {
    return history_unpack(history, context->columns.number_count, bytes, error);
}

static bool check(const Context *context, Error *error) {
    Plan plan;
    return plan_read(&context->settings, &plan, error);
}

static bool add(const Context *context, void *summary, const void *model, const Batch *batch,
                Error *error) {
    (void)model;
    return summary_add(context, summary, &batch->rows, error);
}

static void decay(const Context *context, void *summary, double factor) {
    (void)context;
    summary_decay(summary, factor);
}

static bool merge(const Context *context, void *summary, const void *model, const Part *part,
                  Error *error) {
    (void)model;
    return summary_merge(context, summary, part->summary, part->weight, error);
}

static bool advance(const Context *context, void *model, const View *view, bool settle,
                    Error *error) {
    (void)settle;
    if (!view->window_turned || !has_window(&context->settings)) return true;
    Summary *window = summary_of_view(context, view, (Needs){.moments = true}, error);
    bool ok = window && history_remember(model, window, view->rows, error);
    summary_free(window);
    return ok;
}

typedef struct ShiftCheck {
    const History *history;
    const Summary *window;
    bool overlaps;
} ShiftCheck;

static void write_shift(const void *argument, const Cell *cell, Value *entry) {
    const ShiftCheck *with = argument;
    double score = NAN;
    if (!cell->is_text)
        score = history_shift(with->history, with->window->numbers,
                              groups_text(&with->window->groups, cell->group), cell->column,
                              &cell->moments, with->overlaps);
    value_number(entry, "shift", score);
    value_flag(entry, "shifted", score >= SHIFT_THRESHOLD);
}

static bool describe(const Context *context, const void *model, const View *view, Value *result,
                     Error *error) {
    Plan plan;
    if (!plan_read(&context->settings, &plan, error)) return false;
    Summary *whole = summary_of_view(context, view, plan.needs, error);
    if (!whole) return false;
    const History *history = model;
    ShiftCheck shift = {history, whole,
                        !context->settings.tumble || history->turned_at == view->rows};
    EntryWriter writer = {context,
                          &plan,
                          whole,
                          .expansion = 1,
                          .argument = &shift,
                          .annotate = has_window(&context->settings) ? write_shift : NULL};
    bool ok = entries_write(&writer, result, error);
    summary_free(whole);
    return ok;
}

const Method stats_method = {
    .name = "stats",
    .scope = FOR_STATS,
    .default_batch = 2048,
    .summary = {create_summary, destroy_summary, pack_summary, unpack_summary},
    .model = {create_history, destroy_history, pack_history, unpack_history},
    .check = check,
    .add = add,
    .decay = decay,
    .merge = merge,
    .advance = advance,
    .describe = describe,
};
