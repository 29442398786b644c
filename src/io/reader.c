/* Opening and closing a reader, and going from one file to the next. */
#include "io/state.h"

#include "base/clock.h"
#include "base/text.h"
#include "io/record.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A block and what is made of it stay in the second-level cache. The budget counts only the text,
 * of which the rows may take several times as much. */
enum { BLOCK_USUAL = 128 << 10, BLOCK_LEAST = 8 << 10, TEXT_BUDGET = 3 << 20, NOTE_LIMIT = 2000 };

static void share_budget(Reader *reader) {
    size_t readers = MAX(reader->setup.reader_count, 1), share = TEXT_BUDGET / readers;
    size_t threads = pool_threads(reader->setup.pool), asked = reader->setup.options->read_size;
    size_t slots = threads == 1 ? 1 : MAX(MIN(2 * threads / readers + 1, SLOT_LIMIT), 2);
    reader->slot_count = slots;
    reader->block_size = asked ? asked : MAX(MIN(share / slots, BLOCK_USUAL), BLOCK_LEAST);
}

static uint64_t total_size(const ReaderSetup *setup) {
    uint64_t total = 0;
    for (size_t i = 0; i < setup->path_count; i++) {
        struct stat status;
        int failed =
            strcmp(setup->paths[i], "-") == 0 ? fstat(0, &status) : stat(setup->paths[i], &status);
        if (failed || !S_ISREG(status.st_mode) || setup->options->follow) return 0;
        total += (uint64_t)status.st_size;
    }
    return total;
}

void reader_add_note(Reader *reader, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (reader->note.length < NOTE_LIMIT)
        buffer_printf(&reader->note, "%s%s: %s", reader->note.length ? "\n" : "",
                      reader->input.name, text);
}

static void note_layout(Reader *reader) {
    const Layout *layout = reader->input.layout;
    if (layout->title_lines)
        reader_add_note(reader, "passed over %" PRIu64 " line%s above the table; see --skip-lines",
                        layout->title_lines, layout->title_lines == 1 ? "" : "s");
}

static bool lead(Reader *reader, Error *error) {
    reader->leader = reader->own_leader = reader->input.layout;
    reader->compression = source_facts(reader->input.source)->compression;
    return columns_choose(reader->leader, &reader->setup, &reader->arena, &reader->columns,
                          &reader->note, error);
}

static bool make_plan(Reader *reader, Error *error) {
    Input *input = &reader->input;
    input->plan = (Plan){.layout = input->layout,
                         .missing = &reader->missing,
                         .options = reader->setup.options,
                         .simd = reader->simd};
    if (input->layout->format == FORMAT_NONE) return true;
    note_layout(reader);
    return (reader->leader || lead(reader, error)) &&
           plan_make(&input->plan, input->layout, reader->leader, &reader->columns,
                     &reader->setup.needs, error);
}

/* A key of JSON Lines that is asked for may first come far into the file. */
static bool seek_key_further(Reader *reader, const Error *error) {
    Input *input = &reader->input;
    if (error->status != SHOAL_BAD_CALL || input->layout != reader->own_leader ||
        input->layout->format != FORMAT_JSONL || !input_look_further(input))
        return false;
    reader->leader = reader->own_leader = NULL;
    buffer_clear(&reader->note);
    return true;
}

static bool prepare_input(Reader *reader, double deadline, Error *error) {
    const ReaderSetup *setup = &reader->setup;
    Input *input = &reader->input;
    while (!input->layout) {
        Head head = {
            .options = setup->options, .missing = &reader->missing, .leader = reader->leader};
        bool needs_types = !reader->leader && setup->needs.numbers && !setup->needs.fixed;
        if (!input_detect(input, head, needs_types, deadline, error)) return false;
        if (!input->layout) return true;
        if (!make_plan(reader, error) && !seek_key_further(reader, error)) return false;
    }
    if (!position_resume(reader, deadline, &reader->started, error)) return false;
    if (reader->started && source_facts(input->source)->plain) buffer_free(&input->head);
    return true;
}

const char *reader_path_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

bool reader_start_file(Reader *reader, double deadline, Error *error) {
    const ReaderSetup *setup = &reader->setup;
    Input *input = &reader->input;
    if (!input->source) {
        const char *path = setup->paths[reader->file];
        bool follow = setup->options->follow && reader->file + 1 == setup->path_count;
        input->name = reader_path_name(path);
        if (!source_open(path, setup->options, follow, &input->source, error)) return false;
    }
    if (prepare_input(reader, deadline, error)) return !reader->note.failed || FAIL_MEMORY(error);
    error_prefix(error, "%s", input->name);
    return false;
}

static void close_input(Reader *reader) {
    for (; reader->taken < reader->issued; reader->taken++)
        pool_wait(reader->setup.pool, &reader->slots[reader->taken % reader->slot_count].task);
    if (reader->input.layout != reader->own_leader) layout_free(reader->input.layout);
    input_close(&reader->input);
    reader->started = reader->filling = reader->exhausted = false;
    buffer_clear(&reader->carry);
}

/* A followed file ends only to make way for another under the same name. */
void reader_end_file(Reader *reader) {
    const SourceFacts *facts = source_facts(reader->input.source);
    if (reader->input.has_totals) reader_add_note(reader, "left out the row of totals at the end");
    reader->bytes_before += facts->plain ? facts->size : facts->taken;
    if (facts->followed) reader->marks[reader->file].reached = false;
    else reader->file++;
    close_input(reader);
}

static bool find_columns(Reader *reader, Error *error) {
    const ReaderSetup *setup = &reader->setup;
    /* A plain file is opened now in any case, so that its faults show before the work starts. */
    bool patient = !reader->leader;
    while (reader->file < setup->path_count) {
        if (!reader_start_file(reader, patient ? clock_seconds() + 0.1 : 0, error)) return false;
        if (reader->leader) break;
        if (reader->started) reader_end_file(reader);
        if (setup->interrupted && atomic_load(setup->interrupted)) reader->file = setup->path_count;
    }
    return true;
}

static bool set_up(Reader *reader, Error *error) {
    const ReaderSetup *setup = &reader->setup;
    Dialect dialect;
    if (!dialect_from_options(setup->options, &dialect, error)) return false;
    share_budget(reader);
    reader->simd = simd_level();
    reader->total_bytes = total_size(setup);

    reader->marks = ARENA_NEW(&reader->arena, Mark, setup->path_count);
    missing_init(&reader->missing, setup->options->missing, &reader->arena);
    if (reader->arena.failed) return FAIL_MEMORY(error);
    if (setup->needs.fixed) reader->columns = *setup->needs.fixed;
    if (setup->like && setup->like->leader) {
        reader->leader = setup->like->leader;
        reader->columns = setup->like->columns;
    }
    return position_load(reader, error) && find_columns(reader, error);
}

bool reader_open(const ReaderSetup *setup, Reader **opened, Error *error) {
    Reader *reader = *opened = NEW(Reader, 1);
    if (!reader) return FAIL_MEMORY(error);
    reader->setup = *setup;
    if (set_up(reader, error)) return true;
    reader_close(reader);
    *opened = NULL;
    return false;
}

void reader_close(Reader *reader) {
    if (!reader) return;
    close_input(reader);
    for (size_t i = 0; i < reader->slot_count; i++) block_free(&reader->slots[i].block);
    for (size_t i = 0; reader->marks && i < reader->setup.path_count; i++)
        buffer_free(&reader->marks[i].first_bytes);
    block_free(&reader->scattered);
    layout_free(reader->own_leader);
    buffer_free(&reader->note);
    buffer_free(&reader->carry);
    arena_free(&reader->arena);
    free(reader);
}

const ShoalColumns *reader_columns(const Reader *reader) {
    return &reader->columns;
}

const char *reader_note(const Reader *reader) {
    return reader->note.length ? reader->note.data : NULL;
}

RecordStyle reader_style(const Reader *reader) {
    const Layout *layout = reader->leader;
    if (!layout || layout->format == FORMAT_JSONL) return (RecordStyle){layout != NULL, ',', '.'};
    return (RecordStyle){false, layout->dialect.separator, layout->dialect.decimal_mark};
}

void reader_describe(const Reader *reader, Value *description) {
    static const char *const formats[] = {"empty", "csv", "jsonl", "npy"};
    static const char *const types[] = {"empty", "number", "text"};
    const Layout *layout = reader->leader ? reader->leader : &(Layout){0};
    value_string(description, "format", formats[layout->format]);
    if (reader->compression) value_string(description, "compression", reader->compression);
    if (layout->format == FORMAT_CSV) {
        value_text(description, "separator", (ShoalText){&layout->dialect.separator, 1});
        value_text(description, "decimal", (ShoalText){&layout->dialect.decimal_mark, 1});
        value_flag(description, "header", layout->named);
        value_number(description, "lines_above", (double)(layout->lines_above - layout->named));
    }
    Value *columns = value_list(description, "columns");
    for (size_t i = 0; i < layout->field_count; i++) {
        Value *column = value_object(columns, NULL);
        value_string(column, "name", layout->fields[i].name);
        value_string(column, "type", types[field_type(&layout->fields[i])]);
    }
}
