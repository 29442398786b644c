#include "cli/console.h"
#include "cli/saved.h"
#include "engine/result.h"
#include "io/label_rows.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WAIT_MS = 1000 };

static bool label_stream(Engine *engine, Reader *reader, Error *error) {
    LabelStyle style = {reader_style(reader), &engine->context, false};
    ShoalLabel *labels = NULL;
    size_t capacity = 0;
    Buffer out = {0};
    label_write_header(&style, reader_columns(reader)->header, &out);
    bool done = console_write(&out, error);
    for (ReadState state = READ_WAITING;
         done && state != READ_ENDED && !atomic_load(&interrupted);) {
        ShoalRows rows;
        done = reader_next(reader, WAIT_MS, &rows, &state, error);
        if (!done || state != READ_ROWS) continue;
        done = (RESERVE(labels, capacity, rows.count) || FAIL_MEMORY(error)) &&
               engine_assign(engine, &rows, labels, error);
        if (done) label_write_rows(&style, &rows, labels, &out);
        done = done && console_write(&out, error);
    }
    free(labels);
    buffer_free(&out);
    return done;
}

static bool assign_files(Call *call, Engine *engine, Error *error) {
    if (!engine->method->label)
        return FAIL(error, SHOAL_BAD_CALL, "%s comes from %s, which has no clusters",
                    call->words[0], engine->method->name);
    if (call->word_count == 1) call->words[call->word_count++] = "-";
    ReaderSetup setup = {
        .paths = call->words + 1,
        .path_count = call->word_count - 1,
        .options = &call->read,
        .needs = {.numbers = true, .records = true, .fixed = &engine->context.columns},
        .reader_count = 1,
        .pool = engine->context.pool,
        .interrupted = &interrupted,
    };
    Reader *reader = NULL;
    console_catch_signals();
    if (!reader_open(&setup, &reader, error)) return false;
    bool done = label_stream(engine, reader, error);
    uint64_t bad_rows = reader_progress(reader, 0).bad_rows;
    if (bad_rows && !call->run.quiet) console_say("skipped %" PRIu64 " bad rows", bad_rows);
    reader_close(reader);
    return done;
}

bool assign_command(Call *call, Error *error) {
    if (!call->word_count)
        return FAIL(error, SHOAL_BAD_CALL, "assign needs a model, from cluster --save MODEL");
    if (call->run.format != FORMAT_AUTO && call->run.format != FORMAT_CSV)
        return FAIL(error, SHOAL_BAD_CALL, "assign writes rows in the input's own format");
    Engine *engine;
    bool done = saved_load(call->words[0], call->settings.threads, &engine, error) &&
                assign_files(call, engine, error);
    engine_free(engine);
    return done;
}
