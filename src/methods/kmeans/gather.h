/* The pieces of all sites as one bounded set, for the coordinator to solve. */
#pragma once

#include "model/scale.h"

const Summaries *pieces_in(const void *summary);
size_t count_pieces(const View *view);

/* Fills in an empty set. `set_aside` gets the weight that was left out as plainly expired. False
 * when memory runs out. */
bool gather_pieces(const Scale *scale, const Context *context, const View *view, Summaries *pieces,
                   double *set_aside);
