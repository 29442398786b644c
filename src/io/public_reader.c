/* The public API's reader: one file, or a range of it, read as a job's options call for. */
#include "shoal/read.h"

#include "base/text.h"
#include "io/label_rows.h"
#include "io/range.h"
#include "job/status.h"

#include <stdlib.h>

struct ShoalReader {
    Arena arena;
    Settings settings;
    ReadOptions options;
    ShoalColumns fixed;
    const char *path, *like_path;
    uint64_t start;
    Pool *pool;
    Reader *like, *reader;
    ShoalRows rows; /* the last block */
};

ShoalOptionUse shoal_option_use(const char *name, bool *is_flag) {
    const Option *of_job = option_find(settings_options, text_of(name));
    const Option *option = of_job ? of_job : option_find(read_options, text_of(name));
    if (is_flag) *is_flag = option && option->kind == OPTION_FLAG;
    return of_job ? SHOAL_OPTION_JOB : option ? SHOAL_OPTION_INPUT : SHOAL_OPTION_UNKNOWN;
}

static const char *keep(ShoalReader *reader, const char *text) {
    return text ? arena_copy(&reader->arena, text, strlen(text)) : NULL;
}

static bool take_option(ShoalReader *reader, const char *given, Error *error) {
    const char *text = keep(reader, given);
    if (!text) return FAIL_MEMORY(error);
    ShoalText name = {text, strcspn(text, "=")};
    const char *value = text[name.length] ? text + name.length + 1 : NULL;
    const Option *option = option_find(settings_options, name);
    if (option) return option_set(option, &reader->settings, value, error);
    option = option_find(read_options, name);
    return option
               ? option_set(option, &reader->options, value, error)
               : FAIL(error, SHOAL_BAD_CALL, "there is no option '%.*s'", (int)name.length, text);
}

static const char *const *keep_names(ShoalReader *reader, const char *const *names, size_t count) {
    const char **kept = ARENA_NEW(&reader->arena, const char *, count);
    for (size_t i = 0; kept && i < count; i++) kept[i] = keep(reader, names[i]);
    return kept;
}

static ReadNeeds needs_of(ShoalReader *reader, const ShoalInput *input) {
    const ShoalColumns *columns = input->columns;
    if (columns)
        reader->fixed = (ShoalColumns){keep_names(reader, columns->numbers, columns->number_count),
                                       columns->number_count,
                                       keep_names(reader, columns->texts, columns->text_count),
                                       columns->text_count, keep(reader, columns->header)};
    ReadNeeds needs = read_needs(reader->settings.method, &reader->settings);
    needs.records |= input->records;
    if (columns && needs.numbers) needs.fixed = &reader->fixed;
    return needs;
}

static bool set_up(ShoalReader *reader, const ShoalInput *input, Error *error) {
    options_preset(settings_options, &reader->settings);
    options_preset(read_options, &reader->options);
    for (const char *const *option = input->options; option && *option; option++)
        if (!take_option(reader, *option, error)) return false;
    reader->path = keep(reader, input->path);
    reader->like_path = keep(reader, input->like);
    reader->start = input->start;
    reader->pool = pool_new(reader->settings.threads);
    ReaderSetup setup = {.paths = &reader->like_path,
                         .path_count = 1,
                         .options = &reader->options,
                         .needs = needs_of(reader, input),
                         .pool = reader->pool};
    ShoalText position = input->position;
    if (position.length)
        position.bytes = arena_copy(&reader->arena, position.bytes, position.length);
    if (!reader->pool || reader->arena.failed) return FAIL_MEMORY(error);

    if (input->like && strcmp(input->like, input->path) != 0 &&
        !reader_open(&setup, &reader->like, error))
        return false;
    setup.paths = &reader->path;
    setup.like = reader->like;
    setup.position = position;
    return reader_open(&setup, &reader->reader, error) &&
           range_limit(reader->reader, input->start, input->end, error);
}

static bool open_reader(const ShoalInput *input, ShoalReader **opened, Error *error) {
    ShoalReader *reader = NEW(ShoalReader, 1);
    if (!reader) return FAIL_MEMORY(error);
    bool done = set_up(reader, input, error);
    if (done) *opened = reader;
    else shoal_reader_free(reader);
    return done;
}

ShoalStatus shoal_reader_open(const ShoalInput *input, ShoalReader **reader, ShoalError *error) {
    Error cause;
    if (reader) *reader = NULL;
    bool done = GIVEN(input && input->path && reader) && open_reader(input, reader, &cause);
    return status_of(done, &cause, error);
}

void shoal_reader_free(ShoalReader *reader) {
    if (!reader) return;
    reader_close(reader->reader);
    reader_close(reader->like);
    pool_free(reader->pool);
    arena_free(&reader->arena);
    free(reader);
}

const ShoalColumns *shoal_reader_columns(const ShoalReader *reader) {
    return reader ? reader_columns(reader->reader) : NULL;
}

static bool read_block(ShoalReader *reader, int wait_ms, bool *ended, Error *error) {
    ReadState state;
    bool done = reader_next(reader->reader, wait_ms, &reader->rows, &state, error);
    if (!done) range_correct_line(reader->reader, reader->start, error);
    *ended = done && state == READ_ENDED;
    return done;
}

ShoalStatus shoal_reader_next(ShoalReader *reader, int wait_ms, ShoalRows *rows, bool *ended,
                              ShoalError *error) {
    Error cause;
    bool done = GIVEN(reader && rows && ended) && read_block(reader, wait_ms, ended, &cause);
    if (rows) *rows = done ? reader->rows : (ShoalRows){0};
    return status_of(done, &cause, error);
}

static ShoalBytes bytes_of(Buffer *buffer, bool wanted) {
    if (!wanted) buffer_free(buffer);
    return (ShoalBytes){(uint8_t *)buffer->data, buffer->length};
}

ShoalStatus shoal_reader_position(const ShoalReader *reader, ShoalBytes *position,
                                  ShoalError *error) {
    Error cause;
    Buffer out = {0};
    bool done =
        GIVEN(reader && position) && reader_position(reader->reader, SIZE_MAX, &out, &cause);
    if (position) *position = bytes_of(&out, done);
    return status_of(done, &cause, error);
}

uint64_t shoal_reader_bad_rows(const ShoalReader *reader) {
    return reader ? reader_progress(reader->reader, SIZE_MAX).bad_rows : 0;
}

const char *shoal_reader_note(const ShoalReader *reader) {
    return reader ? reader_note(reader->reader) : NULL;
}

ShoalStatus shoal_reader_edge(const ShoalReader *reader, uint64_t offset, uint64_t *edge,
                              ShoalError *error) {
    Error cause;
    bool done = GIVEN(reader && edge) && range_find_edge(reader->reader, offset, edge, &cause);
    return status_of(done, &cause, error);
}

ShoalStatus shoal_reader_label_header(const ShoalReader *reader, bool by_node, ShoalBytes *header,
                                      ShoalError *error) {
    Error cause;
    Buffer out = {0};
    bool done = GIVEN(reader && header);
    if (done) {
        LabelStyle style = {.record = reader_style(reader->reader), .cluster_only = by_node};
        label_write_header(&style, reader_columns(reader->reader)->header, &out);
        done = !out.failed || FAIL_MEMORY(&cause);
    }
    if (header) *header = bytes_of(&out, done);
    return status_of(done, &cause, error);
}

static bool write_rows(const ShoalReader *reader, const ShoalLabel *labels, size_t nodes,
                       Buffer *parts, Error *error) {
    const ShoalRows *rows = &reader->rows;
    Context context = {.columns = *reader_columns(reader->reader)};
    LabelStyle style = {reader_style(reader->reader), &context, nodes > 0};
    if (rows->count && !rows->records)
        return FAIL(error, SHOAL_BAD_CALL, "labelled rows need a reader that gives `records`");
    for (size_t row = 0; row < rows->count; row++) {
        const ShoalLabel *label = &labels[row];
        size_t part = nodes ? (size_t)label->node : 0;
        if (part >= MAX(nodes, 1) || label->column >= (int64_t)context.columns.number_count)
            return FAIL(error, SHOAL_BAD_CALL, "label %zu has no such node or column", row);
        label_write_row(&style, rows->records[row], label, &parts[part]);
        if (parts[part].failed) return FAIL_MEMORY(error);
    }
    return true;
}

ShoalStatus shoal_reader_label_rows(const ShoalReader *reader, const ShoalLabel *labels,
                                    size_t nodes, ShoalBytes *parts, ShoalError *error) {
    Error cause;
    Buffer *buffers = NEW(Buffer, MAX(nodes, 1));
    bool done = GIVEN(reader && labels && parts) && (buffers || FAIL_MEMORY(&cause)) &&
                write_rows(reader, labels, nodes, buffers, &cause);
    for (size_t i = 0; parts && i < MAX(nodes, 1); i++)
        parts[i] = buffers ? bytes_of(&buffers[i], done) : (ShoalBytes){0};
    free(buffers);
    return status_of(done, &cause, error);
}
