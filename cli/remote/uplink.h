/* Reporting to a coordinator, as a site does, and a coordinator with a parent.
 *
 * A report is made only when the last is confirmed. So while the broker is away, all that waits is
 * one report; the engine holds the rest. */
#pragma once

#include "cli/remote/outage.h"
#include "cli/remote/pace.h"
#include "cli/run.h"
#include "net/store.h"

typedef struct Uplink {
    Run *run;
    LinkSetup setup;
    Link *link;
    Store *store; /* to read the round from, or NULL */
    Outage outage;

    /* The owner keeps these fields of it up to date: stream, passing, raw_bytes, bad_rows, late. */
    Net__Letter self;
    bool changed; /* the owner sets this when there is more to report than new rows */

    Pace pace;
    double started, last_sent, last_heard;
    uint64_t reported_rows, whole_sequence, asked_sequence, answered_sequence;
    uint64_t connection, feedback_count, origin_count;
    bool needs_whole, greeted;
} Uplink;

/* Starts to connect. Close it after a failure too. */
bool uplink_open(Uplink *uplink, Run *run, const char *broker, const char *job, Error *error);
void uplink_close(Uplink *uplink);

/* Waits until this id is its own, or the run is interrupted. */
bool uplink_join(Uplink *uplink, Error *error);

/* Takes feedback, and reports if that is due. */
bool uplink_tick(Uplink *uplink, Error *error);

/* Reports now, and waits a while for a model that takes the report in. */
bool uplink_exchange(Uplink *uplink, Error *error);

/* Comes with each result. Under --tumble, that may be a window's last, which must be reported; so
 * while the broker is away, this stops the run. */
bool uplink_leave_window(Uplink *uplink, Error *error);

/* Sends the last report, and waits until the broker has it. A coordinator that is there also gets
 * the time to refuse it. */
bool uplink_finish(Uplink *uplink, ShoalReportKind kind, Error *error);

/* From now on it counts as a new process, whose rows replace those that it has reported. */
void uplink_start_over(Uplink *uplink);
