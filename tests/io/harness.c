#include "tests/io/harness.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void take_option(Rig *rig, char *name, size_t *threads) {
    char *value = strchr(name, '=');
    if (value) *value++ = '\0';
    for (char *space = value; space && (space = strchr(space, '~'));) *space = ' ';
    ReadNeeds *needs = &rig->setup.needs;
    if (strcmp(name, "by") == 0) needs->group = value;
    else if (strcmp(name, "time") == 0) needs->time = value;
    else if (strcmp(name, "weight") == 0) needs->weight = value;
    else if (strcmp(name, "texts") == 0) needs->texts = true;
    else if (strcmp(name, "records") == 0) needs->records = true;
    else if (strcmp(name, "no-numbers") == 0) needs->numbers = false;
    else if (strcmp(name, "threads") == 0 && value) *threads = strtoul(value, NULL, 10);
    else {
        const Option *option = option_find(read_options, text_of(name));
        cr_assert(option && option_set(option, &rig->options, value, &rig->error), "--%s", name);
    }
}

static void prepare(Rig *rig, const char *format, va_list arguments) {
    *rig = (Rig){.setup = {.paths = rig->paths, .options = &rig->options, .needs.numbers = true}};
    cr_assert(vasprintf(&rig->words, format, arguments) >= 0);
    options_preset(read_options, &rig->options);
    size_t threads = 1;
    char *rest = NULL;
    for (char *word = strtok_r(rig->words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        if (word[0] == '-') take_option(rig, word + 2, &threads);
        else rig->paths[rig->setup.path_count++] = word[0] == '/' ? word : scratch_path(word);
    rig->setup.pool = pool_new(threads);
    buffer_text(&rig->text, "");
}

void rig_prepare(Rig *rig, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    prepare(rig, format, arguments);
    va_end(arguments);
}

bool rig_open(Rig *rig) {
    if (reader_open(&rig->setup, &rig->reader, &rig->error)) return true;
    buffer_printf(&rig->text, "error: %s", rig->error.message);
    return false;
}

void rig_close(Rig *rig) {
    reader_close(rig->reader);
    pool_free(rig->setup.pool);
    buffer_free(&rig->text);
    free(rig->words);
}

static void write_number(double number, Buffer *out) {
    if (isnan(number)) buffer_char(out, '_');
    else buffer_number(out, number);
    buffer_char(out, '|');
}

static void write_text(ShoalText text, Buffer *out) {
    if (text.bytes) buffer_append(out, text.bytes, text.length);
    buffer_text(out, text.bytes ? "|" : "_|");
}

void rig_write(Rig *rig, const ShoalRows *rows, size_t count) {
    const ShoalColumns *columns = reader_columns(rig->reader);
    Buffer *out = &rig->text;
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < columns->number_count; i++)
            write_number(rows->numbers[row * columns->number_count + i], out);
        for (size_t i = 0; i < columns->text_count; i++)
            write_text(rows->texts[row * columns->text_count + i], out);
        if (rows->groups) write_text(rows->groups[row], out);
        if (rows->weights) write_number(rows->weights[row], out);
        if (rows->times) write_number(rows->times[row], out);
        ShoalText ending = rows->records ? rows->records[row] : text_of("\n");
        buffer_append(out, ending.bytes, ending.length);
    }
}

ReadState rig_drain(Rig *rig, int wait_ms) {
    ShoalRows rows;
    ReadState state;
    while (reader_next(rig->reader, wait_ms, &rows, &state, &rig->error)) {
        if (state != READ_ROWS) return state;
        rig_write(rig, &rows, rows.count);
    }
    buffer_printf(&rig->text, "error: %s", rig->error.message);
    return READ_ENDED;
}

char *read_whole(const char *format, ...) {
    Rig rig;
    va_list arguments;
    va_start(arguments, format);
    prepare(&rig, format, arguments);
    va_end(arguments);
    if (rig_open(&rig)) {
        const ShoalColumns *columns = reader_columns(rig.reader);
        for (size_t i = 0; i < columns->number_count; i++)
            buffer_printf(&rig.text, "%s|", columns->numbers[i]);
        for (size_t i = 0; i < columns->text_count; i++)
            buffer_printf(&rig.text, "'%s'|", columns->texts[i]);
        buffer_char(&rig.text, '\n');
        rig_drain(&rig, -1);
        uint64_t bad = reader_progress(rig.reader, 0).bad_rows;
        if (bad) buffer_printf(&rig.text, "%" PRIu64 " bad", bad);
        const char *note = reader_note(rig.reader);
        if (note)
            buffer_printf(&rig.text, "note: %s", note[0] == '/' ? strchr(note, ' ') + 1 : note);
    }
    char *text = strdup(rig.text.data);
    rig_close(&rig);
    return text;
}

void write_bytes(const char *name, ShoalText bytes) {
    FILE *file = fopen(scratch_path(name), "wb");
    cr_assert(file && fwrite(bytes.bytes, 1, bytes.length, file) == bytes.length &&
              fclose(file) == 0);
}

Piped pipe_of(ShoalText bytes) {
    int ends[2];
    cr_assert(pipe(ends) == 0 && bytes.length <= 65536);
    cr_assert(write(ends[1], bytes.bytes, bytes.length) == (ssize_t)bytes.length);
    close(ends[1]);
    Piped piped = {.file = ends[0]};
    snprintf(piped.path, sizeof piped.path, "/dev/fd/%d", ends[0]);
    return piped;
}

static void check_path(const char *path, const char *size, ShoalText input, const char *options,
                       const char *wanted) {
    char *got = read_whole("%s %s %s", path, size, options);
    const char *error = strstr(got, "error: ");
    bool right = strncmp(wanted, "error: ", 7) == 0 ? error && strstr(error, wanted + 7)
                                                    : strcmp(got, wanted) == 0;
    cr_expect(right, "%s %s %s on\n%.*s\ngave\n%s\nand not\n%s", path, size, options,
              (int)MIN(input.length, 300), input.bytes, got, wanted);
    free(got);
}

void check_bytes(ShoalText input, const char *options, const char *wanted) {
    static const char *const sizes[] = {"", "--read-size=1", "--read-size=13"};
    write_bytes("input", input);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        check_path("input", sizes[i], input, options, wanted);
        Piped piped = pipe_of(input);
        check_path(piped.path, sizes[i], input, options, wanted);
        close(piped.file);
    }
}

void check_cases(const Case *cases, size_t count) {
    for (size_t i = 0; i < count; i++)
        check_bytes(text_of(cases[i].input), cases[i].options, cases[i].wanted);
}
