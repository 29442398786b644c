#include "engine/gather.h"

#include <math.h>

Round round_ending(const Engine *engine, size_t feed, ShoalRows rows) {
    Feed *local = engine->locals.feeds[feed];
    return (Round){.feed = local,
                   .feed_number = feed,
                   .sites = local->sites,
                   .rows = rows,
                   .first_row = local->rows - rows.count,
                   .start = engine_window_start(engine, local),
                   .decay = exp2(-engine->context.settings.decay)};
}

typedef struct Gatherer {
    const Engine *engine;
    const Fresh *fresh;
    Gathered *gathered;
    Part *parts;
    size_t active_sites;
} Gatherer;

static const Fresh *fresh_of(const Gatherer *gatherer, size_t number) {
    bool local = number < gatherer->engine->locals.count;
    return gatherer->fresh && local && gatherer->fresh[number].sites ? &gatherer->fresh[number]
                                                                     : NULL;
}

static uint64_t epoch_of(const Gatherer *gatherer, size_t number) {
    const Feed *feed = engine_feed(gatherer->engine, number);
    return feed->epoch + (gatherer->fresh && feed->open.count);
}

/* An active feed ages by its own epochs. One that has stopped ages by those of the others. */
static double idle_epochs(const Gatherer *gatherer, size_t number) {
    const Engine *engine = gatherer->engine;
    const Feed *feed = engine_feed(engine, number);
    if (feed->state == FEED_ACTIVE) return 0;
    if (feed->state == FEED_ENDED)
        return (double)(gatherer->gathered->view.epoch - epoch_of(gatherer, number));
    return (double)(engine->rows - feed->retired_at) /
           (double)(engine->context.settings.batch * MAX(gatherer->active_sites, 1));
}

static void add_panes(Gatherer *gatherer, const Feed *feed, const Site *site, double age) {
    const Engine *engine = gatherer->engine;
    View *view = &gatherer->gathered->view;
    double start = engine_window_start(engine, feed);
    double weight = exp2(-engine->context.settings.decay * age);
    int64_t first = window_pane(&engine->window, start);
    bool numbered = !engine->window.timed && !feed->remote;
    for (const Pane *pane = site->panes; pane && pane < site->panes + site->count; pane++) {
        if (pane->index < first || weight == 0) continue;
        Origin origin = gatherer->gathered->origins[view->part_count] = (Origin){feed, pane};
        gatherer->parts[view->part_count++] =
            (Part){pane->summary, weight, view->site_count, numbered ? fmax(start, 0) : 0,
                   (double)origin_expired(engine, &origin)};
    }
}

static void add_feed(Gatherer *gatherer, size_t number, SiteView *sites) {
    const Feed *feed = engine_feed(gatherer->engine, number);
    const Fresh *fresh = fresh_of(gatherer, number);
    View *view = &gatherer->gathered->view;
    double idle = idle_epochs(gatherer, number);
    for (size_t site = 0; site < feed->site_count; site++) {
        if (!fresh || !fresh->exact)
            add_panes(gatherer, feed, &feed->sites[site], idle + (fresh != NULL));
        if (fresh) add_panes(gatherer, feed, &fresh->sites[site], idle);
        sites[view->site_count++] =
            (SiteView){feed_site_name(feed, site),
                       feed_site_rows(feed, site, gatherer->engine->context.settings.batch),
                       feed->state == FEED_RETIRED};
    }
}

bool gather(const Engine *engine, const Fresh *fresh, Arena *arena, Gathered *gathered,
            Error *error) {
    const Window *window = &engine->window;
    Gatherer gatherer = {engine, fresh, gathered, NULL, 0};
    View view = {.rows = engine->rows,
                 .start_time = window->timed ? window_start(window, engine->newest) : -INFINITY};
    size_t feeds = engine_feed_count(engine), site_count = 0, pane_count = 0;
    for (size_t number = 0; number < feeds; number++) {
        const Feed *feed = engine_feed(engine, number);
        const Fresh *extra = fresh_of(&gatherer, number);
        view.epoch = MAX(view.epoch, epoch_of(&gatherer, number));
        site_count += feed->site_count;
        if (feed->state == FEED_ACTIVE) gatherer.active_sites += feed->site_count;
        for (size_t site = 0; site < feed->site_count; site++)
            pane_count += feed->sites[site].count + (extra ? extra->sites[site].count : 0);
    }
    SiteView *sites = ARENA_NEW(arena, SiteView, site_count);
    view.sites = sites;
    view.parts = gatherer.parts = ARENA_NEW(arena, Part, pane_count);
    *gathered = (Gathered){view, ARENA_NEW(arena, Origin, pane_count)};
    if (arena->failed) return FAIL_MEMORY(error);
    for (size_t number = 0; number < feeds; number++) add_feed(&gatherer, number, sites);
    return true;
}

uint64_t origin_expired(const Engine *engine, const Origin *origin) {
    const Feed *feed = origin->feed;
    const Pane *pane = origin->pane;
    double start = engine_window_start(engine, feed);
    if (feed->remote && !engine->window.timed)
        return pane == feed->sites->panes ? feed->expired : 0;
    if (pane->oldest >= start) return 0;
    if (engine->window.timed) return pane->rows;
    /* The site's rows between its oldest and the start, which come one batch in every round. */
    uint64_t batch = engine->context.settings.batch, oldest = (uint64_t)pane->oldest;
    uint64_t round = batch * feed->site_count, span = (uint64_t)start - oldest + oldest % batch;
    return MIN(span / round * batch + MIN(span % round, batch) - oldest % batch, pane->rows);
}
