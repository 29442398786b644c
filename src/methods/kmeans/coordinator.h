/* The coordinator's half of k-means: a weighted solve over the sites' pieces. */
#pragma once

#include "methods/kmeans/gather.h"
#include "methods/kmeans/site.h"
#include "model/clusters.h"

typedef struct KmeansModel {
    Clusters clusters;
    Guide guide;
    uint64_t solved_rows;   /* the rows read when the centres were last moved */
    uint64_t searched_rows; /* and when better ones were last looked for */
    double searched_cost;   /* of a row, after that search */
} KmeansModel;

bool kmeans_advance(const Context *context, void *state, const View *view, bool settle,
                    Error *error);
