#include "engine/epoch.h"

#include "base/random.h"
#include "base/text.h"
#include "engine/gather.h"
#include "engine/round.h"
#include "engine/row_check.h"
#include "engine/tally.h"

#include <math.h>

uint64_t engine_room(const Engine *engine, const Feed *feed) {
    uint64_t round = engine->context.settings.batch * feed->site_count;
    return round - feed->rows % round;
}

static bool is_full(const Engine *engine, const Feed *feed) {
    return feed->open.count &&
           feed->rows % (engine->context.settings.batch * feed->site_count) == 0;
}

static bool advance(Engine *engine, bool settle, bool turned, Arena *arena, Error *error) {
    if (engine->led) return true;
    Gathered gathered;
    if (!gather(engine, NULL, arena, &gathered, error)) return false;
    gathered.view.window_turned = turned;
    return engine->method->advance(&engine->context, engine->model.method, &gathered.view, settle,
                                   error) &&
           (!settle || model_plan(engine, &engine->model, &gathered.view, arena, error));
}

static bool run_epoch(Engine *engine, Round *rounds, size_t count, bool turned, Arena *arena,
                      Error *error) {
    Intake intake = engine_intake(engine, &engine->model);
    for (size_t i = 0; i < count; i++)
        if (!model_score(&engine->model, &rounds[i], &intake, arena, error)) return false;
    if (!rounds_deal(rounds, count, &intake, arena, error)) return false;
    for (size_t i = 0; i < count; i++) rounds[i].feed->epoch++;
    if (!advance(engine, false, turned, arena, error)) return false;

    for (Round *round = rounds; round < rounds + count; round++) {
        if (!engine->label_sink && !engine->model.placement) break;
        if (!model_label(&engine->model, round, &intake, arena, error)) return false;
        if (engine->label_sink && !engine->label_sink(engine->label_owner, round->feed_number,
                                                      &round->rows, round->labels, error))
            return false;
    }
    return true;
}

/* Closes the epoch of the feeds that are full or have ended; of all, if the window has turned. */
static bool close_open_rows(Engine *engine, bool turned, Error *error) {
    Arena arena = {0};
    Round *rounds = ARENA_NEW(&arena, Round, engine->locals.count);
    if (!rounds) return FAIL_MEMORY(error);
    size_t count = 0;
    for (size_t number = 0; number < engine->locals.count; number++) {
        Feed *feed = engine->locals.feeds[number];
        if (feed->open.count && (turned || is_full(engine, feed) || feed->state != FEED_ACTIVE))
            rounds[count++] = round_ending(engine, number, row_store_rows(&feed->open));
    }
    bool done = run_epoch(engine, rounds, count, turned, &arena, error);
    for (size_t i = 0; i < count; i++) row_store_clear(&rounds[i].feed->open);
    arena_free(&arena);
    return done;
}

/* A clusterer's feeds wait for one another, so that they run side by side and share one solve. */
static bool close_if_ready(Engine *engine, Error *error) {
    bool any_full = false;
    for (size_t number = 0; number < engine->locals.count; number++) {
        const Feed *feed = engine->locals.feeds[number];
        if (is_full(engine, feed)) any_full = true;
        else if (feed->state == FEED_ACTIVE && engine->method->label) return true;
    }
    return !any_full || close_open_rows(engine, false, error);
}

/* A whole epoch that waits for no other feed is taken where it lies, without a copy. */
static bool close_directly(Engine *engine, size_t number, const ShoalRows *rows, Error *error) {
    Arena arena = {0};
    Round round = round_ending(engine, number, *rows);
    bool done = run_epoch(engine, &round, 1, false, &arena, error);
    arena_free(&arena);
    return done;
}

/* How many of the rows come before the window next turns. */
static size_t rows_in_turn(const Engine *engine, const Feed *feed, const ShoalRows *rows) {
    const Window *window = &engine->window;
    if (window->length == 0) return rows->count;
    double end = (double)(engine->turn + 1) * window->length;
    if (!window->timed) return (size_t)fmin(fmax(end - (double)feed->rows, 0), (double)rows->count);
    size_t count = 0;
    while (count < rows->count && rows->times[count] < end) count++;
    return count;
}

static void count_rows(Engine *engine, Feed *feed, const ShoalRows *rows) {
    const Window *window = &engine->window;
    if (engine->method->skips_missing)
        feed->skipped += rows_count_incomplete(&engine->context, rows);
    /* Feeds on two machines may share a name and a seed, yet must not draw the same row numbers. */
    if (engine->method->keeps_records && feed->rows == 0)
        feed->hash = hash_bytes(rows->records->bytes, text_line(*rows->records).length, feed->hash);
    feed->rows += rows->count;
    engine->rows += rows->count;
    if (!window->timed) feed->newest = (double)feed->rows - 1;
    for (size_t row = 0; window->timed && row < rows->count; row++) {
        double time = rows->times[row];
        feed->newest = MAX(feed->newest, time);
        feed->late += window->tumbles ? time < (double)engine->turn * window->length
                                      : time <= feed->newest - window->length;
    }
    engine->newest = MAX(engine->newest, feed->newest);
}

/* Takes the rows up to the end of the epoch or the turn of the window, which may be none. */
static bool take_some(Engine *engine, size_t number, ShoalRows *rows, Error *error) {
    Feed *feed = engine->locals.feeds[number];
    const Context *context = &engine->context;
    if (is_full(engine, feed) && !close_open_rows(engine, false, error)) return false;

    uint64_t room = engine_room(engine, feed);
    rows->count = MIN(rows->count, room);
    rows->count = rows_in_turn(engine, feed, rows);
    if (rows->count == 0) {
        double place = engine->window.timed ? rows->times[0] : (double)feed->rows;
        engine->turn = window_turn(&engine->window, place);
        return engine->rows == 0 || close_open_rows(engine, true, error);
    }
    count_rows(engine, feed, rows);
    if (!feed_extend_tail(feed, context, &engine->window, rows, error)) return false;
    bool alone = engine->locals.count == 1 || !engine->method->label;
    if (alone && rows->count == room && feed->open.count == 0)
        return close_directly(engine, number, rows, error);
    if (!row_store_append(&feed->open, &context->columns, rows, error)) return false;
    if (rows->count < room) return true;
    if (!alone) return close_if_ready(engine, error);
    ShoalRows open = row_store_rows(&feed->open);
    bool done = close_directly(engine, number, &open, error);
    row_store_clear(&feed->open);
    return done;
}

static ShoalRows needed_arrays(const Engine *engine, ShoalRows rows) {
    const Settings *settings = &engine->context.settings;
    if (!engine->context.columns.number_count) rows.numbers = NULL;
    if (!engine->context.columns.text_count) rows.texts = NULL;
    if (!settings->by && !settings->truth) rows.groups = NULL;
    if (!settings->time) rows.times = NULL;
    if (!settings->weight) rows.weights = NULL;
    if (!engine->method->keeps_records && !engine->label_sink) rows.records = NULL;
    return rows;
}

bool engine_push(Engine *engine, size_t feed, const ShoalRows *rows, Error *error) {
    if (rows->count == 0) return true;
    engine_changing(engine);
    engine->locals.feeds[feed]->state = FEED_ACTIVE;
    ShoalRows needed = needed_arrays(engine, *rows);
    for (size_t done = 0; done < rows->count && !engine->broken;) {
        ShoalRows some = rows_slice(&needed, &engine->context.columns, done, rows->count - done);
        engine->broken = !take_some(engine, feed, &some, error);
        done += some.count;
    }
    return !engine->broken;
}

bool engine_end_feed(Engine *engine, size_t number, FeedState state, Error *error) {
    Feed *feed = engine->locals.feeds[number];
    if (feed->state == state) return true;
    engine_changing(engine);
    feed->state = state;
    feed->retired_at = engine->rows;
    engine->broken = !close_if_ready(engine, error);
    return !engine->broken;
}

bool engine_advance(Engine *engine, Error *error) {
    if (engine->settled || engine->led) return true;
    engine_changing(engine);
    bool turned = false;
    if (engine->window.length > 0 && engine->rows && !engine->locals.count) {
        int64_t turn = window_turn(&engine->window, engine->newest);
        turned = engine->turn != INT64_MIN && turn > engine->turn;
        engine->turn = turn;
    }
    Arena arena = {0};
    engine->broken = !advance(engine, true, turned, &arena, error);
    arena_free(&arena);
    engine->settled = !engine->broken && !engine->locals.count;
    return !engine->broken;
}

bool engine_turn(Engine *engine, int64_t turn, Error *error) {
    engine_changing(engine);
    engine->turn = turn;
    Arena arena = {0};
    engine->broken = engine->rows && !advance(engine, false, true, &arena, error);
    arena_free(&arena);
    return !engine->broken;
}
