/* Affinity propagation on a set of summaries, in bounded memory. */
#pragma once

#include "model/summaries.h"

typedef struct Election {
    const Context *context;
    const Summaries *set; /* not empty */
    const double *factors;
    const double *weights; /* NULL for the set's own */
    const double *prices;  /* one for each summary, or NULL for `price` */
    double price;
    uint64_t max_rounds; /* 0 for the option's */
} Election;

/* Gives each summary the index of its exemplar. Sets `unconverged` if the messages did not settle,
 * and otherwise leaves it alone. False when memory runs out. */
bool elect_exemplars(const Election *election, uint32_t *exemplars, bool *unconverged);

/* Pools summaries with the same mean, which would otherwise all tie as exemplars. */
bool pool_repeats(Summaries *set, const double *factors);

/* The published price of a newcomer: its mean dissimilarity to all. Fills in `prices` from `first`
 * on. False when memory runs out. */
bool price_newcomers(const Summaries *set, const double *weights, const double *factors,
                     size_t first, double *prices);
