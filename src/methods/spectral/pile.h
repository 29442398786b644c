/* Samples and new rows heaped together, with equal rows as one point, on their way to a new sample.
 * A pile points into what was added to it. False means that memory ran out. */
#pragma once

#include "methods/spectral/sample.h"

/* One row or summary that was added. */
typedef struct Entry {
    const double *mean, *errors; /* `errors` is NULL for a row */
    double weight, factor;       /* the factor is in the weight, but not in the errors */
    uint32_t point;
} Entry;

typedef struct Pile {
    const Context *context;
    Arena *arena;
    size_t width, count;
    const double **rows; /* of the points */
    Mark *marks;
    double *points; /* the rows in the model's scale, after pile_scale */
    Entry *entries;
    size_t entry_count;
    uint32_t *slots; /* a hash table of points, counted from 1 */
    size_t slot_count;
} Pile;

/* `capacity` is the most entries that it will get. */
bool pile_init(Pile *pile, const Context *context, size_t capacity, Arena *arena);

/* Unless `with_pieces`, the sample's rows come in as unsolved. */
void pile_add_sample(Pile *pile, const Sample *sample, double factor, bool with_pieces);

/* Gives each row's point in `points`, or NO_NODE if it has a missing value. */
void pile_add_batch(Pile *pile, const Batch *batch, uint32_t *points);

bool pile_scale(Pile *pile, const double *factors);

/* Sets each point's piece, starting warm from the ones they have. `scale` is carried and updated.
 */
bool pile_solve(Pile *pile, double *scale);

/* Replaces the sample's rows, which the pile may point into, with at most about `budget` points.
 * If there are more than that, the pile must be scaled. */
bool pile_thin(const Pile *pile, size_t budget, Sample *sample);

/* The weight of the sample's rows that have a piece. */
double solved_weight(const Sample *sample);
