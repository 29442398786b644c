/* A site's summaries: one for the whole stream, or one for each pane of a window. */
#pragma once

#include "engine/window.h"

typedef struct Pane {
    int64_t index;
    uint64_t rows;
    double oldest; /* the place of its oldest row */
    void *summary;
} Pane;

/* Start from {0}. The panes are in order of index. */
typedef struct Site {
    Pane *panes;
    size_t count, capacity;
} Site;

/* Finds a pane, or adds it with a fresh summary. NULL when memory runs out. */
Pane *site_pane(Site *site, const Context *context, const Method *method, int64_t index);

/* Drops the panes before this one. */
void site_expire(Site *site, const Method *method, int64_t first_index);
void site_free(Site *site, const Method *method);

/* What the sites of one epoch share. */
typedef struct Intake {
    const Context *context;
    const Method *method;
    const Window *window;
    const void *model;
    double start; /* rows from before this place are passed over */
} Intake;

/* Adds a batch to the panes that it falls in. `whole` is the summary that took all of it, if one
 * did. */
bool site_add(Site *site, const Intake *intake, const Batch *batch, const void **whole,
              Error *error);
