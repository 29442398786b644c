/* A mergeable set of weighted summaries of rows.
 *
 * Everything stored is in the input's units, so a scale can be revised without losing history.
 * Where distances matter, `factors` multiplies each column first. A function that gives false
 * without an Error has run out of memory.
 */
#pragma once

#include "base/view.h"
#include "numeric/nearest.h"
#include "numeric/ward.h"

/* Start from (Summaries){.width = columns}. Weights are positive. */
typedef struct Summaries {
    size_t width, count, capacity;
    double *weights;
    double *means;     /* count x width */
    double *errors;    /* count x width: the weighted squared error about the mean */
    double *exemplars; /* count x width: a real row near the mean */
} Summaries;

/* Lighter summaries are dropped, so that products of weights never underflow. */
#define LEAST_WEIGHT 1e-100

/* In an assignment, marks what belongs to no group. */
#define NO_GROUP NO_CENTER

static inline double *summary_mean(const Summaries *set, size_t index) {
    return set->means + index * set->width;
}

static inline double *summary_errors(const Summaries *set, size_t index) {
    return set->errors + index * set->width;
}

static inline double *summary_exemplar(const Summaries *set, size_t index) {
    return set->exemplars + index * set->width;
}

static inline Points summary_points(const Summaries *set, const double *factors) {
    return (Points){set->means, set->count, set->width, factors};
}

/* One summary's squared error over all columns. */
static inline double summary_error(const Summaries *set, size_t index, const double *factors) {
    const double *errors = summary_errors(set, index);
    double sum = 0;
    for (size_t column = 0; column < set->width; column++)
        sum += errors[column] * factors[column] * factors[column];
    return sum;
}

/* Leaves the set empty and ready for use. */
void summaries_free(Summaries *set);
bool summaries_reserve(Summaries *set, size_t count);
double summaries_weight(const Summaries *set);

/* ---- Adding ---- */

bool row_is_complete(const double *row, size_t width);

/* A summary of one complete row. */
bool summaries_add_row(Summaries *set, const double *row, double weight);

/* A summary of weight 1 for each complete row. */
bool summaries_add_rows(Summaries *set, const double *rows, size_t count);

/* Copies summaries of another set, their weights multiplied by `factor`; any that fade to nothing
 * are left out. */
bool summaries_add_one(Summaries *set, const Summaries *other, size_t index, double factor);
bool summaries_add_all(Summaries *set, const Summaries *other, double factor);

/* Finds the set inside a method's summary. */
typedef const Summaries *SummariesOf(const void *summary);

/* Adds the summaries of parts, such as all of a View's, with each part's weight applied. */
bool summaries_gather(Summaries *set, const Part *parts, size_t count, SummariesOf *summaries_of);

/* Folds each row, with weight 1, into the summary `targets` names; NO_GROUP skips a row.
 * `distances` holds each row's squared distance to its target's mean, or is NULL. It costs O(rows x
 * width). */
bool summaries_absorb(Summaries *set, const Context *context, const double *rows, size_t count,
                      const uint32_t *targets, const double *distances, const double *factors);

/* ---- Shrinking ---- */

/* Multiplies every weight, and drops the summaries left lighter than `least`. */
void summaries_decay(Summaries *set, double factor, double least);

/* Gives each group that has a member its place among those that do, and counts them. */
size_t number_groups(const uint32_t *groups, size_t count, size_t group_count, uint32_t *places);

/* Makes `pooled` hold one summary for each group that has a member, in the order of the groups.
 * NULL `groups` pools everything into one. The two sets must differ. */
bool summaries_pool(const Summaries *set, const uint32_t *groups, size_t group_count,
                    const double *factors, Summaries *pooled);

/* The same, in place. */
bool summaries_regroup(Summaries *set, const uint32_t *groups, size_t group_count,
                       const double *factors);

/* Merges by Ward's rule until at most `budget` are left, in time near linear in the count.
 * `price`, unless NULL, gets the squared error that the dearest merge added, or 0. */
bool summaries_reduce(Summaries *set, const Context *context, size_t budget, const double *factors,
                      double *price);

/* The same under tempered weights, so that a light summary far from the rest outlasts the detail
 * among heavy ones, however long the stream. */
bool summaries_thin(Summaries *set, const Context *context, size_t budget, const double *factors);

/* The square root of each weight above 1. NULL when memory runs out. */
double *summaries_tempered(const Summaries *set, Arena *arena);

/* Ward's merges under the given weights, cheapest first, within cells of `cell_size` neighbours:
 * the whole tree, if that is the count. NULL if the arena has failed or memory runs out. */
Merge *summaries_merges(const Summaries *set, const Context *context, const double *weights,
                        const double *factors, size_t cell_size, Arena *arena);

/* ---- Bytes ---- */

/* Appends a message that can be a `bytes` field of another. */
bool summaries_pack(const Summaries *set, Buffer *out, Error *error);

/* Replaces the content of a set whose width is known. It accepts only what is safe to compute on.
 */
bool summaries_unpack(Summaries *set, ShoalText bytes, Error *error);
