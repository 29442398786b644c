#include "cli/console.h"
#include "cli/file.h"
#include "cli/saved.h"
#include "cli/summary.h"
#include "cli/table.h"
#include "engine/checkpoint.h"
#include "engine/result.h"

#include <sys/stat.h>

static bool describe_state(ShoalText bytes, size_t threads, Value *description, Error *error) {
    Opened opened;
    Engine *engine;
    if (!stored_open(bytes, description->arena, &opened, error) ||
        !engine_restore(&opened, threads, &engine, error))
        return false;
    value_string(description, "kind", envelope_kind_name(opened.kind));
    value_number(description, "bytes", (double)bytes.length);
    Value *options = value_list(description, "options");
    for (const char **option = engine->options; *option; option++)
        value_string(options, NULL, *option);
    bool done = engine_describe(engine, description, error);
    engine_free(engine);
    return done;
}

static bool describe_data(const Call *call, Value *description, Error *error) {
    ReaderSetup setup = {.paths = call->words,
                         .path_count = 1,
                         .options = &call->read,
                         .reader_count = 1,
                         .pool = pool_new(1),
                         .interrupted = &interrupted};
    Reader *reader;
    bool done = setup.pool ? reader_open(&setup, &reader, error) : FAIL_MEMORY(error);
    if (done) {
        reader_describe(reader, description);
        reader_close(reader);
    }
    pool_free(setup.pool);
    return done;
}

static void write_description(const Value *description, Buffer *out) {
    const Value *result = value_find(description, "method");
    FOR_EACH_VALUE (field, description) {
        if (field == result) break;
        const Value *first = value_first(field);
        bool tabular = field->kind == VALUE_LIST && first && first->kind == VALUE_OBJECT;
        buffer_printf(out, tabular ? "\n" : "%s: ", field->key);
        if (tabular) table_write(field, out);
        else table_write_cell(field, out);
        buffer_text(out, tabular ? "" : "\n");
    }
    if (!result) return;
    buffer_char(out, '\n');
    print_summary(description, out);
}

bool inspect_command(Call *call, Error *error) {
    if (call->word_count != 1) return FAIL(error, SHOAL_BAD_CALL, "inspect takes one file");
    const char *path = call->words[0];
    Arena arena = {0};
    Buffer bytes = {0}, out = {0};
    struct stat status;
    Value *description = value_root(&arena);
    bool done = description || FAIL_MEMORY(error);
    /* A pipe's first bytes could not be read a second time. */
    if (done && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        done = file_read_state(path, &bytes, error);
    if (done && envelope_begins(buffer_view(&bytes))) {
        done = describe_state(buffer_view(&bytes), call->settings.threads, description, error);
        if (!done) error_prefix(error, "%s", path);
    } else if (done) done = describe_data(call, description, error);

    if (done && (call->run.format == FORMAT_JSON || call->run.format == FORMAT_JSONL)) {
        value_write_json(description, &out);
        buffer_char(&out, '\n');
    } else if (done) write_description(description, &out);
    out.failed |= arena.failed;
    done = done && console_write(&out, error);
    buffer_free(&out);
    buffer_free(&bytes);
    arena_free(&arena);
    return done;
}
