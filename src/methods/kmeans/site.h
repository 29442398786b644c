/* A site's half of k-means: rows become a bounded set of weighted centres, called pieces. */
#pragma once

#include "model/clusters.h"

/* The centres of a recent pane, from which the next one starts. */
typedef struct Guide {
    double *centers;
    size_t count, capacity; /* in centres, and in numbers */
    double cost;            /* what a new row should cost against them */
    bool plain;             /* the clusters are round and apart, so more pieces would tell little */
} Guide;

/* The pieces that a report, or a summary of a whole stream, aims at. */
size_t report_budget(const Settings *settings);

/* The panes of a sliding window cut the rows in different places, so each needs fewer pieces. */
bool has_lean_panes(const Settings *settings);

/* These give false when memory runs out. */

bool pieces_add(Summaries *pieces, const Context *context, const Guide *guide,
                const Clusters *clusters, const double *factors, const Batch *batch);

/* Brings a set that is well over its budget back to it. */
bool pieces_limit(Summaries *pieces, const Context *context, size_t budget, const double *factors);

bool guide_set(Guide *guide, const Context *context, const Summaries *pieces,
               const Clusters *clusters);

double pieces_error(const Summaries *pieces, const double *factors);
