/* One ordered stream of rows and the sites that it is dealt to, or the last report of a remote
 * site. */
#pragma once

#include "engine/model.h"
#include "engine/row_store.h"
#include "engine/site.h"

typedef enum FeedState { FEED_ACTIVE, FEED_ENDED, FEED_RETIRED } FeedState;

typedef struct Feed {
    char *name;
    uint64_t hash;
    bool remote;
    FeedState state;
    uint64_t rows, skipped, late, epoch;
    uint64_t retired_at; /* the job's rows when it retired */
    double newest;       /* the place of its newest row, or -infinity */
    Site *sites;
    char **site_names; /* NULL when its one site has the feed's name */
    size_t site_count;

    RowStore open;         /* the rows of the unfinished epoch */
    RowStore tail;         /* its last rows, while a window is small enough to be exact */
    size_t tail_kept;      /* the tail's rows after its last pruning */
    double newest_dropped; /* the newest place among rows that the tail let go unexpired */

    uint64_t expired; /* remote: the expired rows that its report counts */
    Model tallies;    /* remote: its scores and loads, without a method's model */
} Feed;

Feed *feed_new(const char *name, size_t site_count);
void feed_free(Feed *feed, const Method *method);

const char *feed_site_name(const Feed *feed, size_t site);
uint64_t feed_site_rows(const Feed *feed, size_t site, uint64_t batch);

/* Keeps rows that have just been counted, and lets go of those that a small window cannot need. */
bool feed_extend_tail(Feed *feed, const Context *context, const Window *window,
                      const ShoalRows *rows, Error *error);

/* The feed's last rows, if they hold all of the window from `start` on. */
bool feed_exact_tail(const Feed *feed, const Context *context, const Window *window, double start,
                     ShoalRows *rows);
