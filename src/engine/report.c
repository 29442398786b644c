#include "engine/report.h"

#include "engine/configure.h"
#include "engine/stored.h"
#include "engine/tally.h"

#include <math.h>

/* Panes stay apart only where the receiver must expire them itself. */
static int64_t reported_pane(const Engine *engine, const Origin *origin, FeedState state) {
    const Window *window = &engine->window;
    if (window->timed || window->tumbles) return origin->pane->index;
    if (window->length == 0 || state != FEED_RETIRED) return 0;
    int64_t newest = origin->feed->remote ? 0 : window_pane(window, origin->feed->newest);
    return origin->pane->index - newest;
}

bool feed_condense(Feed *condensed, const Engine *engine, const Snapshot *snapshot,
                   const Feed *only, Error *error) {
    const Context *context = &engine->context;
    const View *view = &snapshot->gathered.view;
    condensed->remote = true;
    condensed->epoch = view->epoch;
    for (size_t number = 0; number < engine_feed_count(engine); number++) {
        const Feed *feed = engine_feed(engine, number);
        if (only && feed != only) continue;
        condensed->rows += feed->rows;
        condensed->skipped += feed->skipped;
        condensed->late += feed->late;
        condensed->newest = fmax(condensed->newest, feed->newest);
    }
    for (size_t i = 0; i < view->part_count; i++) {
        const Origin *origin = &snapshot->gathered.origins[i];
        if (only && origin->feed != only) continue;
        Pane *pane = site_pane(condensed->sites, context, engine->method,
                               reported_pane(engine, origin, condensed->state));
        if (!pane) return FAIL_MEMORY(error);
        if (!engine->method->merge(context, pane->summary, engine->model.method, &view->parts[i],
                                   error))
            return false;
        pane->rows += origin->pane->rows;
        pane->oldest = fmin(pane->oldest, origin->pane->oldest);
        condensed->expired += origin_expired(engine, origin);
    }
    return true;
}

bool engine_accumulates(const Engine *engine) {
    return engine->method->trim && engine->window.length == 0;
}

bool report_fill(Feed *report, Engine *engine, ShoalReportKind kind, Error *error) {
    const Settings *settings = &engine->context.settings;
    bool tallied = settings->truth || settings->nodes;
    Snapshot *snapshot;
    if (kind == SHOAL_REPORT_ENDED) report->state = FEED_ENDED;
    if (kind == SHOAL_REPORT_RETIRED) report->state = FEED_RETIRED;
    if (!(tallied ? snapshot_settle : snapshot_take)(engine, &snapshot, error) ||
        !feed_condense(report, engine, snapshot, NULL, error) ||
        (tallied && !model_sum_tallies(engine, &snapshot->model, &report->tallies, error)))
        return false;
    bool one_feed = engine->locals.count == 1 && engine->remotes.count == 0;
    uint64_t since = one_feed ? engine->reported_rows : 0;
    if (kind == SHOAL_REPORT_NEWS && engine_accumulates(engine) && report->sites->count)
        engine->method->trim(&engine->context, report->sites->panes->summary, engine->model.method,
                             since);
    return true;
}

bool engine_report(Engine *engine, const char *name, ShoalReportKind kind, Buffer *out,
                   Error *error) {
    Feed *report = feed_new(name, 1);
    if (!report) return FAIL_MEMORY(error);
    Contents contents = {.kind = ENVELOPE_REPORT, .feeds = &report, .feed_count = 1};
    bool done =
        report_fill(report, engine, kind, error) && stored_write(engine, &contents, out, error);
    feed_free(report, engine->method);
    if (done) engine->reported_rows = engine->rows;
    return done;
}

bool engine_feedback(Engine *engine, Buffer *out, Error *error) {
    Snapshot *snapshot;
    if (!snapshot_settle(engine, &snapshot, error)) return false;
    Contents contents = {.kind = ENVELOPE_FEEDBACK, .model = &snapshot->model};
    return stored_write(engine, &contents, out, error);
}

static void swap_sites(Feed *a, Feed *b) {
    Site site = *a->sites;
    *a->sites = *b->sites;
    *b->sites = site;
}

static bool add_up(Engine *engine, Feed *feed, const Feed *report, Error *error) {
    Pane *pane = feed->sites->panes;
    Part news = {.summary = report->sites->panes->summary, .weight = 1};
    pane->rows = MAX(pane->rows, report->sites->panes->rows);
    engine->broken =
        !engine->method->merge(&engine->context, pane->summary, engine->model.method, &news, error);
    return !engine->broken;
}

bool engine_absorb(Engine *engine, Feed *report, Error *error) {
    Feed *feed = engine_find_remote(engine, report->name);
    bool newer = !feed || report->rows > feed->rows ||
                 (report->rows == feed->rows && report->state > feed->state);
    if (!newer && !engine_accumulates(engine)) return true;
    if (!engine_remote_feed(engine, report->name, &feed, error)) return false;
    engine_changing(engine);
    if (engine_accumulates(engine) && feed->sites->count) {
        if (report->sites->count && !add_up(engine, feed, report, error)) return false;
    } else swap_sites(feed, report);
    if (!newer) return true;

    engine->rows += report->rows - feed->rows;
    engine->newest = fmax(engine->newest, report->newest);
    feed->state = report->state;
    feed->rows = report->rows;
    feed->skipped = report->skipped;
    feed->late = report->late;
    feed->epoch = report->epoch;
    feed->expired = report->expired;
    feed->newest = report->newest;
    feed->retired_at = engine->rows;
    Model tallies = feed->tallies;
    feed->tallies = report->tallies;
    report->tallies = tallies;
    return true;
}

void engine_withdraw(Engine *engine, Feed *feed, const Feed *successor) {
    engine_changing(engine);
    bool recedes = !successor || successor->rows < feed->rows || successor->newest < feed->newest;
    engine->rows -= feed->rows;
    site_free(feed->sites, engine->method);
    feed->state = FEED_ACTIVE;
    feed->rows = feed->skipped = feed->late = feed->expired = feed->retired_at = 0;
    feed->newest = -INFINITY;
    if (!recedes) return;
    engine->newest = -INFINITY;
    for (size_t number = 0; number < engine_feed_count(engine); number++) {
        Feed *other = engine_feed(engine, number);
        engine->newest = fmax(engine->newest, other->newest);
        other->retired_at = MIN(other->retired_at, engine->rows);
    }
}

bool engine_forget_model(Engine *engine, Error *error) {
    void *fresh = engine->method->model.create(&engine->context);
    if (!fresh) return FAIL_MEMORY(error);
    engine_changing(engine);
    engine->method->model.destroy(engine->model.method);
    engine->model.method = fresh;
    engine->led = false;
    return true;
}

bool report_read(const Engine *engine, const Opened *opened, const char *name, Feed **report,
                 Error *error) {
    const Stored__State *state = opened->state;
    *report = NULL;
    if (opened->kind != ENVELOPE_REPORT || state->n_feeds != 1 || !state->feeds[0]->remote)
        return FAIL_DAMAGED(error, "the report");
    *report = feed_new(name ? name : state->feeds[0]->name, 1);
    if (!*report) return FAIL_MEMORY(error);
    (*report)->remote = true;
    return stored_read_feed(engine, state->feeds[0], *report, error);
}

static bool receive_report(Engine *engine, const Opened *opened, Error *error) {
    Feed *report;
    bool done =
        report_read(engine, opened, NULL, &report, error) && engine_absorb(engine, report, error);
    feed_free(report, engine->method);
    return done;
}

static bool receive_feedback(Engine *engine, const Stored__State *state, Error *error) {
    if (engine->led && state->rows < engine->feedback_rows) return true;
    if (!model_follow(&engine->model, state->model, &engine->context, engine->method, error))
        return false;
    engine_changing(engine);
    engine->led = true;
    engine->feedback_rows = state->rows;
    return true;
}

static bool receive(Engine *engine, const Opened *opened, Error *error) {
    if (opened->kind != ENVELOPE_REPORT && opened->kind != ENVELOPE_FEEDBACK)
        return FAIL(error, SHOAL_BAD_STATE, "a %s is neither a report nor feedback",
                    envelope_kind_name(opened->kind));
    if (!engine_matches(engine, opened->options, &opened->columns, error)) return false;
    return opened->kind == ENVELOPE_REPORT ? receive_report(engine, opened, error)
                                           : receive_feedback(engine, opened->state, error);
}

bool engine_receive(Engine *engine, ShoalText bytes, Error *error) {
    Arena arena = {0};
    Opened opened;
    bool done = engine_usable(engine, error) && stored_open(bytes, &arena, &opened, error) &&
                receive(engine, &opened, error);
    arena_free(&arena);
    return done;
}
