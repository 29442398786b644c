/* A site's half of the method; see Method for the contracts. */
#pragma once

#include "methods/affinity/state.h"

bool affinity_site_add(const Context *context, void *summary, const void *model, const Batch *batch,
                       Error *error);
void affinity_site_decay(const Context *context, void *summary, double factor);
bool affinity_site_merge(const Context *context, void *summary, const void *model, const Part *part,
                         Error *error);
