#include "engine/result.h"

#include "engine/snapshot.h"
#include "engine/tally.h"

#include <math.h>

void describe_columns(const ShoalColumns *columns, Value *result) {
    Value *names = value_list(result, "columns");
    for (size_t i = 0; i < columns->number_count; i++)
        value_string(names, NULL, columns->numbers[i]);
    for (size_t i = 0; i < columns->text_count; i++) value_string(names, NULL, columns->texts[i]);
}

static void describe_sites(const Engine *engine, const View *view, Value *result) {
    static const char *const states[] = {"active", "ended", "retired"};
    Value *list = value_list(result, "sites");
    const SiteView *site = view->sites;
    for (size_t number = 0; number < engine_feed_count(engine); number++) {
        const Feed *feed = engine_feed(engine, number);
        for (const SiteView *end = site + feed->site_count; site < end; site++) {
            Value *entry = value_object(list, NULL);
            value_string(entry, "name", site->name);
            value_number(entry, "rows", (double)site->rows);
            value_string(entry, "state", states[feed->state]);
        }
    }
}

static void describe_window(const Engine *engine, const Gathered *gathered, Value *result) {
    const Window *window = &engine->window;
    uint64_t counted = 0, expired = 0, late = 0;
    for (size_t i = 0; i < gathered->view.part_count; i++) {
        counted += gathered->origins[i].pane->rows;
        expired += origin_expired(engine, &gathered->origins[i]);
    }
    for (size_t i = 0; i < engine_feed_count(engine); i++) late += engine_feed(engine, i)->late;

    double start = window_start(window, engine->newest), end = engine->newest + 1;
    if (window->timed && window->tumbles) end = start + window->length;
    else if (window->timed) end = engine->newest, start = end - window->length;
    Value *entry = value_object(result, "window");
    value_string(entry, "unit", window->timed ? "seconds" : "rows");
    value_number(entry, "start", start);
    value_number(entry, "end", end);
    value_number(entry, "rows", (double)counted);
    value_number(entry, "expired", (double)expired);
    value_number(entry, "late", (double)late);
}

bool engine_describe(Engine *engine, Value *result, Error *error) {
    Snapshot *snapshot;
    if (!result) return FAIL_MEMORY(error);
    if (!snapshot_settle(engine, &snapshot, error)) return false;
    const View *view = &snapshot->gathered.view;
    uint64_t skipped = 0;
    for (size_t i = 0; i < engine_feed_count(engine); i++)
        skipped += engine_feed(engine, i)->skipped;

    value_string(result, "method", engine->method->name);
    value_number(result, "rows", (double)engine->rows);
    value_number(result, "skipped", (double)skipped);
    describe_columns(&engine->context.columns, result);
    value_number(result, "epoch", (double)view->epoch);
    if (engine->window.length > 0) describe_window(engine, &snapshot->gathered, result);
    if (!engine->method->describe(&engine->context, snapshot->model.method, view, result, error) ||
        !model_describe_tallies(engine, &snapshot->model, result, error))
        return false;
    describe_sites(engine, view, result);
    return !result->arena->failed || FAIL_MEMORY(error);
}

bool engine_assign(Engine *engine, const ShoalRows *rows, ShoalLabel *labels, Error *error) {
    Snapshot *snapshot;
    if (!engine->method->label)
        return FAIL(error, SHOAL_BAD_CALL, "a %s job has no clusters to assign rows to",
                    engine->method->name);
    if (!snapshot_settle(engine, &snapshot, error)) return false;
    if (rows->count == 0) return true;
    if (!engine->method->label(&engine->context, snapshot->model.method, NULL, rows, labels, error))
        return false;
    Model *routing = &snapshot->routing;
    return (!snapshot->model.placement || routing->placement ||
            model_sum_tallies(engine, &snapshot->model, routing, error)) &&
           model_route(routing, &engine->context, rows, labels, error);
}
