/* Where a reader stands, and getting back there in a later run. */
#include "io/state.h"

#include "base/text.h"
#include "base/wire.h"
#include "io/position.pb-c.h"
#include "io/scan.h"

/* A file is known by its header and this much of its rows. */
enum { FIRST_ROW_BYTES = 1024, SKIP_SIZE = 32 << 10 };

uint64_t lines_within(const Layout *layout, const Block *block, size_t length) {
    return layout->format == FORMAT_NPY ? length / layout->array.row_size
                                        : count_lines(block->bytes, length);
}

void mark_advance(Mark *mark, const Block *block, size_t length, uint64_t lines) {
    if (length == 0) return;
    if (block->supplied_end && length == block->length) {
        length--;
        lines--;
    }
    mark->offset = block->offset + length;
    mark->lines += lines;
    mark->last_length = block->reordered ? 0 : MIN(length, LAST_BYTES);
    memcpy(mark->last_bytes, block->bytes + length - mark->last_length, mark->last_length);
}

/* The bytes of the current block up to the end of its first `used` rows. */
static size_t used_length(const Reader *reader, size_t used) {
    const Block *block = reader->current;
    used = block ? MIN(used, block->rows.count) : 0;
    return used ? block->extents[used - 1].end : 0;
}

ReadProgress reader_progress(const Reader *reader, size_t used) {
    ReadProgress progress = {reader->bytes_before, reader->total_bytes, reader->bad_rows};
    const Block *block = reader->current;
    size_t length = used_length(reader, used);
    for (size_t i = 0; block && i < block->bad_count && block->bad[i] < length; i++)
        progress.bad_rows++;
    if (reader->started) {
        const SourceFacts *facts = source_facts(reader->input.source);
        bool recoded = facts->compression || reader->setup.options->encoding;
        progress.bytes += recoded ? facts->taken : reader->marks[reader->file].offset + length;
    }
    if (progress.total_bytes) progress.bytes = MIN(progress.bytes, progress.total_bytes);
    return progress;
}

bool reader_position(const Reader *reader, size_t used, Buffer *position, Error *error) {
    Shoal__Io__Position message = SHOAL__IO__POSITION__INIT;
    message.bad_rows = reader_progress(reader, used).bad_rows;
    while (message.n_files < reader->setup.path_count && reader->marks[message.n_files].reached)
        message.n_files++;
    Arena arena = {0};
    Mark *marks = ARENA_NEW(&arena, Mark, message.n_files);
    Shoal__Io__FileMark *files = ARENA_NEW(&arena, Shoal__Io__FileMark, message.n_files);
    message.files = ARENA_NEW(&arena, Shoal__Io__FileMark *, message.n_files);
    for (size_t i = 0; i < message.n_files && !arena.failed; i++) {
        Mark *mark = &marks[i];
        *mark = reader->marks[i];
        size_t length = i == reader->file ? used_length(reader, used) : 0;
        if (length)
            mark_advance(mark, reader->current, length,
                         lines_within(reader->input.layout, reader->current, length));
        message.files[i] = &files[i];
        shoal__io__file_mark__init(&files[i]);
        files[i].offset = mark->offset;
        files[i].lines = mark->lines;
        files[i].first_bytes = wire_bytes(
            (ShoalText){mark->first_bytes.data, MIN(mark->first_bytes.length, mark->offset)});
        files[i].last_bytes = wire_bytes((ShoalText){mark->last_bytes, mark->last_length});
    }
    bool packed = arena.failed ? FAIL_MEMORY(error) : wire_pack(&message, position, error);
    arena_free(&arena);
    return packed;
}

bool position_load(Reader *reader, Error *error) {
    if (reader->setup.position.length == 0) return true;
    const Shoal__Io__Position *message = wire_unpack(&shoal__io__position__descriptor,
                                                     reader->setup.position, &reader->arena, error);
    if (!message) return false;
    if (message->n_files > reader->setup.path_count)
        return FAIL(error, SHOAL_BAD_STATE,
                    "the checkpoint was made from more files than are given");
    reader->bad_rows = message->bad_rows;
    for (size_t i = 0; i < message->n_files; i++) {
        const Shoal__Io__FileMark *file = message->files[i];
        ShoalText first = wire_text(file->first_bytes), last = wire_text(file->last_bytes);
        if (last.length > MIN(LAST_BYTES, file->offset) || first.length > file->offset ||
            file->offset > INT64_MAX)
            return FAIL_DAMAGED(error, "the position in the checkpoint");
        Mark *mark = &reader->marks[i];
        *mark = (Mark){file->offset, file->lines, .last_length = last.length, .reached = true};
        memcpy(mark->last_bytes, last.bytes, last.length);
        buffer_append(&mark->first_bytes, first.bytes, first.length);
        if (mark->first_bytes.failed) return FAIL_MEMORY(error);
    }
    return true;
}

void mark_remember_start(Mark *mark, const Layout *layout, ShoalText bytes, uint64_t offset) {
    uint64_t have = mark->first_bytes.length;
    uint64_t end = MIN(offset + bytes.length, layout->data_start + FIRST_ROW_BYTES);
    if (offset <= have && have < end)
        buffer_append(&mark->first_bytes, bytes.bytes + (have - offset), (size_t)(end - have));
}

static bool fail_changed(Error *error, const char *how) {
    return FAIL(error, SHOAL_BAD_STATE,
                "%s since the checkpoint was saved; remove the checkpoint to start afresh", how);
}

/* The header of an array tells its length, so only its rows must be the same. */
static bool starts_alike(const Input *input, const Mark *mark) {
    size_t from = input->layout->format == FORMAT_NPY ? input->layout->data_start : 0;
    size_t to = MIN(input->head.length, mark->first_bytes.length);
    return from >= to ||
           memcmp(input->head.data + from, mark->first_bytes.data + from, to - from) == 0;
}

/* Reads until the file's start has been told from the mark's. `decided` is false if that must wait.
 */
static bool compare_start(Input *input, Mark *mark, double deadline, bool *decided, Error *error) {
    size_t length = mark->first_bytes.length;
    for (*decided = true;
         starts_alike(input, mark) && input->head.length < length && !input->drained;) {
        if (!input_read_head(input, length, deadline, decided, error)) return false;
        if (!*decided) break;
    }
    bool regular = source_facts(input->source)->regular;
    if (!*decided && !regular) return true;
    *decided = true;
    if (starts_alike(input, mark) && input->head.length >= length) return true;
    mark->reached = false;
    return !regular || fail_changed(error, "its start has changed");
}

/* Reads up to the mark, and checks the bytes just before it. */
static bool skip_to_mark(Input *input, const Mark *mark, double deadline, Error *error) {
    uint64_t check = mark->offset - mark->last_length;
    if (input->offset < check && check >= input->head.length && source_seek(input->source, check)) {
        input->offset = check;
        input->drained = false;
    }
    while (input->offset < mark->offset) {
        char bytes[SKIP_SIZE];
        uint64_t from = input->offset;
        Reading reading = {bytes,
                           (size_t)MIN(SKIP_SIZE, (from < check ? check : mark->offset) - from),
                           .deadline = deadline};
        if (!input_read(input, &reading, error)) return false;
        if (reading.state == READ_WAITING && !source_facts(input->source)->regular) return true;
        if (reading.state != READ_ROWS) return fail_changed(error, "it has become shorter");
        if (from >= check && memcmp(bytes, mark->last_bytes + (from - check), reading.length) != 0)
            return fail_changed(error, "its rows have changed");
    }
    return true;
}

/* A last line without a line end was taken as a row, so it must not have grown since. */
static bool check_line_end(Input *input, const Mark *mark, Error *error) {
    char next = (char)(mark->last_length ? mark->last_bytes[mark->last_length - 1] : '\n');
    if (next == '\n' || next == '\r' || input->layout->format == FORMAT_NPY) return true;
    Reading reading = {&next, 1, .deadline = 0};
    if (!input_read(input, &reading, error)) return false;
    if (reading.length == 0) return true;
    if (next != '\n' && next != '\r')
        return fail_changed(error, "the last line that was read has grown");
    if (source_facts(input->source)->plain) input->offset--;
    else buffer_char(&input->tail, next);
    return true;
}

bool position_resume(Reader *reader, double deadline, bool *arrived, Error *error) {
    Input *input = &reader->input;
    const Layout *layout = input->layout;
    Mark *mark = &reader->marks[reader->file];
    *arrived = true;
    if (mark->reached && input->offset == layout->data_start &&
        !compare_start(input, mark, deadline, arrived, error))
        return false;
    if (!*arrived) return true;
    if (!mark->reached || mark->offset <= layout->data_start) {
        buffer_clear(&mark->first_bytes);
        *mark = (Mark){layout->data_start, layout->lines_above, mark->first_bytes, .reached = true};
    }
    if (input->head.length) mark_remember_start(mark, layout, buffer_view(&input->head), 0);
    if (mark->first_bytes.failed) return FAIL_MEMORY(error);
    if (layout->format == FORMAT_NPY &&
        (mark->offset - layout->data_start) % layout->array.row_size)
        return fail_changed(error, "its rows have changed");
    if (!skip_to_mark(input, mark, deadline, error)) return false;
    *arrived = input->offset == mark->offset;
    if (!*arrived) return true;
    input->exact = input->offset;
    return check_line_end(input, mark, error);
}
