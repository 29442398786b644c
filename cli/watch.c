#include "cli/watch.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/dashboard_display.h"
#include "cli/file.h"
#include "io/source.h"
#include "serve/parse.h"

#include <inttypes.h>

enum { READ_BYTES = 1 << 16, LONGEST_LINE_MB = 256 };
static const double WAIT_SECONDS = 0.05;

typedef struct Watch {
    Display display;
    const char *path, *name;
    Source *source;
    Buffer pending; /* the start of a line that has not ended */
    uint64_t lines, results;
} Watch;

static bool show_line(Watch *watch, ShoalText line, Error *error) {
    watch->lines++;
    if (!text_line(line).length) return true;
    Arena arena = {0};
    Value *result = value_root(&arena);
    bool done = result_parse(line, result, error);
    if (done) watch->display.rows = value_find_number(result, "rows");
    else error_prefix(error, "%s, line %" PRIu64, watch->name, watch->lines);
    if (!watch->results++) watch->display.first_rows = watch->display.rows;
    done = done && display_show(&watch->display, result, NULL, error);
    arena_free(&arena);
    return done;
}

/* Shows the lines that the last `fresh` bytes have completed, and at the end whatever is left. */
static bool show_lines(Watch *watch, size_t fresh, bool ended, Error *error) {
    Buffer *pending = &watch->pending;
    char *start = pending->data, *end = start + pending->length;
    for (char *from = end - fresh, *stop; (stop = memchr(from, '\n', (size_t)(end - from)));) {
        if (!show_line(watch, (ShoalText){start, (size_t)(stop - start)}, error)) return false;
        start = from = stop + 1;
    }
    pending->length = (size_t)(end - start);
    if (start != pending->data) memmove(pending->data, start, pending->length);
    if (pending->length >> 20 >= LONGEST_LINE_MB)
        return FAIL(error, SHOAL_BAD_DATA, "%s has a line of over %d MB", watch->name,
                    LONGEST_LINE_MB);
    return !ended || show_line(watch, (ShoalText){pending->data, pending->length}, error);
}

static bool open_source(Watch *watch, Error *error) {
    const ReadOptions *options = &watch->display.call->read;
    if (watch->source) source_close(watch->source);
    watch->source = NULL;
    watch->lines = watch->pending.length = 0;
    return source_open(watch->path, options, options->follow, &watch->source, error);
}

static bool stops(const Watch *watch) {
    return atomic_load(&interrupted) || display_asked_to_stop(&watch->display);
}

static bool read_results(Watch *watch, Error *error) {
    if (!open_source(watch, error)) return false;
    while (!stops(watch)) {
        Reading reading = {buffer_room(&watch->pending, READ_BYTES), READ_BYTES,
                           .deadline = clock_seconds() + WAIT_SECONDS};
        if (!reading.bytes) return FAIL_MEMORY(error);
        if (!source_read(watch->source, &reading, error)) return false;
        buffer_advance(&watch->pending, reading.length);
        bool over = reading.state == READ_ENDED, followed = source_facts(watch->source)->followed;
        if (!show_lines(watch, reading.length, over && !followed, error) ||
            !display_tick(&watch->display, error))
            return false;
        if (over && !followed)
            return watch->results || FAIL(error, SHOAL_BAD_DATA, "%s has no results", watch->name);
        /* A followed file ends when it is rotated or truncated. */
        if (over && !open_source(watch, error)) return false;
    }
    return true;
}

static bool check_call(const Call *call, const char *path, Error *error) {
    const char *report = call->dashboard.report;
    if (call->word_count > 1) return FAIL(error, SHOAL_BAD_CALL, "watch takes one file");
    if (!call->dashboard.serve && !report)
        return FAIL(error, SHOAL_BAD_CALL, "watch needs --serve PORT or --report OUT.html");
    if (report && file_same(report, path))
        return FAIL(error, SHOAL_BAD_CALL, "%s is both an input and an output", report);
    return !report || file_check_writable(report, error);
}

bool watch_command(Call *call, Error *error) {
    if (!call->word_count) call->words[call->word_count++] = "-";
    Watch watch = {.path = call->words[0], .name = reader_path_name(call->words[0])};
    console_catch_signals();
    if (!check_call(call, watch.path, error) || !display_open(&watch.display, call, error))
        return false;
    bool done = read_results(&watch, error);
    if (watch.source) source_close(watch.source);
    buffer_free(&watch.pending);
    Error later;
    if (done)
        return display_close(&watch.display, stops(&watch) ? ENDING_STOPPED : ENDING_FINISHED,
                             error);
    display_close(&watch.display, ENDING_FAILED, &later);
    return false;
}
