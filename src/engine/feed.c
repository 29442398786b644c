#include "engine/feed.h"

#include "base/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UNPRUNED_ROWS = 1024 };

static bool name_sites(Feed *feed) {
    if (feed->site_count == 1) return true;
    feed->site_names = NEW(char *, feed->site_count);
    for (size_t site = 0; feed->site_names && site < feed->site_count; site++) {
        char *name;
        if (asprintf(&name, "%s/%zu", feed->name, site) < 0) return false;
        feed->site_names[site] = name;
    }
    return feed->site_names;
}

Feed *feed_new(const char *name, size_t site_count) {
    Feed *feed = NEW(Feed, 1);
    if (!feed) return NULL;
    *feed = (Feed){.name = strdup(name),
                   .hash = hash_bytes(name, strlen(name), 0),
                   .newest = -INFINITY,
                   .newest_dropped = -INFINITY,
                   .sites = NEW(Site, site_count),
                   .site_count = site_count};
    if (feed->name && feed->sites && name_sites(feed)) return feed;
    feed_free(feed, NULL);
    return NULL;
}

void feed_free(Feed *feed, const Method *method) {
    if (!feed) return;
    for (size_t site = 0; site < feed->site_count; site++) {
        if (feed->sites) site_free(&feed->sites[site], method);
        if (feed->site_names) free(feed->site_names[site]);
    }
    model_free(&feed->tallies, method);
    row_store_free(&feed->open);
    row_store_free(&feed->tail);
    free(feed->site_names);
    free(feed->sites);
    free(feed->name);
    free(feed);
}

const char *feed_site_name(const Feed *feed, size_t site) {
    return feed->site_names ? feed->site_names[site] : feed->name;
}

uint64_t feed_site_rows(const Feed *feed, size_t site, uint64_t batch) {
    uint64_t round = batch * feed->site_count, rest = feed->rows % round, before = site * batch;
    return feed->rows / round * batch + (rest > before ? MIN(rest - before, batch) : 0);
}

/* The tail's rows that are over its limit, and the newest time among all that are let go. */
static size_t tail_excess(const Feed *feed, const Window *window, double *newest) {
    ShoalRows rows = row_store_rows(&feed->tail);
    size_t excess = rows.count - MIN(rows.count, window->tail_rows);
    *newest = feed->newest_dropped;
    for (size_t row = 0; window->timed && row < excess; row++)
        *newest = MAX(*newest, rows.times[row]);
    return excess;
}

static bool prune_tail(Feed *feed, const Window *window, Error *error) {
    ShoalRows rows = row_store_rows(&feed->tail);
    size_t first = tail_excess(feed, window, &feed->newest_dropped);
    double start = window_start(window, feed->newest);
    while (window->timed && first < rows.count && rows.times[first] < start) first++;
    feed->tail_kept = rows.count - first;
    return row_store_drop_first(&feed->tail, first, error);
}

bool feed_extend_tail(Feed *feed, const Context *context, const Window *window,
                      const ShoalRows *rows, Error *error) {
    if (!window->tail_rows) return true;
    if (!row_store_append(&feed->tail, &context->columns, rows, error)) return false;
    return feed->tail.count < 2 * feed->tail_kept + UNPRUNED_ROWS ||
           prune_tail(feed, window, error);
}

bool feed_exact_tail(const Feed *feed, const Context *context, const Window *window, double start,
                     ShoalRows *rows) {
    if (!window->tail_rows || feed->remote) return false;
    double newest_dropped;
    size_t excess = tail_excess(feed, window, &newest_dropped);
    ShoalRows all = row_store_rows(&feed->tail);
    *rows = rows_slice(&all, &context->columns, excess, all.count - excess);
    return !window->timed || newest_dropped < start;
}
