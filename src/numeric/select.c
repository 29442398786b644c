#include "numeric/select.h"

#include "base/memory.h"
#include "base/random.h"

#include <math.h>

/* Moves the members under the pivot to the front, without a branch on the data. */
static size_t move_lower(uint32_t *members, size_t count, const double *values, size_t stride,
                         double pivot) {
    size_t lower = 0;
    for (size_t at = 0; at < count; at++) {
        uint32_t member = members[at];
        members[at] = members[lower];
        members[lower] = member;
        lower += values[member * stride] < pivot;
    }
    return lower;
}

void select_lowest(uint32_t *members, size_t count, size_t rank, const double *values,
                   size_t stride) {
    Random random = {count};
    while (rank > 0 && rank < count) {
        double pivot = values[members[random_below(&random, count)] * stride];
        size_t lower = move_lower(members, count, values, stride, pivot);
        if (lower == 0) {
            lower = move_lower(members, count, values, stride, nextafter(pivot, INFINITY));
            if (lower == 0 || lower >= rank) return;
        }
        if (lower >= rank) {
            count = lower;
        } else {
            members += lower;
            count -= lower;
            rank -= lower;
        }
    }
}

double select_share(uint32_t *members, size_t count, double share, const double *values,
                    size_t stride) {
    size_t rank = MIN((size_t)(share * (double)count), count - 1) + 1;
    select_lowest(members, count, rank, values, stride);
    double highest = -INFINITY;
    for (size_t at = 0; at < rank; at++) highest = MAX(highest, values[members[at] * stride]);
    return highest;
}

double rough_quantile(const double *values, size_t count, size_t stride, double share) {
    uint32_t members[255] = {0};
    size_t taken = MIN(count, COUNT_OF(members));
    for (size_t at = 0; at < taken; at++) members[at] = (uint32_t)(at * count / taken);
    return select_share(members, taken, share, values, stride);
}
