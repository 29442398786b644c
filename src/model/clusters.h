/* The clusters of a model as users see them: lasting ids, events, labels and outliers.
 *
 * A clusterer's `advance` calls scale_update on `scale`, finds groups among its summaries, and
 * hands them to clusters_update; the first is never called without the second.
 * Its label, describe, pack and unpack then call their namesakes.
 */
#pragma once

#include "model/scale.h"

typedef enum EventKind { EVENT_BORN, EVENT_ENDED, EVENT_MERGED, EVENT_SPLIT } EventKind;

typedef struct Event {
    uint64_t rows;
    EventKind kind;
    uint64_t id;
    uint64_t other; /* the cluster that it merged into or split from */
} Event;

enum { EVENT_LIMIT = 256 }; /* the latest are kept */

typedef struct Clusters {
    Scale scale;
    Summaries groups; /* one for each cluster, in the order of the last update's groups */
    uint64_t *ids;
    double *fences;        /* a row farther than this from the centre is an outlier */
    double *fence_factors; /* the scale at the last update */
    double outliers;       /* the weight that is in no cluster */
    uint64_t next_id;
    Event *events;
    size_t event_count, event_capacity;
} Clusters;

/* Weight that was in the cluster at index `before` and is now in the group `after`. */
typedef struct Overlap {
    uint32_t before, after;
    double weight;
} Overlap;

/* What a clusterer has found. */
typedef struct Grouping {
    const Summaries *pieces;
    const uint32_t *groups; /* each piece's group; NO_GROUP sets it aside as an outlier */
    size_t group_count;     /* groups without a piece are dropped, and later ones move up */

    /* With NULL, a piece counts as having been in the old cluster with the nearest centre, if it is
     * within that cluster's fence. Pairs may repeat, and their weights add up. */
    const Overlap *overlaps;
    size_t overlap_count;
} Grouping;

bool clusters_init(Clusters *clusters, size_t width);
void clusters_free(Clusters *clusters);

/* Replaces the clusters. Ids go on by the matching with the most overlap, and are never used again.
 * What does not match is recorded as events at `rows`. */
bool clusters_update(Clusters *clusters, const Context *context, const Grouping *grouping,
                     uint64_t rows, Error *error);

/* The index of the nearest centre to each row; NO_GROUP for a row with a missing value, or when
 * there is no cluster. False when memory runs out. */
bool clusters_nearest(const Clusters *clusters, const Context *context, const double *rows,
                      size_t count, uint32_t *nearest);

/* Labels rows by their nearest centre. */
bool clusters_label(const Clusters *clusters, const Context *context, const ShoalRows *rows,
                    ShoalLabel *labels, Error *error);

/* Labels one row as a member of the cluster at `index`, or as unplaced for NO_GROUP. Its distance
 * and column are measured from `anchor`, and it is an outlier beyond `fence`. */
void clusters_label_row(const Clusters *clusters, uint32_t index, const double *row,
                        const double *anchor, double fence, ShoalLabel *label);

/* Adds "clusters" in the order of their ids, "events", "outliers", "scale" and perhaps "note". */
bool clusters_describe(const Clusters *clusters, const Context *context, Value *result,
                       Error *error);

/* Stands in for clusters_nearest where a centre says little about a cluster. */
typedef struct Placer {
    bool (*place)(const void *model, const Context *context, const double *rows, size_t count,
                  uint32_t *indices);
    const void *model;
} Placer;

/* Adds "site_clusters" if the option `per-site` asks for it. `placer` may be NULL. */
bool clusters_describe_sites(const Clusters *clusters, const Context *context, const View *view,
                             SummariesOf *summaries_of, const Placer *placer, Value *result,
                             Error *error);

/* The message holds the scale too, and can be a `bytes` field of another. */
bool clusters_pack(const Clusters *clusters, Buffer *out, Error *error);

/* Fills in clusters fresh from clusters_init. */
bool clusters_unpack(Clusters *clusters, ShoalText bytes, Error *error);
