#include "model/fences.h"

#include <math.h>
#include <stdlib.h>

/* A light cluster's radius is drawn towards the usual one, as if by this many rows. */
#define PRIOR_ROWS 3.0

/* In root-mean-square radii, a fence is at FENCE_BASE + FENCE_SLOPE / sqrt(dimensions). A Gaussian
 * cluster of any dimension then has under one row in 100,000 outside. */
#define FENCE_BASE 1.3
#define FENCE_SLOPE 3.3

/* A long tail moves the fence to TAIL_MARGIN times the radius that leaves out TAIL_SHARE. */
#define TAIL_SHARE 0.01
#define TAIL_MARGIN 1.4

typedef struct Reach {
    uint32_t group;
    double radius, weight;
} Reach;

static double gaussian_fence(const Summaries *groups, size_t index, const double *factors,
                             double usual) {
    double error = summary_error(groups, index, factors), unevenness = error > 0 ? 0 : 1;
    for (size_t column = 0; error > 0 && column < groups->width; column++) {
        double share =
            summary_errors(groups, index)[column] * factors[column] * factors[column] / error;
        unevenness += share * share; /* 1 / the effective number of dimensions */
    }
    double variance = (error + PRIOR_ROWS * usual) / (groups->weights[index] + PRIOR_ROWS - 1);
    return sqrt(variance) * (FENCE_BASE + FENCE_SLOPE * sqrt(unevenness));
}

static int farthest_first(const void *left, const void *right) {
    const Reach *a = left, *b = right;
    if (a->group != b->group) return a->group < b->group ? -1 : 1;
    if (a->radius != b->radius) return a->radius > b->radius ? -1 : 1;
    return (a->weight > b->weight) - (a->weight < b->weight);
}

static void widen_for_tails(Reach *reaches, size_t count, const Summaries *groups, double *fences) {
    qsort(reaches, count, sizeof *reaches, farthest_first);
    double outside = 0;
    for (size_t i = 0; i < count; i++) {
        Reach reach = reaches[i];
        if (i == 0 || reaches[i - 1].group != reach.group) outside = 0;
        outside += reach.weight;
        if (outside > MAX(TAIL_SHARE * groups->weights[reach.group], 1))
            fences[reach.group] = MAX(fences[reach.group], reach.radius);
    }
}

bool place_fences(const Summaries *pieces, const uint32_t *places, const Summaries *groups,
                  const double *factors, double *fences) {
    Reach *reaches = NEW(Reach, pieces->count);
    if (!reaches) return false;
    double error = 0, weight = summaries_weight(groups);
    for (size_t i = 0; i < groups->count; i++) error += summary_error(groups, i, factors);
    for (size_t i = 0; i < groups->count; i++)
        fences[i] = gaussian_fence(groups, i, factors, error / weight);

    size_t count = 0;
    for (size_t i = 0; i < pieces->count; i++) {
        if (places[i] == NO_GROUP) continue;
        double offset = squared_distance(summary_mean(pieces, i), summary_mean(groups, places[i]),
                                         factors, pieces->width);
        double radius =
            TAIL_MARGIN * sqrt(offset + summary_error(pieces, i, factors) / pieces->weights[i]);
        if (radius > fences[places[i]])
            reaches[count++] = (Reach){places[i], radius, pieces->weights[i]};
    }
    widen_for_tails(reaches, count, groups, fences);
    free(reaches);
    return true;
}
