/* What a site keeps for each group and column. Without --by there is one group, the missing one.
 * Columns are counted numbers first, then texts. */
#pragma once

#include "base/view.h"
#include "methods/stats/loans.h"
#include "methods/stats/plan.h"
#include "sketch/distinct.h"
#include "sketch/frequent.h"
#include "sketch/moments.h"
#include "sketch/quantiles.h"

/* A group's tallies: its rows, the age that its weights stand at, and each text column's count. */
enum { TALLY_ROWS, TALLY_AGE, TALLY_TEXTS };

typedef struct Summary {
    Needs needs;
    size_t numbers, texts;
    uint64_t rows; /* whatever they now weigh */
    double age;    /* halvings of weight so far; a group catches up when it is next touched */
    Groups groups;
    size_t count; /* of groups that have their cells */

    /* Group after group. Those that the statistics do not need are NULL or have no width. */
    double *tallies;
    MomentTable moments;
    Quantiles *quantiles; /* number columns only */
    Distinct *distinct;
    Frequent *frequent;
    size_t tally_capacity, quantile_capacity, distinct_capacity, frequent_capacity;

    bool borrows_quantiles; /* as a summary of a view does */
    Loans loans;
} Summary;

/* NULL when memory runs out. */
Summary *summary_new(const Context *context, Needs needs);
void summary_free(Summary *summary);

/* Makes empty cells for the groups that have none. */
bool summary_extend(Summary *summary, Error *error);

bool summary_add(const Context *context, Summary *summary, const ShoalRows *rows, Error *error);
void summary_decay(Summary *summary, double factor);

/* `from` keeps at least what `into` needs. */
bool summary_merge(const Context *context, Summary *into, const Summary *from, double weight,
                   Error *error);

/* A new summary of all the parts, which must outlast it, with every weight up to date; NULL on
 * failure. */
Summary *summary_of_view(const Context *context, const View *view, Needs needs, Error *error);

/* Leaves `sorted` alone if there is no sketch. False when memory runs out. */
bool summary_read_quantiles(const Summary *summary, size_t group, size_t column, Points *sorted);

bool summary_pack(const Summary *summary, Buffer *out, Error *error);
bool summary_unpack(const Context *context, Summary *summary, ShoalText bytes, Error *error);

static inline size_t summary_width(const Summary *summary) {
    return summary->numbers + summary->texts;
}

static inline double *summary_tallies(const Summary *summary, size_t group) {
    return summary->tallies + group * (TALLY_TEXTS + summary->texts);
}

/* The end of the stretch of rows, from `first`, that share a group. NULL `groups` are all one. */
static inline size_t stretch_end(const uint32_t *groups, size_t first, size_t count) {
    if (!groups) return count;
    size_t end = first + 1;
    while (end < count && groups[end] == groups[first]) end++;
    return end;
}

/* NULL for rows too few to be worth a thread. */
static inline Pool *pool_for_rows(const Context *context, const Summary *summary,
                                  const ShoalRows *rows) {
    enum { LEAST_CELLS = 512 };
    return rows->count * summary_width(summary) >= LEAST_CELLS ? context->pool : NULL;
}
