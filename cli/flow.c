/* Moving rows from the inputs to the engine.
 *
 * Inputs take turns an epoch at a time, and all reach the edge of a window before any passes it.
 * Whose turn it is follows from the engine's state alone, so a resumed run goes the same way. */
#include "base/clock.h"
#include "cli/console.h"
#include "cli/resume.h"
#include "engine/epoch.h"

#include <math.h>
#include <poll.h>

enum { WAIT_MS = 50, IDLE_MS = 10 };
static const double LIVE_AFTER_SECONDS = 0.5;

static bool has_rows(const Input *input) {
    return input->used < input->block.count;
}

static bool read_block(Run *run, Input *input, int wait_ms, Error *error) {
    ReadState state;
    if (!reader_next(input->reader, wait_ms, &input->block, &state, error)) {
        /* The rows before a bad one are kept, so the run can resume once that is mended. */
        Error ignored;
        if (error->status == SHOAL_BAD_DATA) run_checkpoint(run, &ignored);
        return false;
    }
    input->used = 0;
    if (state != READ_ROWS) input->block.count = 0;
    input->ended = state == READ_ENDED;
    return !input->ended ||
           engine_end_feed(run->engine, (size_t)(input - run->inputs), FEED_ENDED, error);
}

static bool stops(const Run *run) {
    return run->stopping || atomic_load(&interrupted);
}

/* An input is waited for, which keeps the order of turns, until it proves to be live. */
static bool fill(Run *run, Input *input, Error *error) {
    if (has_rows(input) || input->ended) return true;
    if (!read_block(run, input, 0, error)) return false;
    while (!has_rows(input) && !input->ended && !stops(run)) {
        run->live |= input->live;
        if (input->live && run->input_count > 1) break;
        double start = clock_seconds();
        if (!run_tick(run, error) || !read_block(run, input, WAIT_MS, error)) return false;
        double now = clock_seconds();
        input->waited += now - start;
        input->live |= input->waited > fmax(LIVE_AFTER_SECONDS, (now - run->started) / 2);
    }
    return true;
}

/* The places at which every input must stop for the others, or for a result. */
typedef struct Edges {
    double row, time;
    bool time_emits;
} Edges;

static double next_multiple(double place, double step) {
    Window steps = {.length = step};
    return isinf(place) ? place : (double)(window_turn(&steps, place) + 1) * step;
}

static Edges edges_of(const Run *run) {
    const Window *window = &run->engine->window;
    double every = run->call->settings.time ? run->call->run.every.seconds : 0;
    Edges edges = {INFINITY, INFINITY, false};
    if (window->length > 0 && (window->tumbles || run->input_count > 1))
        *(window->timed ? &edges.time : &edges.row) =
            next_multiple(run->engine->newest, window->length);
    edges.time_emits = window->tumbles;
    if (every > 0 && next_multiple(run->newest_time, every) <= edges.time) {
        edges.time = next_multiple(run->newest_time, every);
        edges.time_emits = true;
    }
    return edges;
}

static size_t rows_before(const Input *input, const Feed *feed, Edges edges, size_t most) {
    most = MIN(most, input->block.count - input->used);
    most = (size_t)fmin((double)most, fmax(edges.row - (double)feed->rows, 0));
    if (edges.time == INFINITY) return most;
    size_t count = 0;
    while (count < most && input->block.times[input->used + count] < edges.time) count++;
    return count;
}

/* The rows until the next multiple of a --every or --checkpoint-every. */
static uint64_t rows_until(const Run *run, uint64_t step) {
    return step ? step - run->engine->rows % step : UINT64_MAX;
}

static bool push(Run *run, size_t number, size_t count, Error *error) {
    const RunOptions *options = &run->call->run;
    Input *input = &run->inputs[number];
    uint64_t to_result = rows_until(run, options->every.rows);
    uint64_t to_checkpoint = rows_until(run, options->checkpoint_every.rows);
    if (run->stride) count = MIN(count, run->stride);
    if (run->pause_rows > run->engine->rows)
        count = MIN(count, run->pause_rows - run->engine->rows);
    count = MIN(count, MIN(to_result, to_checkpoint));
    ShoalRows rows = rows_slice(&input->block, &run->engine->context.columns, input->used, count);
    bool done = engine_push(run->engine, number, &rows, error);
    input->used += count;
    for (size_t row = 0; rows.times && row < count; row++)
        run->newest_time = MAX(run->newest_time, rows.times[row]);
    RUN_TELL(done, run, rows, number, &rows, error);
    return done && (count != to_result || run_emit(run, false, error)) &&
           (count != to_checkpoint || run_checkpoint(run, error));
}

/* Every input with rows stands at an edge. The one whose next row is earliest goes over it. */
static bool cross(Run *run, size_t number, Edges edges, Error *error) {
    const Input *input = &run->inputs[number];
    bool by_time = input->block.times && input->block.times[input->used] >= edges.time;
    bool emits = by_time ? edges.time_emits : run->engine->window.tumbles;
    if (emits && run->engine->rows > run->emitted_rows && !run_emit(run, false, error))
        return false;
    return push(run, number, 1, error);
}

static bool step(Run *run, bool *ended, Error *error) {
    /* Rows that are written as they come must come one file after another. */
    bool in_order = run->call->settings.rate > 0 && !run->live;
    uint64_t round = run->engine->context.settings.batch * run->engine->locals.feeds[0]->site_count;
    for (size_t i = 0; i < run->input_count; i++)
        if (!fill(run, &run->inputs[i], error)) return false;

    Edges edges = edges_of(run);
    size_t next = SIZE_MAX, blocked = SIZE_MAX;
    uint64_t fewest = UINT64_MAX;
    double earliest = INFINITY;
    *ended = true;
    for (size_t i = 0; i < run->input_count; i++) {
        const Input *input = &run->inputs[i];
        const Feed *feed = run->engine->locals.feeds[i];
        *ended &= input->ended;
        if (!has_rows(input)) continue;
        if (rows_before(input, feed, edges, 1)) {
            uint64_t rounds = in_order ? 0 : feed->rows / round;
            if (rounds < fewest) fewest = rounds, next = i;
        } else {
            double place = input->block.times ? input->block.times[input->used] : 0;
            if (place < earliest) earliest = place, blocked = i;
        }
    }
    if (next != SIZE_MAX) {
        const Feed *feed = run->engine->locals.feeds[next];
        size_t turn = run->input_count == 1 || in_order ? SIZE_MAX : engine_room(run->engine, feed);
        return push(run, next, rows_before(&run->inputs[next], feed, edges, turn), error);
    }
    if (blocked != SIZE_MAX) return cross(run, blocked, edges, error);
    if (!*ended && !stops(run)) poll(NULL, 0, IDLE_MS);
    return true;
}

bool run_flow(Run *run, Error *error) {
    const Engine *engine = run->engine;
    if (run->input_count == 1 && engine->method->label)
        reader_keep_step(run->inputs->reader,
                         engine->context.settings.batch * engine->locals.feeds[0]->site_count);
    for (bool ended = false; !ended && !stops(run);)
        if (!step(run, &ended, error) || !run_tick(run, error)) return false;
    return true;
}
