/* `shoal coordinator`: a run whose rows come as reports. */
#include "cli/remote/coordinator.h"

#include "base/clock.h"
#include "cli/remote/options.h"
#include "cli/resume.h"
#include "engine/epoch.h"
#include "engine/report.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

static const double STEP_SECONDS = 0.02, TAKING_SECONDS = 0.1, REVIEW_SECONDS = 0.25;
static const double EPOCH_SECONDS = 0.25, EPOCH_SHARE = 0.25, REDIS_SECONDS = 10;

/* RabbitMQ closes a channel that has held a delivery for 30 minutes. */
static const double RENEW_SECONDS = 600;

/* Sites that started this recently were started together with the coordinator. */
static const double RECENT_SECONDS = 2;

static bool take_messages(Coordinator *coordinator, Error *error) {
    for (double end = clock_seconds() + TAKING_SECONDS; clock_seconds() < end;) {
        if (coordinator->store_is_away || coordinator->store_closed) break;
        Message *message =
            coordinator->pending ? coordinator->pending : link_take(coordinator->link);
        coordinator->pending = NULL;
        if (!message) break;
        if (!reports_take(coordinator, message, error)) return false;
    }
    return true;
}

/* A site that waits for an answer is not kept waiting for the clock. */
static bool epoch_is_due(const Coordinator *coordinator, double now) {
    if (coordinator->asker_count && now >= coordinator->next_epoch - EPOCH_SECONDS) return true;
    return now >= coordinator->next_epoch && (coordinator->unsettled || coordinator->store);
}

static bool close_epoch(Coordinator *coordinator, Error *error) {
    Run *run = &coordinator->run;
    double start = clock_seconds();
    if ((coordinator->store && !sharing_pull(coordinator, error)) ||
        (run->engine && !engine_advance(run->engine, error)))
        return false;
    coordinator->unsent |= coordinator->unsettled;
    if (coordinator->parent) coordinator->parent->changed |= coordinator->unsettled;
    coordinator->unsettled = false;
    coordinator->next_epoch = start + EPOCH_SECONDS + (clock_seconds() - start) / EPOCH_SHARE;
    return true;
}

static bool review(Coordinator *coordinator, Error *error) {
    double now = clock_seconds();
    coordinator->next_review = now + REVIEW_SECONDS;
    roster_release(&coordinator->roster, coordinator->link, now - RENEW_SECONDS, SETTLE_RENEW);
    if (turns_hold_since(coordinator, now - 2 * RENEW_SECONDS)) {
        turns_forget(coordinator);
        link_replay(coordinator->link);
    }
    if (!standing_review(coordinator, error)) return false;
    if (coordinator->roster.held_tags < HELD_LIMIT * 3 / 4) return true;
    if (coordinator->run.call->run.checkpoint) return run_checkpoint(&coordinator->run, error);
    return FAIL(error, SHOAL_BAD_DATA,
                "the broker cannot hold this many sites' reports; give --checkpoint FILE, or add "
                "coordinators");
}

/* What comes from above goes on down. Until it has all its own reports back, it sends none. */
static bool serve_parent(Coordinator *coordinator, bool caught_up, Error *error) {
    Uplink *parent = coordinator->parent;
    if (!parent || (!caught_up && !parent->self.sequence)) return true;
    if (!uplink_tick(parent, error)) return false;
    coordinator->unsent |= parent->feedback_count != coordinator->parent_feedback_count;
    if (coordinator->parent_origin_count &&
        parent->origin_count != coordinator->parent_origin_count)
        answers_renew_origin(coordinator, unique_number());
    coordinator->parent_feedback_count = parent->feedback_count;
    coordinator->parent_origin_count = parent->origin_count;
    return true;
}

static bool passed_multiple(const Engine *engine, uint64_t before, uint64_t step) {
    return engine && step && engine->rows / step > before / step;
}

/* Reports bring many rows at once, so a count of rows is met by the first result past it. */
static bool act_on_counts(Run *run, Error *error) {
    const RunOptions *options = &run->call->run;
    return (!passed_multiple(run->engine, run->emitted_rows, options->every.rows) ||
            run_emit(run, false, error)) &&
           (!passed_multiple(run->engine, run->checkpointed_rows, options->checkpoint_every.rows) ||
            run_checkpoint(run, error));
}

static bool has_ended(const Coordinator *coordinator) {
    size_t ids, ended;
    roster_count(&coordinator->roster, &ids, &ended);
    return ended && ended >= (coordinator->wanted_sites ? coordinator->wanted_sites : ids);
}

static void say_leftovers(Coordinator *coordinator) {
    size_t count = 0;
    double recent = ((double)time(NULL) - RECENT_SECONDS) * 1e6;
    for (size_t i = 0; i < coordinator->roster.count; i++) {
        const Member *member = coordinator->roster.members[i];
        count += member->leftover && (double)member->born < recent;
    }
    if (count && !coordinator->run.resumed)
        REMOTE_SAY(coordinator->run.call,
                   "the broker held reports of %zu site%s; if they are an old job's, use --fresh",
                   count, count == 1 ? "" : "s");
    coordinator->caught_up = true;
}

static bool step(Coordinator *coordinator, bool *over, Error *error) {
    LinkStatus status;
    if (coordinator->store_is_away || coordinator->store_closed)
        poll(NULL, 0, (int)(STEP_SECONDS * 1000));
    else link_wait(coordinator->link, STEP_SECONDS);
    if (!take_messages(coordinator, error) ||
        !outage_watch(&coordinator->outage, coordinator->link, &status, error))
        return false;
    if (!coordinator->caught_up && status.caught_up) say_leftovers(coordinator);
    if (status.connected && !turns_advance(coordinator, error)) return false;

    double now = clock_seconds();
    bool reviews = now >= coordinator->next_review, closes = epoch_is_due(coordinator, now);
    *over = coordinator->wanted_sites && (reviews || closes) && coordinator->caught_up &&
            !coordinator->store_is_away && has_ended(coordinator);
    if (*over) return true;
    return (!closes || close_epoch(coordinator, error)) &&
           (!reviews || review(coordinator, error)) && answers_send(coordinator, error) &&
           serve_parent(coordinator, coordinator->caught_up, error) &&
           act_on_counts(&coordinator->run, error) && run_tick(&coordinator->run, error);
}

/* With Redis, the job is over once Redis has it so; it may have lost the sample just before.
 * `clears` says that this coordinator has ended the job. */
static bool flow(Coordinator *coordinator, bool *clears, Error *error) {
    Run *run = &coordinator->run;
    while (!run->stopping && !atomic_load(&interrupted)) {
        bool over = false;
        if (!step(coordinator, &over, error)) return false;
        *clears = over;
        if (over && coordinator->store && !sharing_close(coordinator, &over, clears, error))
            return false;
        if (over || coordinator->mirror_is_final)
            return !run->engine || engine_advance(run->engine, error);
    }
    if (!take_messages(coordinator, error) || !close_epoch(coordinator, error)) return false;
    /* One that runs until it is stopped has finished the job if its sites have. */
    *clears = !coordinator->wanted_sites && !coordinator->store && coordinator->caught_up &&
              has_ended(coordinator);
    return true;
}

/* The job's name is free once its reports are gone. */
static bool clear_broker(Coordinator *coordinator, Error *error) {
    link_end_job(coordinator->link);
    LinkStatus status;
    while (outage_watch(&coordinator->outage, coordinator->link, &status, error)) {
        if (!status.unconfirmed || (!status.connected && atomic_load(&interrupted))) return true;
        message_free(link_take(coordinator->link));
        link_wait(coordinator->link, STEP_SECONDS);
    }
    return false;
}

static bool finish(Coordinator *coordinator, bool clears, Error *error) {
    Run *run = &coordinator->run;
    ShoalReportKind kind = clears ? SHOAL_REPORT_ENDED : SHOAL_REPORT_WHOLE;
    if (!standing_review(coordinator, error) ||
        (coordinator->parent && !uplink_finish(coordinator->parent, kind, error)))
        return false;
    if (!run->engine) {
        REMOTE_SAY(run->call, "no site has reported any rows");
        return !clears || clear_broker(coordinator, error);
    }
    /* A result that is printed but of no use fails the run, and still ends the job. */
    Error later;
    bool done = run_finish(run, error), printed = done || error->status == SHOAL_BAD_DATA;
    return (!clears || !printed || clear_broker(coordinator, done ? error : &later)) && done;
}

static bool on_result(void *self, Run *run, const Value *result, bool final, Error *error) {
    (void)run, (void)result;
    const Coordinator *coordinator = self;
    return final || !coordinator->parent || uplink_leave_window(coordinator->parent, error);
}

static bool on_save(void *self, Run *run, Progress__Run *progress, Arena *arena, Error *error) {
    (void)run;
    return roster_save(&((Coordinator *)self)->roster, arena, &progress->roster, error);
}

static bool on_resume(void *self, Run *run, const Progress__Run *progress, Error *error) {
    if (progress->n_positions)
        return FAIL(error, SHOAL_BAD_CALL, "%s is not a coordinator's checkpoint",
                    run->call->run.checkpoint);
    return roster_restore(&((Coordinator *)self)->roster, wire_text(progress->roster),
                          clock_seconds(), error);
}

static bool on_checkpointed(void *self, Run *run, Error *error) {
    (void)run, (void)error;
    Coordinator *coordinator = self;
    roster_release(&coordinator->roster, coordinator->link, INFINITY, SETTLE_DONE);
    return true;
}

/* The columns come with the first report, but wrong options should not wait for that. */
static bool try_options(const Call *call, Error *error) {
    static const char *const names[] = {"x"};
    ShoalColumns columns = {.numbers = names, .number_count = call->job->scope != FOR_SAMPLE};
    Engine *engine;
    if (!engine_new(call->job_options, &columns, &engine, error)) return false;
    engine_free(engine);
    return true;
}

static bool check(const Call *call, Error *error) {
    const RemoteOptions *options = &call->remote;
    if (call->word_count || call->run.labels || call->run.out || options->publish)
        return FAIL(
            error, SHOAL_BAD_CALL,
            "a coordinator sees no rows; files, --labels, --out and --publish are for sites");
    if (!options->parent != !options->id || (options->parent_broker && !options->parent))
        return FAIL(error, SHOAL_BAD_CALL, "--parent JOB and --id NAME go together");
    if (options->parent && !options->parent_broker && strcmp(options->parent, options->job) == 0)
        return FAIL(error, SHOAL_BAD_CALL, "a job cannot be its own --parent");
    if (options->redis && (call->run.checkpoint || options->parent))
        return FAIL(
            error, SHOAL_BAD_CALL,
            "--redis takes no --checkpoint or --parent: Redis and the broker hold the state");
    return true;
}

static bool open_store(Coordinator *coordinator, Error *error) {
    Call *call = coordinator->run.call;
    coordinator->store_outage = (Outage){call, "Redis", &coordinator->store_address, .since = 0};
    if (!remote_store(call, call->remote.job, REDIS_SECONDS, &coordinator->store,
                      &coordinator->store_address, error))
        return false;
    coordinator->origin = coordinator->store ? 0 : unique_number();
    while (coordinator->store && call->remote.fresh && !atomic_load(&interrupted)) {
        if (!sharing_clear(coordinator, error)) return false;
        if (!coordinator->store_is_away) break;
        poll(NULL, 0, (int)(STEP_SECONDS * 1000));
    }
    return true;
}

static bool open_links(Coordinator *coordinator, Error *error) {
    Run *run = &coordinator->run;
    const RemoteOptions *options = &run->call->remote;
    coordinator->setup = (LinkSetup){.role = options->redis ? LINK_SHARER : LINK_COORDINATOR,
                                     .job = options->job,
                                     .fresh = options->fresh};
    coordinator->outage =
        (Outage){run->call, "the broker", &coordinator->setup.address, .since = 0};
    if (!remote_broker(run->call, NULL, &coordinator->setup.address, error) ||
        !open_store(coordinator, error) ||
        !link_open(&coordinator->setup, &coordinator->link, error))
        return false;
    if (!options->parent) return true;
    coordinator->parent = ARENA_NEW(&run->arena, Uplink, 1);
    if (!coordinator->parent) return FAIL_MEMORY(error);
    return uplink_open(coordinator->parent, run, options->parent_broker, options->parent, error);
}

static bool work(Coordinator *coordinator, Error *error) {
    Run *run = &coordinator->run;
    run->live = true;
    run->silent = run->call->remote.parent && run->call->run.format == FORMAT_AUTO;
    run_watch(run,
              (Watcher){coordinator, .result = on_result, .describe = standing_describe,
                        .save = on_save, .resume = on_resume, .checkpointed = on_checkpointed});
    if (!try_options(run->call, error) || !run_open_without_inputs(run, error)) return false;
    if (run->resumed && run->call->remote.fresh)
        return FAIL(error, SHOAL_BAD_CALL, "--fresh starts anew; first remove %s",
                    run->call->run.checkpoint);
    for (size_t i = 0; i < coordinator->roster.count; i++) {
        Member *member = coordinator->roster.members[i];
        const Feed *feed = engine_find_remote(run->engine, member->name);
        member->rows = feed ? feed->rows : 0;
    }
    coordinator->turn = INT64_MIN;
    if (run->resumed && run->engine->window.tumbles && run->engine->rows)
        coordinator->turn = window_turn(&run->engine->window, run->engine->newest);
    bool clears = false;
    return open_links(coordinator, error) && flow(coordinator, &clears, error) &&
           finish(coordinator, clears, error);
}

bool coordinator_command(Call *call, Error *error) {
    if (!remote_check(call, error) || !check(call, error)) return false;
    Coordinator *coordinator = ARENA_NEW(&call->arena, Coordinator, 1);
    if (!coordinator) return FAIL_MEMORY(error);
    /* Here --sites counts the sites to wait for, and deals nothing. */
    coordinator->wanted_sites = call->settings.sites;
    if (call->settings.sites && !call_set(call, "sites", "1", error)) return false;

    bool done = run_begin(&coordinator->run, call, error) && work(coordinator, error);
    if (coordinator->parent) uplink_close(coordinator->parent);
    link_close(coordinator->link);
    done = run_close(&coordinator->run, done, error);
    store_free(coordinator->store);
    message_free(coordinator->pending);
    roster_free(&coordinator->roster);
    arena_free(&coordinator->late_names);
    free(coordinator->askers);
    return done;
}
