/* A run's beginning and end. */
#include "cli/run.h"

#include "base/clock.h"
#include "cli/console.h"
#include "cli/early.h"
#include "cli/file.h"
#include "cli/gaps.h"
#include "cli/inputs.h"
#include "cli/progress.h"
#include "cli/rate.h"
#include "cli/remote/node_queues.h"
#include "cli/resume.h"
#include "cli/saved.h"
#include "engine/configure.h"
#include "engine/snapshot.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

static bool choose_method(Call *call, Error *error) {
    const char *given = call->settings.method;
    if (!(call->job->scope & FOR_CLUSTERERS))
        return call_set(call, "method", call->job->name, error);
    if (!given)
        return call_set(call, "method", call->job->scope == FOR_CLUSTER ? "affinity" : "spectral",
                        error);
    const Command *command = command_find(given);
    return !command || FAIL(error, SHOAL_BAD_CALL,
                            "--method takes affinity, kmeans or spectral, not '%s'", given);
}

/* An output that is also an input, or another output, would destroy it. */
static bool check_outputs(const Call *call, Error *error) {
    const char *paths[] = {call->run.labels, call->run.save, call->run.checkpoint,
                           call->dashboard.report};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (!paths[i]) continue;
        if (!file_check_writable(paths[i], error)) return false;
        for (size_t other = 0; other < i; other++)
            if (paths[other] &&
                (strcmp(paths[i], paths[other]) == 0 || file_same(paths[i], paths[other])))
                return FAIL(error, SHOAL_BAD_CALL, "%s is given for two outputs", paths[i]);
        for (size_t word = 0; word < call->word_count; word++)
            if (file_same(paths[i], call->words[word]))
                return FAIL(error, SHOAL_BAD_CALL, "%s is both an input and an output", paths[i]);
    }
    return true;
}

bool run_begin(Run *run, Call *call, Error *error) {
    *run = (Run){.call = call, .newest_time = -INFINITY};
    run->started = run->last_result = clock_seconds();
    if (!call->word_count && call->command->scope != FOR_COORDINATOR)
        call->words[call->word_count++] = "-";
    if (!choose_method(call, error) || !settings_check(&call->settings, &run->method, error))
        return false;
    if (call->job->scope == FOR_PARTITION && !call->settings.nodes)
        return FAIL(error, SHOAL_BAD_CALL, "partition needs --nodes Q");
    if (call->command->scope == FOR_PARTITION && !call->run.out && !call->remote.publish)
        return FAIL(error, SHOAL_BAD_CALL, "partition needs --out DIR");
    run->pool = pool_new(call->settings.threads);
    if (!run->pool) return FAIL_MEMORY(error);
    console_catch_signals();
    return check_outputs(call, error) && dashboard_attach(run, error);
}

void run_watch(Run *run, Watcher watcher) {
    run->watchers[run->watcher_count++] = watcher;
}

/* A sample should differ from run to run, and still be repeatable. */
static bool draw_seed(Run *run, const Resumed *resumed, Error *error) {
    Call *call = run->call;
    if (!run->method->keeps_records || options_value(call->job_options, "seed")) return true;
    if (run->resumed) {
        const char *before = options_value(resumed->opened.options, "seed");
        return !before || call_set(call, "seed", before, error);
    }
    uint32_t seed;
    char text[16];
    if (getentropy(&seed, sizeof seed) != 0) return FAIL_ERRNO(error, "draw", "a seed");
    snprintf(text, sizeof text, "%" PRIu32, seed);
    run->drew_seed = true;
    return call_set(call, "seed", text, error);
}

static bool write_labels(void *owner, size_t feed, const ShoalRows *rows, const ShoalLabel *labels,
                         Error *error) {
    Run *run = owner;
    return row_files_label(&run->labels, feed, rows, labels, error) &&
           row_files_route(&run->nodes, rows, labels, error) &&
           (!run->label_sink || run->label_sink(run->label_owner, feed, rows, labels, error));
}

static bool open_engine(Run *run, const Resumed *resumed, Error *error) {
    ShoalColumns columns = *inputs_columns(run);
    if (!columns.number_count && !columns.text_count && !run->method->keeps_records) {
        const char *name = reader_path_name(run->inputs->setup.paths[0]);
        if (columns.header)
            return FAIL(error, SHOAL_BAD_DATA, "%s has no column of numbers; see shoal inspect",
                        name);
        return FAIL(error, SHOAL_BAD_DATA, "%s is empty", name);
    }
    if (!engine_new(run->call->job_options, &columns, &run->engine, error)) return false;
    if (run->resumed && !resume_engine(run, resumed, error)) return false;
    engine_borrow_pool(run->engine, run->pool);
    if (run->call->run.labels || run->call->run.out || run->label_sink) {
        run->engine->label_sink = write_labels;
        run->engine->label_owner = run;
    }
    for (size_t i = 0, feed; i < run->input_count; i++) {
        if (!engine_local_feed(run->engine, run->inputs[i].name, &feed, error)) return false;
        if (feed != i)
            return FAIL(error, SHOAL_BAD_CALL, "the checkpoint was made from other files");
    }
    return true;
}

bool run_open(Run *run, Error *error) {
    Resumed resumed;
    if (!resume_read(run, &resumed, error) || !draw_seed(run, &resumed, error) ||
        !inputs_open(run, &resumed, error) || !open_engine(run, &resumed, error) ||
        !row_files_plan(run, &resumed, error))
        return false;
    if (run->drew_seed && !run->call->run.quiet)
        console_say("--seed %" PRIu64 " draws this sample again", run->call->settings.seed);
    bool ready = true;
    RUN_TELL(ready, run, opened, error);
    if (!ready) return false;
    /* A checkpoint comes before any output, so that a run killed at once can still resume. */
    if (!run->resumed && !run_checkpoint(run, error)) return false;
    run->next_checkpoint = clock_seconds() + run->call->run.checkpoint_every.seconds;
    return row_files_open(&run->labels, error) && row_files_open(&run->nodes, error) &&
           rate_attach(run, error) && gaps_attach(run, error) && progress_attach(run, error) &&
           early_attach(run, error);
}

bool run_take_columns(Run *run, const ShoalColumns *columns, Error *error) {
    if (!engine_new(run->call->job_options, columns, &run->engine, error)) return false;
    engine_borrow_pool(run->engine, run->pool);
    return true;
}

bool run_open_without_inputs(Run *run, Error *error) {
    Resumed resumed;
    run->next_checkpoint = clock_seconds() + run->call->run.checkpoint_every.seconds;
    if (!resume_read(run, &resumed, error)) return false;
    if (!run->resumed) return true;
    if (!run_take_columns(run, resumed.columns, error) || !resume_engine(run, &resumed, error))
        return false;
    engine_borrow_pool(run->engine, run->pool);
    return true;
}

/* The checkpoint leaves the open batch open, so its rows are written after it: a resumed run takes
 * them back and labels them when their batch is whole. */
bool run_finish(Run *run, Error *error) {
    return run_checkpoint(run, error) &&
           (!run->engine->label_sink || snapshot_label_open_rows(run->engine, error)) &&
           row_files_finish(&run->labels, error) && row_files_finish(&run->nodes, error) &&
           (!run->call->run.save || saved_write(run->call->run.save, run->engine, error)) &&
           run_emit(run, true, error);
}

bool run_close(Run *run, bool succeeded, Error *error) {
    console_clear_status();
    while (run->watcher_count) {
        const Watcher *watcher = &run->watchers[--run->watcher_count];
        Error later;
        if (watcher->close &&
            !watcher->close(watcher->self, run, succeeded, succeeded ? error : &later))
            succeeded = false;
    }
    row_files_close(&run->labels);
    row_files_close(&run->nodes);
    while (run->input_count) reader_close(run->inputs[--run->input_count].reader);
    engine_free(run->engine);
    pool_free(run->pool);
    buffer_free(&run->out);
    arena_free(&run->arena);
    return succeeded;
}

bool job_command(Call *call, Error *error) {
    Run run;
    bool answered = false;
    bool done = run_begin(&run, call, error) && node_queues_attach(&run, error) &&
                run_open(&run, error) && early_answer(&run, &answered, error) &&
                (answered || (run_flow(&run, error) && run_finish(&run, error) &&
                              node_queues_finish(&run, error)));
    return run_close(&run, done, error);
}
