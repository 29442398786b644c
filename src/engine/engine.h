/* The state machine behind a ShoalJob. It has no clock and does no input or output. */
#pragma once

#include "engine/feed.h"

/* Hears each row's label when its epoch closes. */
typedef bool LabelSink(void *owner, size_t feed, const ShoalRows *rows, const ShoalLabel *labels,
                       Error *error);

typedef struct FeedList {
    Feed **feeds;
    size_t count, capacity;
} FeedList;

typedef struct ShoalJob {
    Context context;
    const Method *method;
    bool borrows_pool;
    Window window;
    Arena strings;        /* behind the options and the columns */
    const char **options; /* every option in force as "name=value", then NULL */

    FeedList locals;  /* in the order of their numbers */
    FeedList remotes; /* in order of name, so that the order of reports changes nothing */
    uint64_t rows;
    double newest; /* the newest place in any feed */
    int64_t turn;  /* of the window, at that place */

    Model model;
    uint64_t feedback_rows;
    bool settled; /* the model is up to date with every row */
    bool led;     /* the model comes from a coordinator */
    bool broken;  /* a failure left an epoch half done */

    uint64_t reported_rows;
    struct Snapshot *snapshot; /* the latest, until something changes */
    LabelSink *label_sink;
    void *label_owner;
} Engine;

bool engine_new(const char *const *options, const ShoalColumns *columns, Engine **engine,
                Error *error);
void engine_free(Engine *engine);

/* Shares the caller's threads, which must outlast the engine. */
void engine_borrow_pool(Engine *engine, Pool *pool);

/* Local feeds come first. */
size_t engine_feed_count(const Engine *engine);
Feed *engine_feed(const Engine *engine, size_t number);

/* Both find a feed by name, or add it. */
bool engine_local_feed(Engine *engine, const char *name, size_t *number, Error *error);
bool engine_remote_feed(Engine *engine, const char *name, Feed **feed, Error *error);

/* The remote feed of this name, or NULL. */
Feed *engine_find_remote(const Engine *engine, const char *name);

/* Refuses an engine that a failure has broken. */
bool engine_usable(const Engine *engine, Error *error);

/* Comes before every change of state. */
void engine_changing(Engine *engine);

/* The first place that counts in a feed's window. */
double engine_window_start(const Engine *engine, const Feed *feed);

Intake engine_intake(const Engine *engine, const Model *model);
