#include "numeric/cells.h"

#include "numeric/select.h"

#include <math.h>

enum { PROBES = 64 };

typedef struct Ordering {
    Points points;
    uint32_t *members;
    size_t cell_size;
} Ordering;

typedef struct Cell {
    size_t first, count;
} Cell;

static double value_at(const Ordering *order, size_t place, size_t column) {
    return order->points.values[order->members[place] * order->points.width + column];
}

static size_t widest_column(const Ordering *order, Cell cell) {
    size_t widest = 0, step = MAX(cell.count / PROBES, 1);
    double most = -1;
    for (size_t column = 0; column < order->points.width; column++) {
        double sum = 0;
        for (size_t i = cell.first + step; i < cell.first + cell.count; i += step)
            sum += fabs(value_at(order, i, column) - value_at(order, i - step, column));
        sum *= order->points.scale[column];
        if (sum > most) most = sum, widest = column;
    }
    return widest;
}

static void cut(const Ordering *order, Cell cell) {
    if (cell.count <= order->cell_size) return;
    size_t cells = (cell.count - 1) / MAX(order->cell_size, 1) + 1;
    size_t half = cells / 2 * order->cell_size;
    select_lowest(order->members + cell.first, cell.count, half,
                  order->points.values + widest_column(order, cell), order->points.width);
    cut(order, (Cell){cell.first, half});
    cut(order, (Cell){cell.first + half, cell.count - half});
}

void order_in_cells(Points points, size_t cell_size, uint32_t *members) {
    for (uint32_t i = 0; i < points.count; i++) members[i] = i;
    cut(&(Ordering){points, members, cell_size}, (Cell){0, points.count});
}
