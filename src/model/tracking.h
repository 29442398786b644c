/* Passing ids from one set of clusters to the next. Private to the model layer. */
#pragma once

#include "model/clusters.h"

typedef struct Succession {
    const Summaries *groups; /* the new clusters */
    Overlap *overlaps;       /* reordered and overwritten */
    size_t overlap_count;
    uint64_t rows;
} Succession;

/* Fills in the new clusters' ids and records the events. False when memory runs out, and then
 * `clusters` is as it was. */
bool track_ids(Clusters *clusters, Succession succession, uint64_t *ids);
