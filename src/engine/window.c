#include "engine/window.h"

#include <math.h>

enum { EXACT_ROWS = 65536, EXACT_NUMBERS = 4 << 20, SMALL_PANE = 256 };
enum { SCORED_BATCH = 500, BATCH_VALUES = 1 << 15, NARROWEST_BATCH = 64 };

/* A clusterer pays for each pane twice: to start its summary, and in every solve. */
static double pane_count(const Method *method) {
    return method->label ? 20 : 32;
}

/* A clusterer gets several epochs in even a small window, so that its ids can follow a drift. */
static double ideal_pane(double length, const Method *method) {
    double least = fmin(method->label ? ceil(length / 4) : length, SMALL_PANE);
    return fmax(ceil(length / pane_count(method)), least);
}

static uint64_t usual_batch(const Settings *settings, const Method *method, size_t width) {
    /* A first batch cannot be scored, so a small input needs small ones. */
    if (settings->truth) return MIN(method->default_batch, SCORED_BATCH);
    if (method->label) return method->default_batch;
    /* Every feed holds an open batch, and there may be many feeds of wide rows. */
    return MIN(method->default_batch, MAX(BATCH_VALUES / MAX(width, 1), NARROWEST_BATCH));
}

Window window_plan(Settings *settings, const Method *method, size_t width) {
    Window window = {.timed = settings->window.seconds > 0, .tumbles = settings->tumble};
    window.length = window.timed ? settings->window.seconds : (double)settings->window.rows;
    window.pane = window.tumbles ? window.length : window.length / pane_count(method);
    uint64_t usual = usual_batch(settings, method, width);
    if (settings->window.rows) {
        double pane = window.tumbles ? window.length : ideal_pane(window.length, method);
        if (!settings->batch)
            settings->batch = (uint64_t)ceil(pane / fmax(round(pane / (double)usual), 1));
        double batch = (double)settings->batch;
        if (!window.tumbles)
            window.pane = fmin(batch * fmax(round(pane / batch), 1), window.length);
    }
    if (!settings->batch) settings->batch = usual;

    size_t most = MIN(EXACT_ROWS, EXACT_NUMBERS / MAX(width, 1));
    if (window.timed) window.tail_rows = most;
    else if (settings->window.rows <= most) window.tail_rows = settings->window.rows;
    if (window.tumbles) window.tail_rows = 0;
    return window;
}

int64_t window_turn(const Window *window, double place) {
    double turn = floor(place / window->length);
    /* The quotient may round across the edge that the product draws. */
    if (turn * window->length > place) turn--;
    else if ((turn + 1) * window->length <= place) turn++;
    return (int64_t)turn;
}

double window_start(const Window *window, double newest) {
    if (window->length == 0 || isinf(newest)) return -INFINITY;
    if (window->tumbles) return (double)window_turn(window, newest) * window->length;
    if (window->timed) return nextafter(newest - window->length, INFINITY);
    return fmax(newest + 1 - window->length, 0);
}

int64_t window_pane(const Window *window, double place) {
    if (window->length == 0) return 0;
    if (isinf(place)) return INT64_MIN;
    return window->tumbles ? window_turn(window, place) : (int64_t)floor(place / window->pane);
}
