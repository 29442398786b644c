/* The geometry of a window. A row's *place* is its time, or else its number in its feed. */
#pragma once

#include "methods/method.h"

typedef struct Window {
    double length; /* 0 for the whole stream */
    double pane;   /* the stretch of places that shares a summary */
    bool timed, tumbles;
    size_t tail_rows; /* the rows kept so that a small window is exact */
} Window;

/* Also sets the batch, if the user has not, so that batches fill panes evenly. */
Window window_plan(Settings *settings, const Method *method, size_t width);

/* The first place in the window whose newest row is at `newest`. */
double window_start(const Window *window, double newest);
int64_t window_pane(const Window *window, double place);

/* How many whole lengths of the window lie before this place. */
int64_t window_turn(const Window *window, double place);
