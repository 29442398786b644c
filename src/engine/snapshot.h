/* The job as it would stand if every open batch closed now. Taking one changes nothing. */
#pragma once

#include "engine/gather.h"

typedef struct Snapshot {
    Arena arena;
    Gathered gathered;
    Fresh *fresh;
    Round *open; /* each local feed's open rows */
    size_t feed_count;
    bool settled;
    Model routing; /* tallies for rows that are only assigned, kept apart from the result's */
    Model model;   /* once it is settled */
} Snapshot;

/* The snapshot belongs to the engine, and lasts until the engine changes. */
bool snapshot_take(Engine *engine, Snapshot **snapshot, Error *error);

/* The same, with a settled model. */
bool snapshot_settle(Engine *engine, Snapshot **snapshot, Error *error);

/* Gives the labels of the open rows to the engine's label sink. */
bool snapshot_label_open_rows(Engine *engine, Error *error);

void snapshot_free(Snapshot *snapshot, const Method *method);
