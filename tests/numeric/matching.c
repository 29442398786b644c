#include "numeric/matching.h"
#include "base/memory.h"
#include "base/random.h"

#include <criterion/criterion.h>
#include <math.h>

static double best_total(const double *gains, size_t rows, size_t columns, unsigned taken) {
    if (rows == 0) return 0;
    double best = best_total(gains + columns, rows - 1, columns, taken);
    for (size_t column = 0; column < columns; column++) {
        if (taken >> column & 1) continue;
        double rest = best_total(gains + columns, rows - 1, columns, taken | 1U << column);
        best = fmax(best, gains[column] + rest);
    }
    return best;
}

Test(matching, equals_a_full_search_on_rectangles) {
    Random random = {1};
    for (int round = 0; round < 400; round++) {
        size_t rows = random_below(&random, 7), columns = random_below(&random, 7), pairs = 0;
        double gains[36] = {0}, total = 0;
        for (size_t at = 0; at < rows * columns; at++) gains[at] = (double)random_below(&random, 9);
        uint32_t partner[6];
        unsigned taken = 0;
        cr_assert(match_best(gains, rows, columns, partner));
        for (size_t row = 0; row < rows; row++) {
            if (partner[row] == UNMATCHED) continue;
            cr_assert_not(taken >> partner[row] & 1);
            taken |= 1U << partner[row];
            total += gains[row * columns + partner[row]];
            pairs++;
        }
        cr_assert_eq(pairs, MIN(rows, columns));
        cr_assert_eq(total, best_total(gains, rows, columns, 0));
    }
}
