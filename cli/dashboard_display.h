/* Where results are shown, whoever made them: a server, a report, or both. */
#pragma once

#include "cli/call.h"
#include "serve/server.h"

#include "base/value.h"

typedef struct Display {
    const Call *call;
    Board *board;
    Server *server; /* NULL for a report alone */
    Buffer title, text;
    double started;
    uint64_t result_hash;

    /* The owner keeps these up to date, for the status. */
    double rows, first_rows;
    double progress; /* the share of the input that has been read, or NaN */

    double status_time, status_rows, rate;
} Display;

typedef enum Ending { ENDING_FINISHED, ENDING_STOPPED, ENDING_FAILED } Ending;

/* Starts the server, if one is asked for, and says its address. A failure leaves nothing open. */
bool display_open(Display *display, const Call *call, Error *error);

/* Adds a frame, unless it would repeat the last. `points` is JSON, or NULL. */
bool display_show(Display *display, const Value *result, const Buffer *points, Error *error);

/* Tells viewers how the run is going, a few times a second however often it is called. */
bool display_tick(Display *display, Error *error);

bool display_is_watched(const Display *display);
bool display_asked_to_stop(const Display *display);

/* Writes the report and, on a terminal, goes on serving until interrupted. */
bool display_close(Display *display, Ending ending, Error *error);
