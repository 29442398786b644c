/* The inside of `shoal coordinator`. */
#pragma once

#include "cli/remote/roster.h"
#include "cli/remote/uplink.h"
#include "engine/stored.h"

/* A site that is owed a letter. */
typedef struct Asker {
    char id[104];
    uint64_t born, sequence;
} Asker;

typedef struct Refusal {
    char id[104];
    Error reason;
} Refusal;

enum { REFUSALS_KEPT = 32 };

typedef struct Coordinator {
    Run run;
    LinkSetup setup;
    Link *link;
    Outage outage;
    Roster roster;
    uint64_t wanted_sites; /* 0 to run until stopped */
    uint64_t origin;

    Asker *askers;
    size_t asker_count, asker_capacity;
    Refusal refusals[REFUSALS_KEPT]; /* the latest */
    size_t refusal_count;
    uint64_t said_aside;
    uint64_t late_hash; /* of the late sites' names, to tell when they change */

    bool caught_up; /* with the reports that waited for it */
    bool unsettled; /* reports have come since the last epoch */
    bool unsent;    /* the model has moved since the last feedback to all */
    Pace pace;
    double next_epoch, next_beacon, next_review;
    uint64_t greeted_connection, raw_bytes;

    int64_t turn; /* of a tumbling window */
    uint64_t turned_rows;
    size_t ahead_tags, ahead_bytes;
    double waiting_since;

    Uplink *parent; /* or NULL */
    uint64_t parent_feedback_count, parent_origin_count;
    Arena late_names; /* behind the parent's list */

    Store *store; /* or NULL */
    Address store_address;
    Outage store_outage;
    Message *pending; /* it waits for Redis */
    bool store_is_away, store_closed, mirror_is_final;
    uint64_t rebuilds;
} Coordinator;

/* ---- reports.c ---- */

/* Deals with a message and takes it over. If Redis is away, it becomes the pending one. */
bool reports_take(Coordinator *coordinator, Message *message, Error *error);

/* Opens the job's engine with the columns of a report, if its options are the job's. */
bool reports_open_job(Coordinator *coordinator, const Opened *opened, Error *error);

/* ---- answers.c ---- */

/* Sends a site a letter of this kind about the one that it sent. */
bool answer_now(Coordinator *coordinator, const Net__Letter *letter, Net__Kind kind, ShoalText body,
                Error *error);

/* The answer goes out after the next epoch. */
bool answer_later(Coordinator *coordinator, const Net__Letter *letter, Error *error);

/* Sends the answers that are owed, and feedback or a sign of life to all if one is due. */
bool answers_send(Coordinator *coordinator, Error *error);

/* Voids all feedback so far, and so has every site send a whole report. */
void answers_renew_origin(Coordinator *coordinator, uint64_t origin);

/* ---- turns.c ---- */

bool turns_is_ahead(const Coordinator *coordinator, const Net__Letter *letter, const Feed *report);

/* Takes the message over, until its window comes. */
bool turns_defer(Coordinator *coordinator, Message *message, const Net__Letter *letter,
                 const Feed *report, Error *error);

/* Gives the result of each window that is complete. */
bool turns_advance(Coordinator *coordinator, Error *error);

/* Whether a report has waited since before this time. */
bool turns_hold_since(const Coordinator *coordinator, double time);

/* Drops the reports that wait, when the broker is to deliver them again. */
void turns_forget(Coordinator *coordinator);

/* ---- standing.c ---- */

/* Marks the silent sites as late, and brings the sums for a parent up to date. */
bool standing_review(Coordinator *coordinator, Error *error);
bool standing_describe(void *self, Run *run, Value *result, Error *error);

/* ---- sharing.c: the same steps through Redis. Each may find it away, and then does nothing. ----
 */

bool sharing_offer(Coordinator *coordinator, const Net__Letter *letter, Feed *report,
                   Verdict *verdict, Error *error);

/* Proposes the columns of the engine, and opens it anew with those that came first. */
bool sharing_agree(Coordinator *coordinator, Error *error);
bool sharing_pull(Coordinator *coordinator, Error *error);

/* `first` says that this coordinator is the one to clear the broker. */
bool sharing_close(Coordinator *coordinator, bool *closed, bool *first, Error *error);
bool sharing_clear(Coordinator *coordinator, Error *error);
