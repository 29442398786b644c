/* Coordinators that share a sample: each offers its reports to Redis, and its engine mirrors what
 * Redis holds. The broker keeps each site's last whole report, from which Redis is rebuilt. */
#include "cli/remote/coordinator.h"

#include "base/clock.h"
#include "engine/configure.h"
#include "engine/report.h"

#include <math.h>

/* Notes how a call of the store went. False only if the run must end. */
static bool note(Coordinator *coordinator, bool succeeded, const Error *trouble, Error *error) {
    coordinator->store_is_away = !succeeded;
    bool final =
        !succeeded && (trouble->status != SHOAL_IO_FAILED || store_refuses(coordinator->store));
    if (!outage_note(&coordinator->store_outage, succeeded ? NULL : trouble, final, error))
        return false;
    uint64_t origin = store_origin(coordinator->store);
    if (origin == coordinator->origin) return true;
    if (coordinator->origin) {
        REMOTE_SAY(coordinator->run.call,
                   "Redis lost the sample, or a site started again; rebuilding it from reports");
        coordinator->rebuilds++;
        link_replay(coordinator->link);
    }
    for (size_t i = 0; i < coordinator->roster.count; i++)
        coordinator->roster.members[i]->ended = false;
    answers_renew_origin(coordinator, origin);
    coordinator->unsettled = true;
    return !coordinator->run.engine || engine_forget_model(coordinator->run.engine, error);
}

static bool write_report(const Engine *engine, Feed *feed, Buffer *out, Error *error) {
    Contents contents = {.kind = ENVELOPE_REPORT, .feeds = &feed, .feed_count = 1};
    return stored_write(engine, &contents, out, error);
}

static bool write_without_candidates(const Engine *engine, Feed *report, Buffer *out,
                                     Error *error) {
    if (!report->sites->count) return write_report(engine, report, out, error);
    Pane *pane = report->sites->panes;
    void *whole = pane->summary, *bare = engine->method->summary.create(&engine->context);
    if (!bare) return FAIL_MEMORY(error);
    Buffer counts = {0};
    uint64_t version;
    pane->summary = bare;
    bool done = sample_store_counts(&engine->context, whole, &counts, &version, error) &&
                sample_restore_counts(&engine->context, bare, buffer_view(&counts), error) &&
                write_report(engine, report, out, error);
    pane->summary = whole;
    engine->method->summary.destroy(bare);
    buffer_free(&counts);
    return done;
}

bool sharing_offer(Coordinator *coordinator, const Net__Letter *letter, Feed *report,
                   Verdict *verdict, Error *error) {
    static const Verdict verdicts[] = {[STORE_TAKEN] = VERDICT_TAKE,
                                       [STORE_REPEAT] = VERDICT_REPEAT,
                                       [STORE_STALE] = VERDICT_SUPERSEDED,
                                       [STORE_GAP] = VERDICT_RESEND,
                                       [STORE_CLOSED] = VERDICT_PASS};
    const Engine *engine = coordinator->run.engine;
    Buffer counts = {0};
    Net__Letter bare = *letter;
    StoreVerdict answer = STORE_CLOSED;
    Error trouble;
    bool done = !report || write_without_candidates(engine, report, &counts, error);
    bare.body = wire_bytes(buffer_view(&counts));
    const void *summary = report && report->sites->count ? report->sites->panes->summary : NULL;
    done = done && note(coordinator,
                        store_offer(coordinator->store, &bare, summary ? &engine->context : NULL,
                                    summary, &answer, &trouble),
                        &trouble, error);
    buffer_free(&counts);
    if (!done || coordinator->store_is_away) return done;
    *verdict = verdicts[answer];
    coordinator->store_closed = answer == STORE_CLOSED;
    coordinator->unsettled |= answer == STORE_TAKEN || answer == STORE_CLOSED;
    /* It needs an entry to hold its reports, but only what Redis holds counts. */
    return answer > STORE_REPEAT || roster_admit(&coordinator->roster, letter) ||
           FAIL_MEMORY(error);
}

static bool open_shape(Coordinator *coordinator, ShoalText bytes, Arena *arena, Opened *opened,
                       Error *error) {
    const Engine *engine = coordinator->run.engine;
    if (stored_open(bytes, arena, opened, error) &&
        (engine ? engine_matches(engine, opened->options, &opened->columns, error)
                : reports_open_job(coordinator, opened, error)))
        return true;
    error_prefix(error, "Redis holds another job of this name, which --fresh would discard");
    return false;
}

bool sharing_agree(Coordinator *coordinator, Error *error) {
    Run *run = &coordinator->run;
    Feed *empty = feed_new("shape", 1);
    if (!empty) return FAIL_MEMORY(error);
    empty->remote = true;
    Buffer shape = {0};
    ShoalText agreed;
    Arena arena = {0};
    Opened opened;
    Error trouble;
    bool done = write_report(run->engine, empty, &shape, error);
    feed_free(empty, run->method);
    engine_free(run->engine);
    run->engine = NULL;
    done =
        done &&
        note(coordinator, store_agree(coordinator->store, buffer_view(&shape), &agreed, &trouble),
             &trouble, error) &&
        (coordinator->store_is_away || open_shape(coordinator, agreed, &arena, &opened, error));
    buffer_free(&shape);
    arena_free(&arena);
    return done;
}

/* ---- The mirror ---- */

static bool on_begin(void *self, Error *error) {
    (void)error;
    Coordinator *coordinator = self;
    Engine *engine = coordinator->run.engine;
    for (size_t i = 0; i < coordinator->roster.count; i++) {
        Member *member = coordinator->roster.members[i];
        member->ended = false;
        member->heard = -INFINITY;
    }
    /* Without a window, the newest row's place is of no use, so nothing needs to recede. */
    for (size_t i = 0; engine && i < engine->remotes.count; i++)
        engine_withdraw(engine, engine->remotes.feeds[i], engine->remotes.feeds[i]);
    coordinator->run.changed = coordinator->unsent = true;
    return true;
}

static bool on_site(void *self, const Net__Letter *letter, uint64_t whole_sequence, Error *error) {
    Coordinator *coordinator = self;
    Member *member = roster_enter(&coordinator->roster, letter);
    if (!member || !member_hear(member, letter, clock_seconds())) return FAIL_MEMORY(error);
    member->whole_sequence = whole_sequence;
    roster_release_covered(&coordinator->roster, member, coordinator->link);
    Arena arena = {0};
    Opened opened;
    Feed *report = NULL;
    bool done = !letter->body.len ||
                (open_shape(coordinator, wire_text(letter->body), &arena, &opened, error) &&
                 report_read(coordinator->run.engine, &opened, member->name, &report, error) &&
                 engine_absorb(coordinator->run.engine, report, error));
    feed_free(report, coordinator->run.method);
    arena_free(&arena);
    return done;
}

static bool on_candidate(void *self, StoreSite site, const StoredCandidate *candidate,
                         Error *error) {
    const Coordinator *coordinator = self;
    const Engine *engine = coordinator->run.engine;
    const Member *member = roster_find(&coordinator->roster, site.id, site.stream);
    const Feed *feed = member && engine ? engine_find_remote(engine, member->name) : NULL;
    if (!feed || !feed->sites->count) return FAIL_DAMAGED(error, "the sample in Redis");
    return sample_restore_candidate(&engine->context, feed->sites->panes->summary, candidate,
                                    error);
}

static void on_heard(void *self, StoreSite site, double seconds_ago) {
    const Coordinator *coordinator = self;
    Member *member = roster_find(&coordinator->roster, site.id, site.stream);
    if (member) member->heard = clock_seconds() - seconds_ago;
}

bool sharing_pull(Coordinator *coordinator, Error *error) {
    StoreVisitor visitor = {coordinator, on_begin, on_site, on_candidate, on_heard};
    Error trouble;
    bool fetched = store_fetch(coordinator->store, &coordinator->store_closed, &trouble);
    coordinator->mirror_is_final = fetched && coordinator->store_closed;
    return note(coordinator, fetched, &trouble, error) &&
           (!fetched || store_visit(coordinator->store, &visitor, error));
}

bool sharing_close(Coordinator *coordinator, bool *closed, bool *first, Error *error) {
    StoreVerdict verdict = STORE_GAP;
    Error trouble;
    bool done =
        note(coordinator, store_close_job(coordinator->store, &verdict, &trouble), &trouble, error);
    *first = !coordinator->store_is_away && verdict == STORE_TAKEN;
    *closed = *first || (!coordinator->store_is_away && verdict == STORE_CLOSED);
    return done;
}

bool sharing_clear(Coordinator *coordinator, Error *error) {
    Error trouble;
    return note(coordinator, store_clear(coordinator->store, &trouble), &trouble, error);
}
