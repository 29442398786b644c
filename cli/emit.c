/* When a run gives a result, and to whom. */
#include "base/clock.h"
#include "base/random.h"
#include "cli/console.h"
#include "cli/early.h"
#include "cli/inputs.h"
#include "cli/print.h"
#include "cli/resume.h"
#include "engine/result.h"

static const double TICK_SECONDS = 0.05, LIVE_SECONDS = 1;

ReadProgress run_progress(const Run *run) {
    ReadProgress sum = {0};
    bool known = true;
    for (size_t i = 0; i < run->input_count; i++) {
        ReadProgress one = reader_progress(run->inputs[i].reader, run->inputs[i].used);
        sum = (ReadProgress){sum.bytes + one.bytes, sum.total_bytes + one.total_bytes,
                             sum.bad_rows + one.bad_rows};
        known &= one.total_bytes > 0;
    }
    if (!known) sum.total_bytes = 0;
    return sum;
}

bool run_describe(Run *run, Arena *arena, Value **result, Error *error) {
    *result = value_root(arena);
    if (!engine_describe(run->engine, *result, error)) return false;
    double bad_rows = (double)run_progress(run).bad_rows;
    value_find(*result, "skipped")->number += bad_rows;
    if (run->call->read.on_bad_row == BAD_ROW_SKIP) value_number(*result, "bad_rows", bad_rows);
    if (run->method->keeps_records)
        value_number(*result, "seed", (double)run->engine->context.settings.seed);
    bool done = !arena->failed || FAIL_MEMORY(error);
    RUN_TELL(done, run, describe, *result, error);
    return done && (!arena->failed || FAIL_MEMORY(error));
}

static void say_notes(Run *run, const Value *result, bool final) {
    inputs_say_notes(run);
    const Value *note = value_find(result, "note");
    if (note && note->kind == VALUE_TEXT) {
        uint64_t hash = hash_bytes(note->text.bytes, note->text.length, 0);
        if (hash != run->note_hash) console_say("%s", note->text.bytes);
        run->note_hash = hash;
    }
    double bad = value_find_number(result, "bad_rows"),
           late = value_find_number(result, "window/late");
    if (final && bad > 0) console_say("skipped %.0f bad row%s", bad, bad == 1 ? "" : "s");
    if (final && value_find_number(result, "truth/rows") == 0)
        console_say("--truth scores each batch by the batches before it, and there was only one; "
                    "give a smaller --batch");
    if (final && late > 0)
        console_say("%.0f row%s came after the window had passed; sort the input by time, or "
                    "lengthen --window",
                    late, late == 1 ? "" : "s");
}

/* A clustering that the user could not use fails the run, though it is still printed. */
static bool check_final(const Value *result, Error *error) {
    const Value *problem = value_find(result, "problem");
    if (problem && problem->kind == VALUE_TEXT)
        return FAIL(error, SHOAL_BAD_DATA, "%s", problem->text.bytes);
    double rows = value_find_number(result, "rows"), bad = value_find_number(result, "bad_rows");
    if (rows > 0 && value_find_number(result, "skipped") - (bad > 0 ? bad : 0) == rows)
        return FAIL(error, SHOAL_BAD_DATA,
                    "every row has a missing value; leave out the empty columns with --exclude");
    return true;
}

bool run_show(Run *run, const Value *result, bool final, Error *error) {
    const RunOptions *options = &run->call->run;
    uint64_t rows = run->engine->rows;
    bool estimate = value_find(result, "estimate");
    bool repeats = rows == run->emitted_rows && run->results && !estimate && !run->changed;
    bool prints = options->format == FORMAT_JSON ? final : !repeats;
    if (!options->quiet) say_notes(run, result, final);
    if (prints && !run->silent) {
        Printing printing = {options->format, run->results == 0, run->results || !final};
        print_result(result, run->engine, printing, &run->out);
        run->results++;
    }
    run->emitted_rows = rows;
    run->changed = false;
    run->last_result = clock_seconds();
    bool done = console_write(&run->out, error);
    RUN_TELL(done, run, result, result, final, error);
    return done && (!final || run->silent || check_final(result, error));
}

bool run_emit(Run *run, bool final, Error *error) {
    Arena arena = {0};
    Value *result = value_root(&arena);
    bool estimated = false;
    bool done = (result ? early_describe(run, result, &estimated, error) : FAIL_MEMORY(error)) &&
                (estimated || run_describe(run, &arena, &result, error)) &&
                run_show(run, result, final, error);
    arena_free(&arena);
    return done;
}

/* The seconds between results by the clock, or 0 for none. */
static double result_interval(const Run *run) {
    const Call *call = run->call;
    if (call->run.every.seconds > 0)
        return call->settings.time && run->input_count ? 0 : call->run.every.seconds;
    bool unasked = call->run.every.rows || call->settings.tumble || run->method->keeps_records ||
                   call->run.format == FORMAT_JSON || run->silent;
    return run->live && !unasked ? LIVE_SECONDS : 0;
}

bool run_tick(Run *run, Error *error) {
    double now = clock_seconds(), interval = result_interval(run);
    bool done = true;
    if (run->engine && interval > 0 && now - run->last_result >= interval &&
        (run->engine->rows > run->emitted_rows || run->changed))
        done = run_emit(run, false, error);
    if (now - run->last_tick < TICK_SECONDS) return done;
    run->last_tick = now;
    done = done && console_write(&run->out, error) && row_files_flush(&run->labels, error) &&
           row_files_flush(&run->nodes, error);
    RUN_TELL(done, run, tick, error);
    if (done && run->engine && run->call->run.checkpoint_every.seconds > 0 &&
        now >= run->next_checkpoint && run->engine->rows != run->checkpointed_rows)
        done = run_checkpoint(run, error);
    return done;
}
