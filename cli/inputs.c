#include "cli/inputs.h"

#include "base/wire.h"
#include "cli/console.h"

#include <string.h>

/* A file's name without its folder and its endings, and with its number if that is taken. */
static const char *choose_name(Run *run, const char *path) {
    if (run->call->word_count == 1 || run->call->settings.sites)
        return run->feed_name ? run->feed_name : "input";
    const char *base = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    size_t length = strlen(base);
    static const char *const endings[] = {".gz",    ".zst",    ".csv", ".tsv",
                                          ".jsonl", ".ndjson", ".npy", ".txt"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t ending = strlen(endings[i]);
        if (length > ending && strncasecmp(base + length - ending, endings[i], ending) == 0)
            length -= ending;
    }
    Buffer name = {0};
    if (run->feed_name) buffer_printf(&name, "%s/", run->feed_name);
    buffer_append(&name, base, length);
    for (size_t i = 0; i < run->input_count && !name.failed; i++)
        if (strcmp(run->inputs[i].name, name.data) == 0)
            buffer_printf(&name, " (%zu)", run->input_count + 1);
    const char *kept = name.failed ? NULL : arena_copy(&run->arena, name.data, name.length);
    buffer_free(&name);
    return kept;
}

static bool has_columns(const Reader *reader) {
    const ShoalColumns *columns = reader_columns(reader);
    return columns->header || columns->number_count || columns->text_count;
}

const Reader *inputs_leader(const Run *run) {
    for (size_t i = 0; i < run->input_count; i++)
        if (has_columns(run->inputs[i].reader)) return run->inputs[i].reader;
    return run->input_count ? run->inputs->reader : NULL;
}

const ShoalColumns *inputs_columns(const Run *run) {
    return reader_columns(inputs_leader(run));
}

static ReadNeeds needs_of(const Run *run, const Resumed *resumed) {
    const Call *call = run->call;
    bool chooses = call->read.columns || call->read.exclude;
    ReadNeeds needs = read_needs(run->method->name, &call->settings);
    needs.records |= call->run.labels || call->run.out || run->label_sink;
    needs.fixed = run->resumed && !chooses && needs.numbers ? resumed->columns : run->fixed_columns;
    return needs;
}

void inputs_say_notes(Run *run) {
    for (size_t i = 0; i < run->input_count && !run->call->run.quiet; i++) {
        Input *input = &run->inputs[i];
        const char *note = reader_note(input->reader);
        while (note && note[input->noted]) {
            const char *line = note + input->noted;
            size_t length = strcspn(line, "\n");
            if (length) console_say("%.*s", (int)length, line);
            input->noted += MAX(length, 1);
        }
    }
}

bool inputs_open(Run *run, const Resumed *resumed, Error *error) {
    Call *call = run->call;
    /* As many sites as files is the default spelt out. */
    if (call->word_count > 1 && call->settings.sites == call->word_count) {
        if (!call_set(call, "sites", "1", error)) return false;
        call->settings.sites = 0;
    }
    size_t count = call->settings.sites ? 1 : call->word_count;
    if (run->resumed && resumed->progress->n_positions != count)
        return FAIL(error, SHOAL_BAD_CALL, "%s was made from %zu inputs, not %zu",
                    call->run.checkpoint, resumed->progress->n_positions, count);
    run->inputs = ARENA_NEW(&run->arena, Input, count);
    if (!run->inputs) return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++, run->input_count++) {
        Input *input = &run->inputs[i];
        const Reader *leader = inputs_leader(run);
        input->name = choose_name(run, call->words[i]);
        if (!input->name) return FAIL_MEMORY(error);
        input->live = call->read.follow;
        input->setup = (ReaderSetup){
            .paths = call->words + i,
            .path_count = count == 1 ? call->word_count : 1,
            .options = &call->read,
            .needs = needs_of(run, resumed),
            .like = leader && has_columns(leader) ? leader : NULL,
            .reader_count = count,
            .position = run->resumed && !run->starts_anew
                            ? wire_text(resumed->progress->positions[i])
                            : (ShoalText){0},
            .pool = run->pool,
            .interrupted = &interrupted,
        };
        if (!reader_open(&input->setup, &input->reader, error)) return false;
    }
    inputs_say_notes(run);
    return true;
}
