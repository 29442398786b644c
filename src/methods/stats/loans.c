#include "methods/stats/loans.h"

#include <stdlib.h>

bool loans_add(Loans *loans, size_t group, Loan loan) {
    if (!RESERVE(loans->items, loans->capacity, loans->count + 1) ||
        !RESERVE(loans->lasts, loans->group_capacity, group + 1))
        return false;
    while (loans->group_count <= group) loans->lasts[loans->group_count++] = 0;
    size_t last = loans->lasts[group];
    loan.next = last ? loans->items[last - 1].next : loans->count;
    if (last) loans->items[last - 1].next = loans->count;
    loans->items[loans->count] = loan;
    loans->lasts[group] = ++loans->count;
    return true;
}

bool loans_read(const Loans *loans, size_t group, size_t column, Points *sorted) {
    if (group >= loans->group_count || !loans->lasts[group]) return true;
    const Loan *last = &loans->items[loans->lasts[group] - 1], *loan = last;
    Quantiles merged = {0};
    bool done;
    do {
        loan = &loans->items[loan->next];
        done = quantiles_merge(&merged, &loan->sketches[column], loan->weight, loan->exact_limit);
    } while (done && loan != last);
    done = done && quantiles_read(&merged, sorted);
    quantiles_free(&merged);
    return done;
}

void loans_free(Loans *loans) {
    free(loans->items);
    free(loans->lasts);
}
