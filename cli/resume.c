#include "cli/resume.h"

#include "base/clock.h"
#include "cli/console.h"
#include "cli/file.h"
#include "engine/checkpoint.h"
#include "engine/configure.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

/* However large the state, saving it takes at most this share of a run. */
static const double CHECKPOINT_SHARE = 0.1;

static bool open_checkpoint(Run *run, ShoalText bytes, Resumed *resumed, Error *error) {
    if (!stored_open(bytes, &run->arena, &resumed->opened, error)) return false;
    if (resumed->opened.kind != ENVELOPE_CHECKPOINT)
        return FAIL(error, SHOAL_BAD_STATE, "it is a %s, not a checkpoint",
                    envelope_kind_name(resumed->opened.kind));
    ShoalColumns *columns = ARENA_NEW(&run->arena, ShoalColumns, 1);
    if (!columns) return FAIL_MEMORY(error);
    *columns = resumed->opened.columns;
    resumed->columns = columns;
    resumed->progress = wire_unpack(&progress__run__descriptor,
                                    wire_text(resumed->opened.state->driver), &run->arena, error);
    return resumed->progress;
}

static bool read_checkpoint(Run *run, Resumed *resumed, Error *error) {
    const char *path = run->call->run.checkpoint;
    *resumed = (Resumed){0};
    if (!path || (access(path, F_OK) != 0 && errno == ENOENT)) return true;
    Buffer bytes = {0};
    if (file_read_state(path, &bytes, error)) {
        run->resumed = open_checkpoint(run, buffer_view(&bytes), resumed, error);
        if (!run->resumed) error_prefix(error, "cannot resume from %s", path);
    }
    buffer_free(&bytes);
    return run->resumed;
}

bool resume_read(Run *run, Resumed *resumed, Error *error) {
    static const Progress__Run nothing = PROGRESS__RUN__INIT;
    bool done = read_checkpoint(run, resumed, error);
    RUN_TELL(done, run, resume, run->resumed ? resumed->progress : &nothing, error);
    return done;
}

bool resume_engine(Run *run, const Resumed *resumed, Error *error) {
    const Call *call = run->call;
    Engine *restored = NULL;
    bool done = engine_matches(run->engine, resumed->opened.options, resumed->columns, error) &&
                engine_restore(&resumed->opened, call->settings.threads, &restored, error);
    const Settings *asked = &run->engine->context.settings;
    if (done && (MAX(restored->context.settings.sites, 1) != MAX(asked->sites, 1) ||
                 restored->context.settings.seed != asked->seed))
        done = FAIL(error, SHOAL_BAD_STATE, "its --sites or --seed differs from this job's");
    if (!done) {
        engine_free(restored);
        error_prefix(error, "cannot resume from %s", call->run.checkpoint);
        return false;
    }
    restored->context.settings.per_site = asked->per_site;
    restored->context.settings.add_weight = asked->add_weight;
    engine_free(run->engine);
    run->engine = restored;
    run->newest_time = resumed->progress->newest_time;
    run->emitted_rows = resumed->progress->emitted_rows;
    run->checkpointed_rows = restored->rows;
    if (!call->run.quiet) console_say("resuming after %" PRIu64 " rows", restored->rows);
    return true;
}

static bool pack_progress(Run *run, Arena *arena, Buffer *out, Error *error) {
    Progress__Run progress = PROGRESS__RUN__INIT;
    progress.newest_time = run->newest_time;
    progress.emitted_rows = run->emitted_rows;
    progress.n_label_bytes = run->labels.count;
    progress.n_node_bytes = run->nodes.count;
    progress.positions = ARENA_NEW(arena, ProtobufCBinaryData, run->input_count);
    if (!progress.positions) return FAIL_MEMORY(error);
    for (const Input *input = run->inputs; progress.n_positions < run->input_count; input++) {
        if (!reader_position(input->reader, input->used, out, error)) return false;
        progress.positions[progress.n_positions++] =
            wire_bytes((ShoalText){arena_copy(arena, out->data, out->length), out->length});
        buffer_clear(out);
    }
    bool done = true;
    RUN_TELL(done, run, save, &progress, arena, error);
    if (arena->failed) return FAIL_MEMORY(error);
    return done && row_files_sync(&run->labels, arena, &progress.label_bytes, error) &&
           row_files_sync(&run->nodes, arena, &progress.node_bytes, error) &&
           wire_pack(&progress, out, error);
}

bool run_checkpoint(Run *run, Error *error) {
    const RunOptions *options = &run->call->run;
    if (!options->checkpoint || !run->engine) return true;
    double start = clock_seconds();
    Arena arena = {0};
    Buffer progress = {0}, state = {0};
    bool done = console_write(&run->out, error) && pack_progress(run, &arena, &progress, error) &&
                engine_save_checkpoint(run->engine, buffer_view(&progress), &state, error) &&
                file_replace(options->checkpoint, buffer_view(&state), error);
    arena_free(&arena);
    buffer_free(&progress);
    buffer_free(&state);
    run->checkpointed_rows = run->engine->rows;
    run->next_checkpoint = start + fmax(options->checkpoint_every.seconds,
                                        (clock_seconds() - start) / CHECKPOINT_SHARE);
    RUN_TELL(done, run, checkpointed, error);
    return done;
}
