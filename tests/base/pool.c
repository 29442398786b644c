#include "base/pool.h"

#include <criterion/criterion.h>

enum { SIDE = 40 };

typedef struct {
    Pool *pool;
    int visits[SIDE][SIDE];
} Grid;

static void visit_cell(void *row, size_t column) {
    ((int *)row)[column]++;
}

static void visit_row(void *argument, size_t row) {
    Grid *grid = argument;
    pool_run(grid->pool, SIDE, visit_cell, grid->visits[row]);
}

Test(pool, nested_work_runs_each_item_once) {
    for (size_t threads = 1; threads <= 5; threads++) {
        Grid grid = {.pool = pool_new(threads)};
        pool_run(grid.pool, SIDE, visit_row, &grid);
        for (int cell = 0; cell < SIDE * SIDE; cell++)
            cr_assert_eq(grid.visits[cell / SIDE][cell % SIDE], 1);
        pool_free(grid.pool);
    }
}

Test(pool, background_work_is_done_once_waited_for) {
    Pool *pool = pool_new(3);
    PoolTask tasks[SIDE];
    int visits[SIDE] = {0};
    for (int i = 0; i < SIDE; i++) pool_start(pool, &tasks[i], visit_cell, &visits[i]);
    for (int i = 0; i < SIDE; i++) {
        pool_wait(pool, &tasks[i]);
        cr_assert_eq(visits[i], 1);
    }
    pool_free(pool);
}
