#include "methods/affinity/separation.h"

#include "base/random.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* Clarity falls as the count to this power. */
#define PARSIMONY 0.1

/* Along a line, the likelihood that a cut gains for each unit of entropy is 0.73 in a Gaussian, 1
 * in an even spread, and about 1 between two Gaussians 3 deviations apart. Below this is one hump.
 */
#define HUMP 0.85

/* Few rows show gaps by chance, so a cut also pays Schwarz's penalty for its three parameters. */
#define CHANCE_GAIN 1.5

/* Two groups that together are hardly wider than a typical cluster, overall and along their line,
 * need a plainer gap. */
#define SMALL_RADIUS 1.5
#define SMALL_HUMP 1.8

/* A group is the tail of a heavier one whose centre lies within this many of its own deviations. */
#define TAIL_DEVIATIONS 2.5

/* A diffuse group, against a typical one: at most this share of the weight, and more than this many
 * times the squared radius. Another centre lies within DIFFUSE_GAP times its own squared radius. */
#define DIFFUSE_WEIGHT 0.2
#define DIFFUSE_RADIUS 4.0
#define DIFFUSE_GAP 8.0

/* A group with more than TAIL_SHARE of all the weight may be the tail of skewed data, which is
 * ordinary. It is diffuse only from NOISE_RADIUS times the typical squared radius. */
#define TAIL_SHARE 0.005
#define NOISE_RADIUS 40.0

/* A lighter group that is so wide may lie farther out, as a corner of the noise does. */
#define SPECK_GAP 40.0

/* A piece is far at this many times its cluster's squared radius. Far pieces are set aside if they
 * hold FAR_SHARE of the cluster's error. */
#define FAR_RADIUS 20.0
#define FAR_SHARE 0.15

static double squared_radius(const Summaries *clusters, size_t index, const double *factors) {
    return summary_error(clusters, index, factors) / clusters->weights[index];
}

/* `distances` holds the squared distance to each centre, and `radii` each cluster's squared radius.
 */
static double silhouette_of(const double *distances, const double *radii, size_t count,
                            size_t home) {
    double other = INFINITY;
    for (size_t i = 0; i < count; i++) {
        double distance = i == home ? INFINITY : distances[i] + radii[i];
        other = MIN(other, distance);
    }
    double within = sqrt(distances[home] + radii[home]), between = sqrt(other);
    return within == between ? 0 : (between - within) / MAX(within, between);
}

/* A point as far from a piece's mean as its rows are. The mean itself lies deeper inside its
 * cluster than they do, and would make a cluster of every piece look clear. */
static void make_probe(const Summaries *pieces, size_t index, double *probe) {
    uint64_t signs = 0;
    for (size_t column = 0; column < pieces->width; column++, signs >>= 1) {
        if (column % 64 == 0) signs = hash_pair(index, column);
        double deviation = sqrt(summary_errors(pieces, index)[column] / pieces->weights[index]);
        probe[column] = summary_mean(pieces, index)[column] + (signs & 1 ? deviation : -deviation);
    }
}

bool measure_separation(const Summaries *pieces, const uint32_t *groups, const Summaries *clusters,
                        const double *factors, SimdLevel simd, Separation *separation) {
    *separation = (Separation){0};
    size_t count = clusters->count;
    double *radii = NEW(double, 2 * count + pieces->width);
    Nearest *nearest = nearest_new(summary_points(clusters, factors), simd);
    bool ok = radii && nearest;
    double total = summaries_weight(clusters), same = 0, kept = 0;
    for (size_t i = 0; ok && i < count; i++) {
        double share = clusters->weights[i] / total;
        radii[i] = INFINITY;
        if (clusters->weights[i] < stray_weight(total)) continue;
        radii[i] = squared_radius(clusters, i, factors);
        separation->count++;
        same += share * share;
        kept += share;
    }
    for (size_t i = 0; separation->count > 1 && i < pieces->count; i++) {
        if (isinf(radii[groups[i]])) continue;
        double *distances = radii + count, *probe = distances + count;
        make_probe(pieces, i, probe);
        nearest_distances(nearest, probe, distances);
        separation->silhouette +=
            pieces->weights[i] / total * silhouette_of(distances, radii, count, groups[i]);
    }
    if (separation->count > 1)
        separation->clarity = separation->silhouette * (1 - same / (kept * kept)) *
                              pow((double)separation->count, -PARSIMONY);
    nearest_free(nearest);
    free(radii);
    return ok;
}

static size_t nearest_other(const Summaries *clusters, const double *factors, size_t from,
                            double *distance) {
    size_t nearest = from;
    *distance = INFINITY;
    for (size_t i = 0; i < clusters->count; i++) {
        double here = squared_distance(summary_mean(clusters, from), summary_mean(clusters, i),
                                       factors, clusters->width);
        if (i != from && here < *distance) *distance = here, nearest = i;
    }
    return nearest;
}

/* What the cluster of a typical row is like. */
typedef struct Typical {
    double weight, radius; /* the radius is squared */
    double total;          /* the weight of all clusters */
} Typical;

static Typical find_typical(const Summaries *clusters, const double *factors) {
    double total = summaries_weight(clusters), weight = 0, logarithm = 0;
    for (size_t i = 0; i < clusters->count; i++) {
        double share = clusters->weights[i] / total;
        weight += share * clusters->weights[i];
        logarithm += share * log(MAX(squared_radius(clusters, i, factors), DBL_MIN));
    }
    return (Typical){weight, exp(logarithm), total};
}

/* The squared error of cluster `a` along the line to `b`, in units of its length. */
static double error_along(const Summaries *pieces, const uint32_t *groups,
                          const Summaries *clusters, const double *factors, size_t a, size_t b,
                          double distance) {
    double error = 0;
    for (size_t i = 0; i < pieces->count; i++) {
        if (groups[i] != a) continue;
        const double *center = summary_mean(clusters, a);
        double offset = 0;
        for (size_t column = 0; column < pieces->width; column++) {
            double axis = (summary_mean(clusters, a)[column] - summary_mean(clusters, b)[column]) *
                          factors[column] / distance * factors[column];
            offset += axis * (summary_mean(pieces, i)[column] - center[column]);
            error += axis * summary_errors(pieces, i)[column] * axis;
        }
        error += pieces->weights[i] * offset * offset;
    }
    return error;
}

typedef struct Pair {
    size_t a, b;
    double distance;         /* squared */
    double a_along, b_along; /* their errors along the line between them */
} Pair;

static bool is_one_hump(const Summaries *clusters, const double *factors, Pair pair,
                        Typical typical) {
    double weight = clusters->weights[pair.a] + clusters->weights[pair.b];
    double p = clusters->weights[pair.a] / weight, q = clusters->weights[pair.b] / weight;
    double radius = squared_radius(clusters, pair.a, factors);
    if (p < q && TAIL_DEVIATIONS * TAIL_DEVIATIONS * pair.a_along > clusters->weights[pair.a] &&
        radius <= DIFFUSE_RADIUS * typical.radius)
        return true;
    double between = p * q * pair.distance, most = SMALL_RADIUS * typical.radius;
    bool small = between * (double)clusters->width < most &&
                 between + p * radius + q * squared_radius(clusters, pair.b, factors) < most;
    double gain = log1p(p * q * weight / (pair.a_along + pair.b_along)) / 2;
    gain -= CHANCE_GAIN * log(MAX(weight, 1)) / MAX(weight, 1);
    return gain < (small ? SMALL_HUMP : HUMP) * -(p * log(p) + q * log(q));
}

bool join_humps(const Summaries *pieces, const uint32_t *groups, const Summaries *clusters,
                const double *factors, uint32_t *merged) {
    bool any = false;
    Typical typical = find_typical(clusters, factors);
    for (size_t i = 0; i < clusters->count; i++) merged[i] = NO_GROUP;
    for (uint32_t a = 0; a < clusters->count; a++) {
        double distance;
        size_t b = nearest_other(clusters, factors, a, &distance);
        if (b == a || merged[a] != NO_GROUP || merged[b] != NO_GROUP) continue;
        double own = error_along(pieces, groups, clusters, factors, a, b, distance);
        double other = error_along(pieces, groups, clusters, factors, b, a, distance);
        if (!is_one_hump(clusters, factors, (Pair){a, b, distance, own, other}, typical)) continue;
        merged[a] = merged[b] = a;
        any = true;
    }
    for (uint32_t i = 0; i < clusters->count; i++)
        if (merged[i] == NO_GROUP) merged[i] = i;
    return any;
}

static bool is_diffuse(const Summaries *clusters, const double *factors, size_t index,
                       Typical typical) {
    double radius = squared_radius(clusters, index, factors), distance;
    double weight = clusters->weights[index];
    double ratio = weight > TAIL_SHARE * typical.total ? NOISE_RADIUS : DIFFUSE_RADIUS;
    if (weight > DIFFUSE_WEIGHT * typical.weight || radius <= ratio * typical.radius) return false;
    nearest_other(clusters, factors, index, &distance);
    bool is_speck = weight <= TAIL_SHARE * typical.total && radius > NOISE_RADIUS * typical.radius;
    return distance < (is_speck ? SPECK_GAP : DIFFUSE_GAP) * radius;
}

bool set_outliers_aside(const Summaries *pieces, const double *factors, bool diffuse,
                        uint32_t *groups) {
    Summaries clusters = {.width = pieces->width};
    uint32_t *places = NEW(uint32_t, pieces->count);
    bool ok = places && summaries_pool(pieces, groups, pieces->count, factors, &clusters);
    Typical typical = find_typical(&clusters, factors);
    if (ok) number_groups(groups, pieces->count, pieces->count, places);
    double least = MIN(stray_weight(typical.total), typical.weight / 4);
    for (size_t group = 0; ok && group < pieces->count; group++) {
        size_t place = places[group];
        if (place != NO_GROUP && (clusters.weights[place] < least ||
                                  (diffuse && is_diffuse(&clusters, factors, place, typical))))
            places[group] = NO_GROUP;
    }
    for (size_t i = 0; ok && i < pieces->count; i++) groups[i] = places[groups[i]];
    summaries_free(&clusters);
    free(places);
    return ok;
}

/* The error that a piece adds to its cluster if it is far, and otherwise 0. */
static double far_error(const Summaries *pieces, size_t index, const Summaries *clusters,
                        size_t home, const double *factors) {
    double distance = squared_distance(summary_mean(pieces, index), summary_mean(clusters, home),
                                       factors, pieces->width);
    return distance > FAR_RADIUS * squared_radius(clusters, home, factors)
               ? distance * pieces->weights[index]
               : 0;
}

bool set_far_pieces_aside(const Summaries *pieces, const double *factors, uint32_t *groups,
                          bool *any) {
    Summaries clusters = {.width = pieces->width};
    uint32_t *places = NEW(uint32_t, pieces->count);
    double *errors = NEW(double, pieces->count);
    bool ok = places && errors && summaries_pool(pieces, groups, pieces->count, factors, &clusters);
    if (ok) number_groups(groups, pieces->count, pieces->count, places);
    for (size_t i = 0; ok && i < pieces->count; i++)
        if (groups[i] != NO_GROUP)
            errors[groups[i]] += far_error(pieces, i, &clusters, places[groups[i]], factors);
    *any = false;
    for (size_t i = 0; ok && i < pieces->count; i++) {
        if (groups[i] == NO_GROUP) continue;
        size_t home = places[groups[i]];
        if (errors[groups[i]] <= FAR_SHARE * summary_error(&clusters, home, factors) ||
            far_error(pieces, i, &clusters, home, factors) == 0)
            continue;
        groups[i] = NO_GROUP;
        *any = true;
    }
    summaries_free(&clusters);
    free(places);
    free(errors);
    return ok;
}
