/* The coordinator's model: clusters, and the representative rows that mark them out. */
#pragma once

#include "methods/spectral/atlas.h"
#include "model/clusters.h"

typedef struct Model {
    Clusters clusters; /* its fences are distances from the nearest representative row */
    Atlas atlas;       /* its groups are indices of the clusters */
    uint64_t stamp;    /* of the view that it was made from */
    uint64_t rows_seen;
    double scale;
} Model;

bool model_advance(const Context *context, Model *model, const View *view, bool settle,
                   Error *error);
bool model_pack(const Model *model, Buffer *out, Error *error);
bool model_unpack(Model *model, ShoalText bytes, Error *error);
