/* What a coordinator does with each message.
 *
 * A report stays unacknowledged until a checkpoint or the same site's next whole report covers it.
 * So even a coordinator without a checkpoint leaves its successor all that it knew. */
#include "cli/remote/coordinator.h"

#include "base/clock.h"
#include "base/text.h"
#include "engine/configure.h"
#include "engine/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static bool is_listed(const char *list, const char *name) {
    for (ShoalText item; text_next_item(&list, &item);)
        if (item.length == strlen(name) && strncasecmp(item.bytes, name, item.length) == 0)
            return true;
    return false;
}

static bool check_chosen(const ReadOptions *options, const ShoalColumns *columns, Error *error) {
    size_t count = columns->number_count + columns->text_count, chosen = 0;
    const char *list = options->columns;
    for (ShoalText item; list && text_next_item(&list, &item);) chosen++;
    for (size_t i = 0; i < count; i++) {
        const char *name = i < columns->number_count ? columns->numbers[i]
                                                     : columns->texts[i - columns->number_count];
        if ((chosen && !is_listed(options->columns, name)) ||
            (options->exclude && is_listed(options->exclude, name)))
            return FAIL(error, SHOAL_BAD_STATE, "it has the column %s, which this job leaves out",
                        name);
    }
    return !count || count >= chosen || options->exclude ||
           FAIL(error, SHOAL_BAD_STATE, "it lacks some of the columns %s", options->columns);
}

bool reports_open_job(Coordinator *coordinator, const Opened *opened, Error *error) {
    Run *run = &coordinator->run;
    Feed *report = NULL;
    bool done = check_chosen(&run->call->read, &opened->columns, error) &&
                run_take_columns(run, &opened->columns, error) &&
                engine_matches(run->engine, opened->options, &opened->columns, error) &&
                report_read(run->engine, opened, "first", &report, error);
    feed_free(report, run->method);
    if (done) return true;
    engine_free(run->engine);
    run->engine = NULL;
    return false;
}

/* ---- Messages that do not count ---- */

static void set_aside(Coordinator *coordinator, Message *message) {
    coordinator->roster.set_aside++;
    coordinator->run.changed = true;
    link_settle(coordinator->link, message, SETTLE_ASIDE);
}

/* A flood gets a line at each power of two. */
static void set_aside_foreign(Coordinator *coordinator, Message *message, const Error *reason) {
    uint64_t count = ++coordinator->said_aside;
    if ((count & (count - 1)) == 0)
        REMOTE_SAY(coordinator->run.call, "set a message aside (%" PRIu64 " so far): %s", count,
                   reason->message);
    set_aside(coordinator, message);
}

static void note_refusal(Coordinator *coordinator, const char *id, const Error *reason) {
    for (size_t i = 0; i < MIN(coordinator->refusal_count, REFUSALS_KEPT); i++)
        if (strcmp(coordinator->refusals[i].id, id) == 0 &&
            strcmp(coordinator->refusals[i].reason.message, reason->message) == 0)
            return;
    Refusal *refusal = &coordinator->refusals[coordinator->refusal_count++ % REFUSALS_KEPT];
    snprintf(refusal->id, sizeof refusal->id, "%s", id);
    refusal->reason = *reason;
    console_say("refused the site %s: %s", id, reason->message);
}

static bool refuse(Coordinator *coordinator, Message *message, const Net__Letter *letter,
                   const Error *reason, Error *error) {
    set_aside(coordinator, message);
    if (reason->status == SHOAL_NO_MEMORY) return FAIL_MEMORY(error);
    note_refusal(coordinator, letter->site, reason);
    return answer_now(coordinator, letter, NET__KIND__REFUSAL, text_of(reason->message), error);
}

/* ---- Reports ---- */

/* The earlier rows' sampling keys have set limits that no longer hold, here and above. */
static bool note_restart(Coordinator *coordinator, const Member *member, const Net__Letter *letter,
                         Error *error) {
    Engine *engine = coordinator->run.engine;
    bool other_rows = letter->stream != member->stream;
    if (!engine) return true;
    if (other_rows && member->rows)
        console_say("the site %s started again on another input, which replaces its %" PRIu64
                    " earlier rows",
                    member->id, member->rows);
    if (engine_accumulates(engine)) {
        answers_renew_origin(coordinator, unique_number());
        if (coordinator->parent) uplink_start_over(coordinator->parent);
    }
    return !(other_rows || engine_accumulates(engine)) || engine_forget_model(engine, error);
}

/* `report` is NULL for a site that has ended without a row. */
static bool absorb(Coordinator *coordinator, const Message *message, const Net__Letter *letter,
                   Feed *report, Error *error) {
    Engine *engine = coordinator->run.engine;
    Member *member = roster_enter(&coordinator->roster, letter);
    if (!member) return FAIL_MEMORY(error);
    member->rows = report ? report->rows : 0;
    member->leftover = message->backlog;
    Feed *feed = engine ? engine_find_remote(engine, member->name) : NULL;
    if (feed && letter->kind == NET__KIND__WHOLE) engine_withdraw(engine, feed, report);
    coordinator->unsettled = coordinator->run.changed = true;
    if (!report) return true;
    if (member->lags)
        member->lags = window_turn(&engine->window, report->newest) < coordinator->turn;
    free(report->name);
    report->name = strdup(member->name);
    return report->name ? engine_absorb(engine, report, error) : FAIL_MEMORY(error);
}

static bool judge_and_absorb(Coordinator *coordinator, const Message *message,
                             const Net__Letter *letter, Feed *report, Verdict *verdict,
                             Error *error) {
    const Member *member = roster_sender(&coordinator->roster, letter);
    *verdict = roster_judge(member, letter, report ? report->rows : 0,
                            message->backlog || letter->origin == coordinator->origin);
    if (*verdict == VERDICT_RESTART && !note_restart(coordinator, member, letter, error))
        return false;
    return (*verdict != VERDICT_TAKE && *verdict != VERDICT_RESTART) ||
           absorb(coordinator, message, letter, report, error);
}

/* A site can send its news again, so that gives way when the broker's limit draws near. */
static bool keep(Coordinator *coordinator, Member *member, Message *message,
                 const Net__Letter *letter) {
    bool spare = coordinator->store || coordinator->roster.held_tags > HELD_LIMIT / 2;
    if (!member || letter->kind == NET__KIND__PING || (letter->kind == NET__KIND__NEWS && spare))
        return false;
    roster_hold(&coordinator->roster, member, coordinator->link,
                (Held){message, letter->born, letter->sequence});
    return true;
}

static bool follow_verdict(Coordinator *coordinator, Message *message, const Net__Letter *letter,
                           Verdict verdict, Error *error) {
    Error reason;
    if (verdict == VERDICT_ID_USED) {
        error_set(&reason, SHOAL_BAD_STATE,
                  "its id is in use by a site that has ended with other rows; choose another --id");
        return refuse(coordinator, message, letter, &reason, error);
    }
    Member *member = roster_sender(&coordinator->roster, letter);
    bool counts = verdict <= VERDICT_REPEAT;
    if (!counts || !keep(coordinator, member, message, letter))
        link_settle(coordinator->link, message, SETTLE_DONE);
    if (verdict == VERDICT_SUPERSEDED)
        return answer_now(coordinator, letter, NET__KIND__REFUSAL,
                          text_of("a site that started later has taken its id"), error);
    /* A repeat may come from the broker long after its site has died. */
    if (member && verdict != VERDICT_REPEAT && !member_hear(member, letter, clock_seconds()))
        return FAIL_MEMORY(error);
    /* Under --tumble, what seems to be missing may only be waiting for its window. */
    if (verdict == VERDICT_RESEND && !(member && member->ahead_count))
        return answer_now(coordinator, letter, NET__KIND__RESEND, (ShoalText){0}, error);
    return !letter->wants_answer || answer_later(coordinator, letter, error);
}

static bool read_report(Coordinator *coordinator, const Net__Letter *letter, Arena *arena,
                        Feed **report, Error *reason) {
    Run *run = &coordinator->run;
    Opened opened;
    if (!stored_open(wire_text(letter->body), arena, &opened, reason) ||
        (!run->engine && !reports_open_job(coordinator, &opened, reason)) ||
        !engine_matches(run->engine, opened.options, &opened.columns, reason) ||
        !report_read(run->engine, &opened, letter->site, report, reason))
        return false;
    return ((*report)->state != FEED_ACTIVE) == letter->ended || FAIL_DAMAGED(reason, "the report");
}

static bool take_report(Coordinator *coordinator, Message *message, const Net__Letter *letter,
                        Feed *report, Error *error) {
    Verdict verdict = VERDICT_PASS;
    if (report && turns_is_ahead(coordinator, letter, report))
        return turns_defer(coordinator, message, letter, report, error);
    if (!(coordinator->store
              ? sharing_offer(coordinator, letter, report, &verdict, error)
              : judge_and_absorb(coordinator, message, letter, report, &verdict, error))) {
        message_free(message);
        return false;
    }
    if (!coordinator->store_is_away && !coordinator->store_closed)
        return follow_verdict(coordinator, message, letter, verdict, error);
    coordinator->pending = message;
    return true;
}

static bool take_letter(Coordinator *coordinator, Message *message, const Net__Letter *letter,
                        Arena *arena, Error *error) {
    Run *run = &coordinator->run;
    Error reason;
    Feed *report = NULL;
    bool had_engine = run->engine, done;
    if (letter->body.len && !read_report(coordinator, letter, arena, &report, &reason)) {
        done = refuse(coordinator, message, letter, &reason, error);
    } else if (letter->kind == NET__KIND__HELLO) {
        /* A site without rows has only guessed at its columns, so it does not set the job's. */
        link_settle(coordinator->link, message, SETTLE_DONE);
        if (!had_engine) engine_free(run->engine), run->engine = NULL;
        done = true;
    } else if (coordinator->store && run->engine && !had_engine) {
        /* Other coordinators may have settled on other columns, so it is read again after this. */
        coordinator->pending = message;
        done = sharing_agree(coordinator, error);
    } else done = take_report(coordinator, message, letter, report, error);
    feed_free(report, run->method);
    return done;
}

/* A site that ends without a row sends no report. */
static bool is_from_site(const Net__Letter *letter) {
    bool bare =
        letter->kind == NET__KIND__PING || (letter->kind == NET__KIND__WHOLE && letter->ended);
    return letter->kind >= NET__KIND__HELLO && letter->kind <= NET__KIND__PING &&
           (letter->body.len ? letter->kind != NET__KIND__PING : bare) && letter->born &&
           name_is_valid(letter->site);
}

bool reports_take(Coordinator *coordinator, Message *message, Error *error) {
    Arena arena = {0};
    Error reason;
    const Net__Letter *letter = letter_open(message, &arena, &reason);
    if (letter && !is_from_site(letter)) {
        error_set(&reason, SHOAL_BAD_STATE, "it is not from a site");
        letter = NULL;
    }
    bool done = true;
    if (letter) done = take_letter(coordinator, message, letter, &arena, error);
    else if (!arena.failed) set_aside_foreign(coordinator, message, &reason);
    else message_free(message), done = FAIL_MEMORY(error);
    arena_free(&arena);
    return done;
}
