/* Cuts a cluster among nodes by recursive bisection. */
#include "base/memory.h"
#include "base/random.h"
#include "model/placement_state.h"

#include <math.h>

enum { ROWS_FOR_AXES = 16 };

/* A later column must be this much wider to be chosen, so that sites choose alike for a round
 * cluster. */
#define CLEARLY_WIDER 1.25
#define MOST_ASPECT 1e6

typedef struct Cutter {
    const double *numbers;
    size_t width;
    Axes axes;
    ShoalLabel *labels;
    Random random;
} Cutter;

static double spread_of(const Cutter *cutter, const Member *members, size_t count, size_t column) {
    double mean = 0, error = 0;
    for (size_t at = 0; at < count; at++) {
        double value = cutter->numbers[members[at].row * cutter->width + column];
        double gap = value - mean;
        mean += gap / (double)(at + 1);
        error += gap * (value - mean);
    }
    return sqrt(error);
}

static Axes widest_columns(const Cutter *cutter, const double *factors, const Member *members,
                           size_t count) {
    Axes axes = {0};
    double first = 0, second = 0;
    for (uint32_t column = 0; column < cutter->width; column++) {
        double spread = spread_of(cutter, members, count, column) * factors[column];
        if (spread > CLEARLY_WIDER * first) {
            axes = (Axes){.columns = {column, axes.columns[0]}};
            second = first;
            first = spread;
        } else if (spread > CLEARLY_WIDER * second) {
            axes.columns[1] = column;
            second = spread;
        }
    }
    if (first > 0)
        axes.aspect = first < CLEARLY_WIDER * second ? 1 : fmin(first / second, MOST_ASPECT);
    return axes;
}

static bool precedes(Member a, Member b) {
    return a.key < b.key || (a.key == b.key && a.row < b.row);
}

/* Brings the `wanted` lowest members to the front. */
static void select_lowest(Member *members, size_t count, size_t wanted, Random *random) {
    while (wanted > 0 && wanted < count) {
        size_t chosen = random_below(random, count), lower = 0;
        Member pivot = members[chosen];
        members[chosen] = members[count - 1];
        for (size_t at = 0; at + 1 < count; at++) {
            Member member = members[at];
            members[at] = members[lower];
            members[lower] = member;
            lower += precedes(member, pivot);
        }
        members[count - 1] = members[lower];
        members[lower] = pivot;
        if (wanted <= lower) {
            count = lower;
        } else {
            members += lower + 1;
            count -= lower + 1;
            wanted -= lower + 1;
        }
    }
}

static size_t rows_in(const Lot *lots, size_t count) {
    size_t rows = 0;
    for (size_t at = 0; at < count; at++) rows += lots[at].rows;
    return rows;
}

static void bisect(Cutter *cutter, Member *members, const Lot *lots, size_t lot_count,
                   double aspect) {
    size_t count = rows_in(lots, lot_count), half = lot_count / 2, lower = rows_in(lots, half);
    if (lot_count == 1) {
        for (size_t at = 0; at < count; at++)
            cutter->labels[members[at].row].node = (int32_t)lots->node;
        return;
    }
    size_t column = cutter->axes.columns[aspect < 1];
    for (size_t at = 0; at < count; at++)
        members[at].key = cutter->numbers[members[at].row * cutter->width + column];
    select_lowest(members, count, lower, &cutter->random);
    aspect = aspect < 1 ? aspect * 2 : aspect / 2;
    bisect(cutter, members, lots, half, aspect);
    bisect(cutter, members + lower, lots + half, lot_count - half, aspect);
}

void split_by_locality(const ShoalRows *rows, size_t width, const double *factors, Axes *axes,
                       Member *members, const Lot *lots, size_t lot_count, ShoalLabel *labels) {
    Cutter cutter = {rows->numbers, width, *axes, labels, {0}};
    size_t count = rows_in(lots, lot_count);
    if (lot_count > 1 && axes->aspect == 0) {
        cutter.axes = widest_columns(&cutter, factors, members, count);
        if (count >= ROWS_FOR_AXES) *axes = cutter.axes;
    }
    bisect(&cutter, members, lots, lot_count, fmax(cutter.axes.aspect, 1));
}
