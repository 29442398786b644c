#include "engine/engine.h"

#include "engine/configure.h"
#include "engine/snapshot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_LIMIT = 4096, REMOTE_LIMIT = 1000000 };

bool engine_new(const char *const *options, const ShoalColumns *columns, Engine **engine,
                Error *error) {
    Engine *made = *engine = NEW(Engine, 1);
    if (!made) return FAIL_MEMORY(error);
    made->newest = -INFINITY;
    made->turn = INT64_MIN;
    if (engine_configure(made, options, columns, error) &&
        model_create(&made->model, &made->context, made->method, error))
        return true;
    engine_free(made);
    *engine = NULL;
    return false;
}

void engine_free(Engine *engine) {
    if (!engine) return;
    engine_changing(engine);
    for (size_t i = 0; i < engine_feed_count(engine); i++)
        feed_free(engine_feed(engine, i), engine->method);
    free(engine->locals.feeds);
    free(engine->remotes.feeds);
    model_free(&engine->model, engine->method);
    if (!engine->borrows_pool) pool_free(engine->context.pool);
    arena_free(&engine->strings);
    free(engine);
}

void engine_borrow_pool(Engine *engine, Pool *pool) {
    if (!engine->borrows_pool) pool_free(engine->context.pool);
    engine->context.pool = pool;
    engine->borrows_pool = true;
}

size_t engine_feed_count(const Engine *engine) {
    return engine->locals.count + engine->remotes.count;
}

Feed *engine_feed(const Engine *engine, size_t number) {
    return number < engine->locals.count ? engine->locals.feeds[number]
                                         : engine->remotes.feeds[number - engine->locals.count];
}

static bool insert_feed(FeedList *list, size_t at, const char *name, size_t sites, Error *error) {
    if (!*name || strlen(name) > NAME_LIMIT)
        return FAIL(error, SHOAL_BAD_CALL, "a site's name takes 1 to %d bytes", NAME_LIMIT);
    if (!grow(&list->feeds, &list->capacity, list->count + 1, sizeof(Feed *)))
        return FAIL_MEMORY(error);
    Feed *feed = feed_new(name, sites);
    if (!feed) return FAIL_MEMORY(error);
    memmove(&list->feeds[at + 1], &list->feeds[at], (list->count++ - at) * sizeof(Feed *));
    list->feeds[at] = feed;
    return true;
}

bool engine_local_feed(Engine *engine, const char *name, size_t *number, Error *error) {
    FeedList *list = &engine->locals;
    uint64_t epoch = 0;
    for (*number = 0; *number < list->count; ++*number) {
        if (strcmp(list->feeds[*number]->name, name) == 0) return true;
        epoch = MAX(epoch, list->feeds[*number]->epoch);
    }
    engine_changing(engine);
    if (!insert_feed(list, *number, name, MAX(engine->context.settings.sites, 1), error))
        return false;
    list->feeds[*number]->epoch = epoch;
    return true;
}

static Feed *search_remotes(const FeedList *list, const char *name, size_t *at) {
    size_t end = list->count;
    for (*at = 0; *at < end;) {
        size_t middle = *at + (end - *at) / 2;
        int order = strcmp(list->feeds[middle]->name, name);
        if (order == 0) return list->feeds[middle];
        if (order < 0) *at = middle + 1;
        else end = middle;
    }
    return NULL;
}

Feed *engine_find_remote(const Engine *engine, const char *name) {
    size_t at;
    return search_remotes(&engine->remotes, name, &at);
}

bool engine_remote_feed(Engine *engine, const char *name, Feed **feed, Error *error) {
    size_t at;
    *feed = search_remotes(&engine->remotes, name, &at);
    if (*feed) return true;
    if (engine->remotes.count == REMOTE_LIMIT)
        return FAIL(error, SHOAL_BAD_STATE, "a coordinator takes at most %d sites", REMOTE_LIMIT);
    if (!insert_feed(&engine->remotes, at, name, 1, error)) return false;
    *feed = engine->remotes.feeds[at];
    (*feed)->remote = true;
    return true;
}

bool engine_usable(const Engine *engine, Error *error) {
    return !engine->broken ||
           FAIL(error, SHOAL_BAD_CALL, "this job has failed; load its last checkpoint");
}

void engine_changing(Engine *engine) {
    snapshot_free(engine->snapshot, engine->method);
    engine->snapshot = NULL;
    engine->settled = false;
}

double engine_window_start(const Engine *engine, const Feed *feed) {
    const Window *window = &engine->window;
    if (window->timed || window->tumbles) return window_start(window, engine->newest);
    uint64_t since = feed->state == FEED_RETIRED ? engine->rows - feed->retired_at : 0;
    /* A remote feed's panes are numbered back from its newest, which is pane 0. */
    double newest = feed->remote ? 0 : feed->newest;
    return window->length > 0 ? newest + (double)since + 1 - window->length : -INFINITY;
}

Intake engine_intake(const Engine *engine, const Model *model) {
    return (Intake){&engine->context, engine->method, &engine->window, model->method, -INFINITY};
}
