/* The first level of affinity propagation, which keeps a site's summaries few. Each function gives
 * false when memory runs out. */
#pragma once

#include "methods/affinity/state.h"

typedef struct Work {
    const Context *context;
    AffinitySite *site;
    const AffinityModel *model;
    const double *factors;
    Preference preference;
} Work;

/* Once the summaries have outgrown the budget, pools them at the price that brings them back to it.
 * `roughly` merges by Ward's rule alone, which is enough for summaries that are pooled already. */
bool compress_to_budget(const Work *work, bool roughly);

/* Pools the summaries at the fixed preference. */
bool compress_at_price(const Work *work);

/* Pools them by the published preferences. The first `held` are from earlier epochs. */
bool compress_adaptively(const Work *work, size_t held);
