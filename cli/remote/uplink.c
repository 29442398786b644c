#include "cli/remote/uplink.h"

#include "base/clock.h"
#include "cli/remote/options.h"
#include "engine/report.h"

#include <math.h>

/* A coordinator holds a site's news unacknowledged until its next whole report. */
enum { NEWS_IN_A_ROW = 100 };
enum { WINDOWS_UNCONFIRMED = 32, GUESSED_REPORT_BYTES = 128 << 10 };
static const double ANSWER_SECONDS = 10, JOINING_SECONDS = 3, ABSENT_SECONDS = 3 * BEACON_SECONDS;
static const double UNHEARD_SECONDS = 600, STEP_SECONDS = 0.02, ROUND_SECONDS = 1;

/* A coordinator that was started at the same moment should still get to refuse a site. */
static const double APPEARING_SECONDS = 1;

void uplink_start_over(Uplink *uplink) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t born = (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
    uplink->self.born = MAX(born, uplink->self.born + 1);
    uplink->needs_whole = true;
}

bool uplink_open(Uplink *uplink, Run *run, const char *broker, const char *job, Error *error) {
    Call *call = run->call;
    *uplink = (Uplink){.run = run,
                       .setup = {.role = LINK_SITE, .job = job, .id = call->remote.id},
                       .outage = {call, "the broker", &uplink->setup.address, .since = 0},
                       .self = NET__LETTER__INIT,
                       .last_heard = -INFINITY};
    uplink->self.site = (char *)call->remote.id;
    uplink->started = uplink->pace.last = clock_seconds();
    uplink->pace.last_size = GUESSED_REPORT_BYTES;
    uplink_start_over(uplink);
    uplink->needs_whole = false;
    Address redis;
    return remote_broker(call, broker, &uplink->setup.address, error) &&
           (call->command->scope != FOR_SITE ||
            remote_store(call, job, ROUND_SECONDS, &uplink->store, &redis, error)) &&
           link_open(&uplink->setup, &uplink->link, error);
}

void uplink_close(Uplink *uplink) {
    link_close(uplink->link);
    store_free(uplink->store);
}

bool uplink_join(Uplink *uplink, Error *error) {
    LinkStatus status = {0};
    while (outage_watch(&uplink->outage, uplink->link, &status, error)) {
        if (status.connected || atomic_load(&interrupted)) {
            uplink->started = uplink->pace.last = clock_seconds();
            return true;
        }
        link_wait(uplink->link, STEP_SECONDS);
    }
    return false;
}

/* ---- From the coordinator ---- */

/* A sampling limit holds only with the rows that it came from, so a new origin voids it. */
static bool take_origin(Uplink *uplink, uint64_t origin, Error *error) {
    Engine *engine = uplink->run->engine;
    if (origin == uplink->self.origin || !origin) return true;
    uplink->needs_whole |= uplink->self.origin != 0;
    uplink->self.origin = origin;
    uplink->origin_count++;
    return !engine || !engine_accumulates(engine) || engine_forget_model(engine, error);
}

static bool take_letter(Uplink *uplink, const Net__Letter *letter, Error *error) {
    Engine *engine = uplink->run->engine;
    ShoalText body = wire_text(letter->body);
    if (letter->kind != NET__KIND__FEEDBACK && letter->born != uplink->self.born) return true;
    if (letter->kind == NET__KIND__REFUSAL)
        return FAIL(error, SHOAL_BAD_STATE, "the coordinator of %s refused %s: %.*s",
                    uplink->setup.job, uplink->setup.id, (int)MIN(body.length, 800), body.bytes);
    if (!take_origin(uplink, letter->origin, error)) return false;
    uplink->last_heard = clock_seconds();
    if (letter->kind == NET__KIND__ANSWER)
        uplink->answered_sequence = MAX(uplink->answered_sequence, letter->sequence);
    if (letter->kind == NET__KIND__RESEND && letter->sequence >= uplink->whole_sequence)
        uplink->needs_whole = true;
    if (!body.length || !engine) return true;

    /* The broker keeps feedback in order, and a job's rows may fall when a site starts again.
     * Feedback that does not fit is passed over: a refusal with the reason follows it. */
    Error unfit;
    engine->feedback_rows = 0;
    uplink->feedback_count += engine_receive(engine, body, &unfit);
    return true;
}

static bool listen_up(Uplink *uplink, LinkStatus *status, Error *error) {
    bool done = outage_watch(&uplink->outage, uplink->link, status, error);
    if (status->connection != uplink->connection && status->has_coordinator)
        uplink->last_heard = clock_seconds();
    uplink->connection = status->connection;
    for (Message *message; done && (message = link_take(uplink->link));) {
        Arena arena = {0};
        Error foreign;
        const Net__Letter *letter = letter_open(message, &arena, &foreign);
        done = !letter || take_letter(uplink, letter, error);
        arena_free(&arena);
        message_free(message);
    }
    return done;
}

/* Without Redis the round is merely stale. */
static bool read_round(Uplink *uplink, Error *error) {
    Engine *engine = uplink->run->engine;
    Error away;
    if (!uplink->store || !store_fetch_round(uplink->store, &away)) return true;
    if (!take_origin(uplink, store_origin(uplink->store), error)) return false;
    engine_changing(engine);
    engine->led = true;
    return store_apply_round(uplink->store, engine->model.method, error);
}

/* ---- To the coordinator ---- */

static bool send_letter(Uplink *uplink, Net__Kind kind, ShoalReportKind report, bool asks,
                        Error *error) {
    Engine *engine = uplink->run->engine;
    double started = clock_seconds();
    Buffer body = {0};
    Net__Letter letter = uplink->self;
    letter.kind = kind;
    letter.ended = report == SHOAL_REPORT_ENDED || report == SHOAL_REPORT_RETIRED;
    bool bare = kind == NET__KIND__PING || (letter.ended && (!engine || !engine->rows));
    bool done = bare || engine_report(engine, letter.site, report, &body, error);
    letter.wants_answer = asks;
    letter.body = wire_bytes(buffer_view(&body));
    done = done && link_send(uplink->link, &letter, error);
    uplink->last_sent = clock_seconds();
    if (kind == NET__KIND__WHOLE || kind == NET__KIND__NEWS)
        pace_sent(&uplink->pace, started, uplink->last_sent, body.length);
    buffer_free(&body);
    return done;
}

static bool send_report(Uplink *uplink, ShoalReportKind kind, bool asks, Error *error) {
    Engine *engine = uplink->run->engine;
    if (kind == SHOAL_REPORT_NEWS && !read_round(uplink, error)) return false;
    uint64_t sequence = ++uplink->self.sequence;
    /* News builds on a whole report that is known to have arrived. */
    asks |=
        sequence == 1 || uplink->needs_whole || uplink->answered_sequence < uplink->asked_sequence;
    bool whole = kind != SHOAL_REPORT_NEWS || asks || !engine_accumulates(engine) ||
                 sequence - uplink->whole_sequence > NEWS_IN_A_ROW;
    if (whole && kind == SHOAL_REPORT_NEWS) kind = SHOAL_REPORT_WHOLE;
    if (whole) uplink->whole_sequence = sequence;
    if (asks) uplink->asked_sequence = sequence;
    uplink->needs_whole = uplink->changed = false;
    uplink->reported_rows = engine ? engine->rows : 0;
    return send_letter(uplink, whole ? NET__KIND__WHOLE : NET__KIND__NEWS, kind, asks, error);
}

static bool has_listener(const Uplink *uplink) {
    return clock_seconds() - uplink->last_heard < ABSENT_SECONDS;
}

/* Reports that nobody takes pile up in the broker, so they come ever more rarely. A slow feed that
 * has just begun reports sooner than it will later. */
static bool report_is_due(const Uplink *uplink, double now) {
    const Run *run = uplink->run;
    if (uplink->needs_whole && uplink->self.sequence) return true;
    if (!run->engine->rows || (run->engine->rows == uplink->reported_rows && !uplink->changed))
        return false;
    double longest = run->call->remote.report_every.seconds;
    if (run->live) longest = fmin(longest, fmax(uplink->pace.last - uplink->started, 0.5));
    else if (uplink->self.sequence) longest *= UNHURRIED;
    if (has_listener(uplink))
        return pace_is_due(&uplink->pace, now, uplink->self.raw_bytes, longest);
    double unheard = now - fmax(uplink->last_heard, uplink->started);
    return now - uplink->pace.last >= fmax(longest, fmin(unheard / 2, UNHEARD_SECONDS));
}

bool uplink_tick(Uplink *uplink, Error *error) {
    LinkStatus status;
    const Engine *engine = uplink->run->engine;
    if (!listen_up(uplink, &status, error)) return false;
    if (!engine || !status.connected || status.unconfirmed) return true;
    double now = clock_seconds();
    /* Whoever labels rows, or leads sites that may, wants the model after each report. */
    bool asks = engine->label_sink || (engine->method->label && !engine->locals.count);
    if (report_is_due(uplink, now)) return send_report(uplink, SHOAL_REPORT_NEWS, asks, error);
    if (!has_listener(uplink)) return true;
    if (!uplink->greeted && engine->rows == 0 && uplink->run->live) {
        uplink->greeted = true;
        return send_letter(uplink, NET__KIND__HELLO, SHOAL_REPORT_WHOLE, false, error);
    }
    return !uplink->self.sequence || now - uplink->last_sent < BEACON_SECONDS ||
           send_letter(uplink, NET__KIND__PING, SHOAL_REPORT_NEWS, false, error);
}

static bool is_answered(const Uplink *uplink) {
    return uplink->answered_sequence >= uplink->asked_sequence;
}

bool uplink_exchange(Uplink *uplink, Error *error) {
    LinkStatus status;
    if (!listen_up(uplink, &status, error)) return false;
    /* A coordinator that was started at the same moment gets the time to appear. */
    while (!has_listener(uplink) && clock_seconds() < uplink->started + JOINING_SECONDS) {
        link_wait(uplink->link, STEP_SECONDS);
        if (!listen_up(uplink, &status, error)) return false;
    }
    if (!has_listener(uplink) || !status.connected || status.unconfirmed > 1) return true;
    if (!send_report(uplink, SHOAL_REPORT_WHOLE, true, error)) return false;
    for (double end = clock_seconds() + ANSWER_SECONDS;
         !is_answered(uplink) && clock_seconds() < end && !atomic_load(&interrupted);) {
        link_wait(uplink->link, STEP_SECONDS);
        if (!listen_up(uplink, &status, error)) return false;
    }
    return true;
}

bool uplink_leave_window(Uplink *uplink, Error *error) {
    const Engine *engine = uplink->run->engine;
    if (!engine->window.tumbles || engine->rows == uplink->reported_rows) return true;
    LinkStatus status;
    while (listen_up(uplink, &status, error)) {
        if (status.unconfirmed < WINDOWS_UNCONFIRMED)
            return send_report(uplink, SHOAL_REPORT_WHOLE, false, error);
        link_wait(uplink->link, STEP_SECONDS);
    }
    return false;
}

bool uplink_finish(Uplink *uplink, ShoalReportKind kind, Error *error) {
    const Call *call = uplink->run->call;
    LinkStatus status;
    if (kind == SHOAL_REPORT_WHOLE && !(uplink->run->engine && uplink->run->engine->rows))
        return true;
    if (!listen_up(uplink, &status, error) || !send_report(uplink, kind, true, error)) return false;
    bool was_interrupted = atomic_load(&interrupted);
    double sent = clock_seconds(), confirmed = sent;
    while (listen_up(uplink, &status, error)) {
        double now = clock_seconds();
        bool stops = atomic_load(&interrupted) && (!was_interrupted || call->run.checkpoint);
        if (status.unconfirmed) confirmed = now;
        if (status.unconfirmed && stops && now > sent + JOINING_SECONDS)
            return kind == SHOAL_REPORT_WHOLE ||
                   FAIL(error, SHOAL_IO_FAILED, "stopped before the broker had the last report");
        if (is_answered(uplink)) return true;
        bool alone = !has_listener(uplink) && now > uplink->started + APPEARING_SECONDS;
        if (!status.unconfirmed && (alone || now > confirmed + ANSWER_SECONDS)) {
            REMOTE_SAY(call, "no coordinator of %s has answered; the report waits in the broker",
                       uplink->setup.job);
            return true;
        }
        link_wait(uplink->link, STEP_SECONDS);
    }
    return false;
}
