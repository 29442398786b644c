#include "cli/dashboard_display.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"
#include "base/wire.h"
#include "cli/console.h"
#include "cli/file.h"
#include "serve/abridge.h"
#include "serve/metrics.h"
#include "serve/page.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum { LINGER_MS = 100 };
static const double STATUS_SECONDS = 0.25, RATE_MEMORY_SECONDS = 2;

/* Folders are left out, since a report travels. */
static void write_title(const Call *call, Buffer *title) {
    const char *first = call->word_count ? call->words[0] : "", *slash = strrchr(first, '/');
    if (call->command->scope == FOR_DEMO) first = "A drifting stream from three sites";
    else if (call->command->scope == FOR_COORDINATOR) first = "Coordinator";
    else if (strcmp(first, "-") == 0) first = "Standard input";
    else if (slash) first = slash + 1;
    buffer_text(title, first);
    if (call->word_count > 1) buffer_printf(title, " and %zu more", call->word_count - 1);
}

static bool post_status(Display *display, const char *state) {
    const Settings *settings = &display->call->settings;
    double kept[MOST_FRAMES];
    Arena arena = {0};
    Value *status = value_root(&arena);
    value_string(status, "type", "status");
    value_string(status, "state", state);
    value_string(status, "command", display->call->command->name);
    value_text(status, "title", buffer_view(&display->title));
    value_string(status, "by", settings->by);
    value_number(status, "seconds", clock_seconds() - display->started);
    value_number(status, "rows", display->rows);
    value_number(status, "rate", display->rate);
    value_number(status, "progress", display->progress);
    value_numbers(status, "kept", kept, board_kept(display->board, kept));
    bool done = !arena.failed;
    buffer_clear(&display->text);
    if (done) value_write_json(status, &display->text);
    done = done && board_post(display->board, TOPIC_STATUS, &display->text);
    buffer_clear(&display->text);
    metrics_of_status(status, &display->text);
    done = done && board_post(display->board, TOPIC_PACE, &display->text);
    arena_free(&arena);
    if (display->server) server_wake(display->server);
    return done;
}

static bool start_server(Display *display, Error *error) {
    const DashboardOptions *given = &display->call->dashboard;
    const char *token = given->token ? given->token : getenv("SHOAL_TOKEN");
    if (!given->token && token && !*token) token = NULL;
    ServerOptions options = {given->serve, token, given->hosts, given->certificate, given->key};
    if (!server_start(&options, display->board, &display->server, error)) return false;
    console_say("the dashboard is at %s%s", server_url(display->server),
                token ? "?token=TOKEN" : "");
    return true;
}

static void release(Display *display) {
    server_stop(display->server);
    board_free(display->board);
    buffer_free(&display->title);
    buffer_free(&display->text);
}

bool display_open(Display *display, const Call *call, Error *error) {
    *display = (Display){call, board_new(), .started = clock_seconds(), .progress = NAN};
    write_title(call, &display->title);
    bool done = (display->board && !display->title.failed && post_status(display, "running")) ||
                FAIL_MEMORY(error);
    done = done && (!call->dashboard.serve || start_server(display, error));
    if (!done) release(display);
    return done;
}

static bool post_frame(Display *display, ShoalText result, const Buffer *points) {
    double seconds = clock_seconds() - display->started;
    Buffer frame = {0};
    buffer_printf(&frame, "{\"type\": \"frame\", \"serial\": %" PRIu64 ", \"seconds\": ",
                  board_next_serial(display->board));
    buffer_number(&frame, seconds);
    buffer_text(&frame, ", \"result\": ");
    buffer_append(&frame, result.bytes, result.length);
    if (points && points->length) {
        buffer_text(&frame, ", \"points\": ");
        buffer_append(&frame, points->data, points->length);
    }
    buffer_char(&frame, '}');
    bool done = board_add_frame(display->board, seconds, &frame);
    buffer_free(&frame);
    return done;
}

/* `display->text` holds the abridged result, which is often all of it. */
static bool post_documents(Display *display, const Value *result, const Value *brief) {
    Buffer *text = &display->text;
    if (value_find(brief, "cut")) {
        buffer_clear(text);
        value_write_json(result, text);
    }
    buffer_char(text, '\n');
    if (!board_post(display->board, TOPIC_RESULT, text)) return false;
    buffer_clear(text);
    metrics_of_result(brief, text);
    server_wake(display->server);
    return board_post(display->board, TOPIC_FIGURES, text);
}

bool display_show(Display *display, const Value *result, const Buffer *points, Error *error) {
    Arena arena = {0};
    const Value *brief = result_abridge(result, &arena);
    buffer_clear(&display->text);
    if (brief) value_write_json(brief, &display->text);
    ShoalText json = buffer_view(&display->text);
    uint64_t hash = hash_bytes(json.bytes, json.length, 0);
    bool done = brief && !display->text.failed && !(points && points->failed) &&
                (hash == display->result_hash || post_frame(display, json, points)) &&
                (!display->server || post_documents(display, result, brief));
    display->result_hash = hash;
    arena_free(&arena);
    return done || FAIL_MEMORY(error);
}

bool display_tick(Display *display, Error *error) {
    double now = clock_seconds() - display->started, passed = now - display->status_time;
    if (!display->server || passed < STATUS_SECONDS) return true;
    double fresh = fmax(display->rows - fmax(display->status_rows, display->first_rows), 0);
    double pull = fmin(passed / fmin(now, RATE_MEMORY_SECONDS), 1);
    display->rate += pull * (fresh / passed - display->rate);
    display->status_time = now;
    display->status_rows = display->rows;
    return post_status(display, "running") || FAIL_MEMORY(error);
}

bool display_is_watched(const Display *display) {
    return display->server && server_audience(display->server) > 0;
}

bool display_asked_to_stop(const Display *display) {
    return display->server && server_asked_to_stop(display->server);
}

static bool write_report(Display *display, Error *error) {
    Buffer *page = &display->text;
    buffer_clear(page);
    page_write_report(display->board, page);
    if (page->failed) return FAIL_MEMORY(error);
    return file_replace(display->call->dashboard.report, buffer_view(page), error);
}

static void linger(const Display *display) {
    if (!display->server || !isatty(STDERR_FILENO) || atomic_load(&interrupted)) return;
    console_say("the dashboard stays at %s until Ctrl-C", server_url(display->server));
    while (!atomic_load(&interrupted)) poll(NULL, 0, LINGER_MS);
}

bool display_close(Display *display, Ending ending, Error *error) {
    static const char *const states[] = {"finished", "stopped", "failed"};
    bool failed = ending == ENDING_FAILED;
    display->rate = (display->rows - display->first_rows) / (clock_seconds() - display->started);
    bool done = (post_status(display, states[ending]) || FAIL_MEMORY(error)) &&
                (failed || !display->call->dashboard.report || write_report(display, error));
    if (done && !failed) linger(display);
    release(display);
    return done;
}
