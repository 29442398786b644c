#include "cli/early.h"

#include "base/clock.h"
#include "cli/console.h"
#include "cli/estimate.h"
#include "cli/progress.h"

/* Below this, the exact answer is there before an estimate could be read. */
static const uint64_t BIG_BYTES = 128 << 20;

/* Estimates take at most this share of the exact pass's time. */
static const double ESTIMATE_SHARE = 0.02;

typedef struct Early {
    Estimator *estimator;
    double next_step;
} Early;

static bool release(void *self, Run *run, bool succeeded, Error *error) {
    (void)run, (void)succeeded, (void)error;
    estimator_free(((Early *)self)->estimator);
    return true;
}

/* Gives no estimator, but the reason, for a job that can have none. */
static bool start(Run *run, Early **early, const char **obstacle, Error *error) {
    *early = ARENA_NEW(&run->arena, Early, 1);
    Reader **readers = ARENA_NEW(&run->arena, Reader *, run->input_count);
    if (run->arena.failed) return FAIL_MEMORY(error);
    for (size_t i = 0; i < run->input_count; i++) readers[i] = run->inputs[i].reader;
    const Context *context = &run->engine->context;
    *obstacle = estimator_obstacle(readers, run->input_count, context);
    return *obstacle ||
           estimator_new(readers, run->input_count, context, &(*early)->estimator, error);
}

static bool prints_estimates(const Run *run) {
    const Call *call = run->call;
    return call->run.format == FORMAT_JSONL && call->run.until_error > 0;
}

static bool show(Run *run, const Estimator *estimator, bool final, Error *error) {
    if (!estimator_ready(estimator)) return true;
    Arena arena = {0};
    Value *result = value_root(&arena);
    bool done = result ? estimator_describe(estimator, result, error) : FAIL_MEMORY(error);
    if (done && (final || prints_estimates(run))) done = run_show(run, result, final, error);
    else RUN_TELL(done, run, result, result, false, error);
    arena_free(&arena);
    return done;
}

static bool step(void *self, Run *run, Error *error) {
    Early *early = self;
    double now = clock_seconds();
    if (now < early->next_step || estimator_spent(early->estimator)) return true;
    bool done =
        estimator_step(early->estimator, error) && show(run, early->estimator, false, error);
    early->next_step = now + (clock_seconds() - now) / ESTIMATE_SHARE;
    return done;
}

bool early_attach(Run *run, Error *error) {
    const Call *call = run->call;
    bool watched = progress_is_seen(run) || call->dashboard.serve || call->run.every.seconds > 0;
    if (call->command->scope != FOR_STATS || call->run.until_error > 0 || !watched ||
        call->settings.time || run_progress(run).total_bytes < BIG_BYTES)
        return true;
    Early *early;
    const char *obstacle;
    if (!start(run, &early, &obstacle, error)) return false;
    if (obstacle) return true;
    run->early = early;
    run_watch(run, (Watcher){early, .tick = step, .close = release});
    return true;
}

bool early_describe(Run *run, Value *result, bool *described, Error *error) {
    bool unfinished = false;
    for (size_t i = 0; i < run->input_count; i++) unfinished |= !run->inputs[i].ended;
    if (!run->early || !unfinished || run->call->run.every.rows) return true;
    if (!step(run->early, run, error)) return false;
    *described = estimator_ready(run->early->estimator);
    return !*described || estimator_describe(run->early->estimator, result, error);
}

static bool tighten(Run *run, Estimator *estimator, bool *answered, Error *error) {
    bool done = true;
    while (done && !*answered && !estimator_spent(estimator)) {
        done = estimator_step(estimator, error) && run_tick(run, error);
        bool stops = run->stopping || atomic_load(&interrupted);
        *answered = done && estimator_ready(estimator) &&
                    (stops || estimator_error(estimator) <= run->call->run.until_error);
        done = done && show(run, estimator, *answered, error);
        if (stops) break;
    }
    return done;
}

bool early_answer(Run *run, bool *answered, Error *error) {
    const RunOptions *options = &run->call->run;
    if (options->until_error == 0) return true;
    if (options->save || options->checkpoint)
        return FAIL(error, SHOAL_BAD_CALL,
                    "--until-error reads only a part of the input, so it has no state to save");
    Early *early;
    const char *obstacle;
    if (!estimator_check_target(&run->engine->context, error) ||
        !start(run, &early, &obstacle, error))
        return false;
    if (obstacle) {
        if (!options->quiet) console_say("reading every row for the exact answer: %s", obstacle);
        return true;
    }
    bool done = tighten(run, early->estimator, answered, error);
    estimator_free(early->estimator);
    return done;
}
