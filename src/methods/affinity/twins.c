#include "methods/affinity/twins.h"

#include "numeric/neighbours.h"
#include "numeric/select.h"

#include <math.h>

/* Chance makes this share of rows twins, and it takes ABUNDANT to show clusters. */
#define CHANCE 0.01
#define ABUNDANT 0.05

/* Of squared distances: twins are at least this much nearer to each other than to a third. */
#define LEAST_RATIO 9.0

/* Rows this close in the stream, as a share of all, may just be a sensor that repeats itself. */
#define RECENT 0.0625

static size_t count_twins(const Neighbours *found, double *ratios) {
    size_t count = found->count, twins = 0;
    for (size_t i = 0; i < count; i++)
        ratios[i] =
            found->distance[2 * i] > 0 ? found->distance[2 * i + 1] / found->distance[2 * i] : 1;
    double quartile = rough_quantile(ratios, count, 1, 0.25);
    double least = MAX(pow(quartile, log(CHANCE) / log(0.75)), LEAST_RATIO);
    for (size_t i = 0; i < count; i++)
        twins += found->distance[2 * i + 1] > least * found->distance[2 * i] &&
                 fabs((double)i - found->index[2 * i]) > RECENT * (double)count;
    return twins;
}

bool find_if_twins_abound(const Summaries *rows, const Context *context, const double *factors,
                          bool *abound) {
    Arena arena = {0};
    size_t count = rows->count, width = rows->width;
    double *scaled = ARENA_NEW(&arena, double, (count * width));
    double *ratios = ARENA_NEW(&arena, double, count);
    for (size_t row = 0; !arena.failed && row < count; row++)
        for (size_t column = 0; column < width; column++)
            scaled[row * width + column] =
                scaled_value(summary_mean(rows, row)[column], factors[column]);
    const NeighbourTree *tree = arena.failed ? NULL : neighbour_tree(scaled, count, width, &arena);
    Neighbours found;
    bool ok = tree && neighbours_within(context, tree, 2, &arena, &found);
    *abound = ok && found.k == 2 && (double)count_twins(&found, ratios) > ABUNDANT * (double)count;
    arena_free(&arena);
    return ok;
}
