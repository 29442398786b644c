/* How well clusters stand apart, whatever their shape. */
#pragma once

#include "model/summaries.h"

/* A group lighter than STRAY_ROWS, and than STRAY_SHARE of the whole, is outliers and no cluster.
 */
#define STRAY_ROWS 5.0
#define STRAY_SHARE 0.02

static inline double stray_weight(double total) {
    return MIN(STRAY_ROWS, STRAY_SHARE * total);
}

/* Stray groups count for nothing here. */
typedef struct Separation {
    size_t count;      /* of clusters */
    double silhouette; /* Rousseeuw's, from root-mean-square distances; 0 for one cluster */

    /* The silhouette times the chance that two rows are in different clusters, less a little for
     * each doubling of the count. The silhouette alone favours cutting off one tail of the data. */
    double clarity;
} Separation;

/* `clusters` pools `pieces` as `groups` says. False when memory runs out. */
bool measure_separation(const Summaries *pieces, const uint32_t *groups, const Summaries *clusters,
                        const double *factors, SimdLevel simd, Separation *separation);

/* Pairs each cluster with its nearest if the two form one hump along the line between their
 * centres, as the halves of an oblong cluster do. `merged` gives each cluster's new group; the
 * result says whether there was a pair. */
bool join_humps(const Summaries *pieces, const uint32_t *groups, const Summaries *clusters,
                const double *factors, uint32_t *merged);

/* Gives NO_GROUP to the pieces of stray groups and, if `diffuse`, to those of light, wide groups
 * that fill the space between the others. Groups are below the count of pieces. */
bool set_outliers_aside(const Summaries *pieces, const double *factors, bool diffuse,
                        uint32_t *groups);

/* Gives NO_GROUP to pieces far outside their cluster, if they make up much of its error, and says
 * whether there were `any`. Such pieces can hide the structure of the rest. */
bool set_far_pieces_aside(const Summaries *pieces, const double *factors, uint32_t *groups,
                          bool *any);
