/* Percentile sketches that stay in the summaries they belong to, and are merged only as they are
 * read. A result of many groups then needs no second copy of them all. */
#pragma once

#include "sketch/quantiles.h"

/* One summary's sketches of one group, a column after another. */
typedef struct Loan {
    const Quantiles *sketches;
    double weight;
    size_t exact_limit;
    size_t next; /* a group's loans form a ring */
} Loan;

/* Start from {0}. */
typedef struct Loans {
    Loan *items;
    size_t *lasts; /* each group's newest loan, counted from 1; or 0 */
    size_t count, capacity, group_count, group_capacity;
} Loans;

/* These fail only when memory runs out. */
bool loans_add(Loans *loans, size_t group, Loan loan);

/* Leaves `sorted` alone if the group has no loan. */
bool loans_read(const Loans *loans, size_t group, size_t column, Points *sorted);

void loans_free(Loans *loans);
