/* The likelihood of a partition of summaries.
 *
 * The score is the log-likelihood of round Gaussian clusters, each with its own variance, less the
 * entropy of the labels and Schwarz's penalty for the parameters. */
#pragma once

#include "model/summaries.h"

typedef struct Judge {
    const double *factors;
    double weight;     /* of all the summaries */
    double dimensions; /* columns that vary */
    double floor;      /* the variance that the rounding of the input accounts for */
    double prior;      /* the usual variance of a cluster, which light ones are drawn towards */
} Judge;

/* The next count of clusters that is worth trying. */
static inline size_t next_count(size_t count) {
    return count + count / 6 + 1;
}

/* Given `factors`, sets the judge up for two or more distinct pieces, given Ward's tree over them.
 */
bool judge_calibrate(Judge *judge, const Summaries *pieces, const Merge *merges);

/* Per unit of weight; higher is better. */
double judge_score(const Judge *judge, const Summaries *clusters);

/* Gives each summary its group in the best pruning of Ward's tree over them. Branches may be cut at
 * different heights, so tight clusters can stand beside wide ones. */
bool judge_prune(const Judge *judge, const Summaries *set, const Merge *merges, uint32_t *groups);

/* The likelihood gained for each unit of entropy between two level cuts of the tree. Inside round
 * Gaussian clusters it is below 1; along skewed or flattened data it stays above. */
bool judge_slope(const Judge *judge, const Summaries *pieces, const Merge *merges, size_t from,
                 size_t to, double *slope);
