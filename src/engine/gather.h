/* Collecting the summaries that count now, each with the decay that it is due. */
#pragma once

#include "engine/engine.h"
#include "engine/round.h"

/* Fresh sites that hold what a local feed's own do not yet. */
typedef struct Fresh {
    Site *sites; /* NULL if there are none */
    bool exact;  /* they hold the feed's whole window, and so replace its own */
} Fresh;

typedef struct Origin {
    const Feed *feed;
    const Pane *pane;
} Origin;

typedef struct Gathered {
    View view;
    Origin *origins; /* one for each part */
} Gathered;

/* `fresh` has an entry for each local feed, or is NULL to leave open rows out. */
bool gather(const Engine *engine, const Fresh *fresh, Arena *arena, Gathered *gathered,
            Error *error);

/* How many rows of a part have expired. For a window of time that is an upper
 * bound: all the rows of a pane that has begun to expire. */
uint64_t origin_expired(const Engine *engine, const Origin *origin);

/* The round of a local feed's last rows, for its own sites. */
Round round_ending(const Engine *engine, size_t feed, ShoalRows rows);
