#include "engine/checkpoint.h"

#include "engine/report.h"
#include "engine/tally.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

bool engine_save_checkpoint(Engine *engine, ShoalText driver, Buffer *out, Error *error) {
    if (!engine_usable(engine, error)) return false;
    size_t count = engine_feed_count(engine);
    Feed **feeds = NEW(Feed *, count);
    if (!feeds) return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) feeds[i] = engine_feed(engine, i);
    Contents contents = {ENVELOPE_CHECKPOINT, feeds, count, &engine->model, driver};
    bool done = stored_write(engine, &contents, out, error);
    free(feeds);
    return done;
}

static bool condense_each(Engine *engine, const Snapshot *snapshot, Feed **feeds, Error *error) {
    for (size_t i = 0; i < engine_feed_count(engine); i++) {
        const Feed *feed = engine_feed(engine, i);
        feeds[i] = feed_new(feed->name, 1);
        if (!feeds[i]) return FAIL_MEMORY(error);
        feeds[i]->state = feed->state;
        feeds[i]->retired_at = engine->rows;
        if (!feed_condense(feeds[i], engine, snapshot, feed, error)) return false;
    }
    return true;
}

bool engine_save_model(Engine *engine, Buffer *out, Error *error) {
    Snapshot *snapshot;
    if (!snapshot_settle(engine, &snapshot, error)) return false;
    size_t count = engine_feed_count(engine);
    Feed **feeds = NEW(Feed *, count);
    if (!feeds) return FAIL_MEMORY(error);
    Model model = {0};
    Contents contents = {ENVELOPE_MODEL, feeds, count, &model, {0}};
    bool done = condense_each(engine, snapshot, feeds, error) &&
                model_sum_tallies(engine, &snapshot->model, &model, error);
    model.method = snapshot->model.method;
    done = done && stored_write(engine, &contents, out, error);
    model.method = NULL;
    model_free(&model, engine->method);
    for (size_t i = 0; i < count; i++) feed_free(feeds[i], engine->method);
    free(feeds);
    return done;
}

static bool restore_feed(Engine *engine, const Stored__Feed *message, Error *error) {
    size_t before = engine_feed_count(engine), number = 0;
    Feed *feed = NULL;
    if (message->remote ? !engine_remote_feed(engine, message->name, &feed, error)
                        : !engine_local_feed(engine, message->name, &number, error))
        return false;
    if (engine_feed_count(engine) == before) return FAIL_DAMAGED(error, "the list of sites");
    if (!feed) feed = engine->locals.feeds[number];
    if (!stored_read_feed(engine, message, feed, error)) return false;
    engine->rows += feed->rows;
    engine->newest = fmax(engine->newest, feed->newest);
    return true;
}

static bool restore(Engine *engine, const Opened *opened, Error *error) {
    const Stored__State *state = opened->state;
    for (size_t i = 0; i < state->n_feeds; i++)
        if (!restore_feed(engine, state->feeds[i], error)) return false;
    if (opened->kind == ENVELOPE_REPORT) return true;
    if (state->turn > INT64_C(1) << 60) return FAIL_DAMAGED(error, "the window");
    engine->turn = state->turn;
    engine->settled = state->settled;
    engine->led = state->led || opened->kind == ENVELOPE_FEEDBACK;
    engine->feedback_rows = state->rows;
    return model_restore(&engine->model, state->model, &engine->context, engine->method, error);
}

bool engine_restore(const Opened *opened, size_t threads, Engine **engine, Error *error) {
    char option[32];
    snprintf(option, sizeof option, "threads=%zu", threads);
    const char **spare = &opened->options[opened->state->n_options];
    *spare = threads ? option : NULL;
    bool done = engine_new(opened->options, &opened->columns, engine, error) &&
                restore(*engine, opened, error);
    *spare = NULL;
    if (done) return true;
    if (error->status == SHOAL_BAD_CALL) error->status = SHOAL_BAD_STATE;
    engine_free(*engine);
    *engine = NULL;
    return false;
}

bool engine_load(ShoalText bytes, size_t threads, Engine **engine, Error *error) {
    Arena arena = {0};
    Opened opened;
    *engine = NULL;
    bool done = stored_open(bytes, &arena, &opened, error) &&
                engine_restore(&opened, threads, engine, error);
    arena_free(&arena);
    return done;
}
