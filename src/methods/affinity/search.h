/* The second level of affinity propagation: the clusters of all the sites' summaries. Each function
 * gives false when memory runs out. */
#pragma once

#include "model/summaries.h"

typedef struct Search {
    const Context *context;
    const Summaries *pieces; /* at least one */
    const double *factors;
    const Summaries *incumbent; /* the clusters so far, which stand unless bettered */
    uint64_t incumbent_rows;    /* that those were chosen on */
} Search;

typedef struct Finding {
    uint32_t *groups; /* the caller's, one for each piece; below the count of pieces */
    bool unconverged;
    double price;
} Finding;

/* Tries prices about the one that Ward's tree suggests, and keeps the best clusters. Outliers get
 * NO_GROUP. `round` says whether the clusters are round enough to trust their likelihood. */
bool search_once(const Search *search, Finding *finding, bool *round);

/* Seeks the price that gives `k` clusters. */
bool search_count(const Search *search, size_t k, Finding *finding);
