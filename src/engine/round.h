/* Dealing a stretch of a feed to its sites: batch number b goes to site b modulo the site count. */
#pragma once

#include "engine/feed.h"

typedef struct Round {
    Feed *feed;
    size_t feed_number;
    Site *sites; /* the feed's own, or fresh ones that stand in for them */
    ShoalRows rows;
    uint64_t first_row;
    double start;       /* the first place in the feed's window */
    double decay;       /* applied to the sites before they take the rows; 1 for none */
    const void **whole; /* set by rounds_deal: for each site, the summary that took all its rows */
    ShoalLabel *labels; /* set by round_label */
} Round;

/* All sites of all rounds run side by side. */
bool rounds_deal(Round *rounds, size_t count, const Intake *intake, Arena *arena, Error *error);

/* Labels the round's rows. Before rounds_deal they count as new to the model. */
bool round_label(Round *round, const Intake *intake, Arena *arena, Error *error);
