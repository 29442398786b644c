/* `shoal site`: a run that reports to a coordinator. */
#include "base/random.h"
#include "base/text.h"
#include "cli/remote/node_queues.h"
#include "cli/remote/options.h"
#include "cli/remote/uplink.h"
#include "net/intake.h"

#include <stdio.h>

enum { QUEUE_NAME_LIMIT = 255 };

typedef struct SiteRun {
    Run run;
    Uplink uplink;
    QueueIntake *intake;
    char pipe_path[32];
    uint64_t exchanged_rows;
} SiteRun;

static uint64_t hash_first_row(const ShoalColumns *columns, const ShoalRows *rows) {
    size_t size = rows->numbers ? columns->number_count * sizeof(double) : 0;
    uint64_t hash = hash_bytes(rows->numbers, size, 0);
    for (size_t i = 0; rows->texts && i < columns->text_count; i++)
        hash = hash_bytes(rows->texts[i].bytes, rows->texts[i].length, hash);
    if (rows->groups) hash = hash_bytes(rows->groups->bytes, rows->groups->length, hash);
    if (rows->times) hash = hash_bytes(rows->times, sizeof(double), hash);
    if (!size && rows->records)
        hash = hash_bytes(rows->records->bytes, text_line(*rows->records).length, hash);
    return hash | 1;
}

static void take_stock(SiteRun *site) {
    const Run *run = &site->run;
    Net__Letter *self = &site->uplink.self;
    ReadProgress progress = run_progress(run);
    self->raw_bytes = progress.bytes;
    self->bad_rows = progress.bad_rows + (site->intake ? intake_earlier_bad_rows(site->intake) : 0);
    self->seed = run->call->settings.seed;
    if (!self->stream) self->passing = progress.total_bytes == 0;
}

/* A site that labels rows must use the job's clusters, however fast it reads. So it waits for the
 * coordinator just before its first batch closes, and whenever its rows have doubled. */
static bool keep_in_step(SiteRun *site, Error *error) {
    Run *run = &site->run;
    uint64_t rows = run->engine->rows;
    if (!run->engine->label_sink || rows < run->pause_rows) return true;
    run->pause_rows = 2 * rows + 1;
    site->exchanged_rows = rows;
    take_stock(site);
    return uplink_exchange(&site->uplink, error);
}

static bool on_rows(void *self, Run *run, size_t input, const ShoalRows *rows, Error *error) {
    (void)input;
    SiteRun *site = self;
    if (!site->uplink.self.stream) {
        take_stock(site);
        site->uplink.self.stream = hash_first_row(&run->engine->context.columns, rows);
    }
    return keep_in_step(site, error);
}

static bool on_tick(void *self, Run *run, Error *error) {
    (void)run;
    SiteRun *site = self;
    take_stock(site);
    return (!site->intake || intake_check(site->intake, error)) &&
           uplink_tick(&site->uplink, error);
}

static bool on_result(void *self, Run *run, const Value *result, bool final, Error *error) {
    (void)run, (void)result;
    SiteRun *site = self;
    take_stock(site);
    return final || uplink_leave_window(&site->uplink, error);
}

static bool on_save(void *self, Run *run, Progress__Run *progress, Arena *arena, Error *error) {
    SiteRun *site = self;
    Net__Letter saved = NET__LETTER__INIT;
    saved.stream = site->uplink.self.stream;
    saved.passing = site->uplink.self.passing;
    if (!save_message(&saved, arena, &progress->site, error)) return false;
    if (!site->intake) return true;
    Buffer state = {0};
    ReadProgress read = run_progress(run);
    bool done = intake_save(site->intake, read.bytes, read.bad_rows, &state, error);
    progress->intake =
        wire_bytes((ShoalText){arena_copy(arena, state.data, state.length), state.length});
    buffer_free(&state);
    return done;
}

static bool on_checkpointed(void *self, Run *run, Error *error) {
    (void)run, (void)error;
    const SiteRun *site = self;
    if (site->intake) intake_saved(site->intake);
    return true;
}

static bool open_queue(SiteRun *site, ShoalText saved, Error *error) {
    const RemoteOptions *options = &site->run.call->remote;
    IntakeSetup setup = {
        site->uplink.setup.address, options->queue,        options->job, options->id,
        options->queue_header,      options->idle.seconds, saved};
    if (!intake_open(&setup, &site->intake, error)) return false;
    snprintf(site->pipe_path, sizeof site->pipe_path, "/dev/fd/%d",
             intake_descriptor(site->intake));
    site->run.call->words[0] = site->pipe_path;
    site->uplink.self.stream = intake_stream(site->intake);
    site->uplink.self.passing = site->run.starts_anew = true;
    return true;
}

static bool on_resume(void *self, Run *run, const Progress__Run *progress, Error *error) {
    SiteRun *site = self;
    const Net__Letter *saved =
        wire_unpack(&net__letter__descriptor, wire_text(progress->site), &run->arena, error);
    if (!saved) return false;
    site->uplink.self.stream = saved->stream;
    site->uplink.self.passing = saved->passing;
    if (run->resumed && !run->call->remote.queue != !progress->intake.len)
        return FAIL(error, SHOAL_BAD_CALL, "cannot resume from %s: it was made %s --queue",
                    run->call->run.checkpoint, progress->intake.len ? "with" : "without");
    return !run->call->remote.queue || open_queue(site, wire_text(progress->intake), error);
}

static bool check_queue(Call *call, Error *error) {
    const RemoteOptions *options = &call->remote;
    if (!options->queue)
        return (!options->queue_header && options->idle.seconds == 0) ||
               FAIL(error, SHOAL_BAD_CALL, "--queue-header and --idle need --queue NAME");
    if (call->word_count || call->read.encoding || call->read.skip_lines)
        return FAIL(error, SHOAL_BAD_CALL, "--queue takes no files, --encoding or --skip-lines");
    if (strlen(options->queue) > QUEUE_NAME_LIMIT)
        return FAIL(error, SHOAL_BAD_CALL, "a queue's name takes at most %d bytes",
                    QUEUE_NAME_LIMIT);
    if (!call->run.checkpoint)
        return FAIL(error, SHOAL_BAD_CALL,
                    "--queue needs --checkpoint FILE, which keeps the rows that leave the queue");
    /* A bad row would come again after every restart. */
    call->read.on_bad_row = BAD_ROW_SKIP;
    call->read.header = options->queue_header ? HEADER_YES : HEADER_NO;
    call->read.follow = false;
    return true;
}

/* An input without a row has no columns to open a job with, but its site must still end. */
static bool is_empty(const Run *run) {
    if (run->engine || !run->input_count || run->input_count != run->call->word_count) return false;
    for (size_t i = 0; i < run->input_count; i++) {
        ShoalRows rows;
        ReadState state;
        Error ignored;
        if (!reader_next(run->inputs[i].reader, 0, &rows, &state, &ignored) || state == READ_ROWS)
            return false;
    }
    return true;
}

static bool fail_to_open(SiteRun *site, Error *error) {
    if (site->intake && !intake_check(site->intake, error)) return false;
    if (error->status != SHOAL_BAD_DATA || !is_empty(&site->run)) return false;
    if (atomic_load(&interrupted)) return true;
    take_stock(site);
    return uplink_finish(&site->uplink, SHOAL_REPORT_ENDED, error);
}

/* An interrupted site with a checkpoint will be back. One without has left for good. */
static bool finish(SiteRun *site, Error *error) {
    Run *run = &site->run;
    bool ended = true;
    for (size_t i = 0; i < run->input_count; i++) ended &= run->inputs[i].ended;
    ShoalReportKind kind = ended                       ? SHOAL_REPORT_ENDED
                           : run->call->run.checkpoint ? SHOAL_REPORT_WHOLE
                                                       : SHOAL_REPORT_RETIRED;
    take_stock(site);
    bool unled = run->engine->label_sink && run->engine->rows && !site->exchanged_rows;
    return (!site->intake || intake_check(site->intake, error)) &&
           (!unled || uplink_exchange(&site->uplink, error)) && run_finish(run, error) &&
           node_queues_finish(run, error) && uplink_finish(&site->uplink, kind, error);
}

static bool work(SiteRun *site, Error *error) {
    Run *run = &site->run;
    const RemoteOptions *options = &run->call->remote;
    run->feed_name = options->id;
    run->silent = run->call->run.format == FORMAT_AUTO;
    run_watch(run,
              (Watcher){site, .rows = on_rows, .tick = on_tick, .result = on_result,
                        .save = on_save, .resume = on_resume, .checkpointed = on_checkpointed});
    if (!uplink_open(&site->uplink, run, NULL, options->job, error) ||
        !uplink_join(&site->uplink, error))
        return false;
    if (atomic_load(&interrupted)) return true;
    if (!node_queues_attach(run, error)) return false;
    if (!run_open(run, error)) return fail_to_open(site, error);
    uint64_t batch = run->engine->context.settings.batch;
    if (run->engine->label_sink) run->pause_rows = MAX(batch - 1, run->engine->rows + 1);
    return run_flow(run, error) && finish(site, error);
}

bool site_command(Call *call, Error *error) {
    if (!remote_check(call, error) || !check_queue(call, error)) return false;
    if (!call->remote.id) return FAIL(error, SHOAL_BAD_CALL, "site needs --id NAME");
    SiteRun site = {0};
    bool done = run_begin(&site.run, call, error) && work(&site, error);
    done = run_close(&site.run, done, error);
    intake_close(site.intake);
    uplink_close(&site.uplink);
    return done;
}
