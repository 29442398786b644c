#include "numeric/eigen.h"

#include "base/random.h"
#include "numeric/jacobi.h"
#include "numeric/panel.h"

#include <math.h>
#include <string.h>

enum { SPARE_VECTORS = 4, MOST_DEGREE = 24, NODES_AN_ITEM = 2048 };

/* A block holds `panels` panels one after another, each with a row for every node of the rung. */
typedef struct Solver {
    const Context *context;
    const PanelKernels *kernels;
    size_t k, panels, size; /* size = panels x PANEL vectors */
    Graph walk;             /* the rung in hand, with D^-1/2 A D^-1/2 for weights */
    double *roots;          /* of its volumes */
    double *block, *spare;
    double *values;                                        /* Ritz values */
    double *gram, *projected, *basis, *vectors, *rotation; /* size x size */
    size_t degree;
    double floor; /* the filter damps the eigenvalues from here to 2 */
} Solver;

static double *panel_of(const Solver *solver, double *block, size_t panel) {
    return block + panel * solver->walk.count * PANEL;
}

static double *entry_of(const Solver *solver, size_t node, size_t vector) {
    return panel_of(solver, solver->block, vector / PANEL) + node * PANEL + vector % PANEL;
}

static void swap_blocks(Solver *solver) {
    double *block = solver->block;
    solver->block = solver->spare;
    solver->spare = block;
}

/* A small rung is not worth waking a thread for. */
static void for_each_panel(Solver *solver, PoolWork *work) {
    if (solver->walk.count >= 512) pool_run(solver->context->pool, solver->panels, work, solver);
    else
        for (size_t panel = 0; panel < solver->panels; panel++) work(solver, panel);
}

static void take_graph(Solver *solver, const Graph *graph) {
    Graph *walk = &solver->walk;
    walk->count = graph->count;
    walk->start = graph->start;
    walk->target = graph->target;
    for (size_t node = 0; node < graph->count; node++)
        solver->roots[node] = sqrt(graph->volume[node]);
    for (size_t node = 0; node < graph->count; node++) {
        walk->inner[node] = graph->inner[node] / graph->volume[node];
        FOR_EACH_EDGE(edge, graph, node)
        walk->weight[edge] =
            graph->weight[edge] / (solver->roots[node] * solver->roots[graph->target[edge]]);
    }
}

/* ---- The filter ---- */

typedef struct StepWork {
    const Solver *solver;
    PanelStep step;
} StepWork;

static void step_item(void *argument, size_t item) {
    const StepWork *work = argument;
    const Graph *walk = &work->solver->walk;
    size_t first = item * NODES_AN_ITEM;
    work->solver->kernels->step(walk, &work->step, first, MIN(first + NODES_AN_ITEM, walk->count));
}

static void run_step(const Solver *solver, PanelStep step) {
    StepWork work = {solver, step};
    size_t items = (solver->walk.count + NODES_AN_ITEM - 1) / NODES_AN_ITEM;
    pool_run(solver->context->pool, items, step_item, &work);
}

/* Applies the Chebyshev polynomial, of even degree, and leaves L times the result in `spare`. */
static void filter_panel(void *argument, size_t panel) {
    const Solver *solver = argument;
    double *even = panel_of(solver, solver->block, panel);
    double *odd = panel_of(solver, solver->spare, panel);
    double slope = 2 / (2 - solver->floor), shift = slope - 1;
    for (size_t degree = 0; degree < solver->degree; degree += 2) {
        double twice = degree ? 2 : 1;
        run_step(solver, (PanelStep){even, odd, twice * slope, twice * shift, 1 - twice});
        run_step(solver, (PanelStep){odd, even, 2 * slope, 2 * shift, -1});
    }
    run_step(solver, (PanelStep){even, odd, -1, 1, 0});
}

/* The degree that lifts the lowest eigenvector about a hundredfold over the damped ones. */
static void choose_filter(Solver *solver, double floor) {
    solver->floor = fmin(fmax(floor, 1e-6), 1);
    size_t half = (size_t)(2 / sqrt(solver->floor)) + 1;
    solver->degree = MIN(2 * half, (size_t)MOST_DEGREE);
}

/* ---- Rayleigh-Ritz ---- */

/* Fills in the lower triangles, panel by panel. */
static void project_panel(void *argument, size_t item) {
    const Solver *solver = argument;
    size_t panel = solver->panels - 1 - item, count = solver->walk.count, size = solver->size;
    const double *left = panel_of(solver, solver->block, panel);
    for (size_t other = 0; other <= panel; other++) {
        size_t corner = (panel * size + other) * PANEL;
        solver->kernels->products(left, panel_of(solver, solver->block, other), count,
                                  solver->gram + corner, size);
        solver->kernels->products(left, panel_of(solver, solver->spare, other), count,
                                  solver->projected + corner, size);
    }
}

static void rotate_panel(void *argument, size_t panel) {
    const Solver *solver = argument;
    solver->kernels->combine(solver->block, solver->panels, solver->walk.count,
                             solver->rotation + panel * PANEL,
                             panel_of(solver, solver->spare, panel));
}

static double dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t at = 0; at < count; at++) sum += a[at] * b[at];
    return sum;
}

/* Row i of `basis` gets the mix of vectors 0 to i that is orthonormal to the earlier rows: the
 * inverse of the Gram matrix's Cholesky factor. A dependent vector gets a row of zeros. */
static void orthonormalise(Solver *solver) {
    size_t size = solver->size;
    memset(solver->basis, 0, size * size * sizeof(double));
    for (size_t row = 0; row < size; row++) {
        const double *products = solver->gram + row * size;
        double *mix = solver->basis + row * size, left = products[row];
        mix[row] = 1;
        for (size_t earlier = 0; earlier < row; earlier++) {
            const double *other = solver->basis + earlier * size;
            double along = dot(other, products, earlier + 1);
            for (size_t at = 0; at <= earlier; at++) mix[at] -= along * other[at];
            left -= along * along;
        }
        double factor = left > 1e-11 * products[row] ? 1 / sqrt(left) : 0;
        for (size_t at = 0; at <= row; at++) mix[at] *= factor;
    }
}

/* out = a b', where b is lower triangular. */
static void times_transposed(const double *a, const double *b, size_t size, double *out) {
    for (size_t row = 0; row < size; row++)
        for (size_t column = 0; column < size; column++)
            out[column * size + row] = dot(a + row * size, b + column * size, column + 1);
}

static void rayleigh_ritz(Solver *solver) {
    size_t size = solver->size;
    double *projected = solver->projected;
    for_each_panel(solver, project_panel);
    for (size_t row = 0; row < size; row++)
        for (size_t column = 0; column < row; column++)
            projected[column * size + row] = projected[row * size + column];
    orthonormalise(solver);
    times_transposed(projected, solver->basis, size, solver->gram);
    times_transposed(solver->gram, solver->basis, size, projected);
    for (size_t row = 0; row < size; row++)
        if (solver->basis[row * (size + 1)] == 0) projected[row * (size + 1)] = 2;
    jacobi_eigen(projected, size, solver->values, solver->vectors);
    memset(solver->rotation, 0, size * size * sizeof(double));
    for (size_t vector = 0; vector < size; vector++)
        for (size_t row = 0; row < size; row++)
            for (size_t at = 0; at <= row; at++)
                solver->rotation[at * size + vector] +=
                    solver->vectors[vector * size + row] * solver->basis[row * size + at];
    for_each_panel(solver, rotate_panel);
    swap_blocks(solver);
}

/* Stops once a round lowers the wanted values by little, measured against the next one. */
static void iterate(Solver *solver, int rounds) {
    double before = INFINITY;
    for (int round = 0; round < rounds; round++) {
        choose_filter(solver, solver->values[solver->size - 1]);
        for_each_panel(solver, filter_panel);
        rayleigh_ritz(solver);
        double sum = 0;
        for (size_t vector = 0; vector < solver->k; vector++) sum += solver->values[vector];
        if (before - sum < 0.02 * solver->values[solver->k]) return;
        before = sum;
    }
}

/* ---- Starting ---- */

static void start_block(Solver *solver, const uint32_t *labels) {
    Random random = {solver->context->settings.seed};
    for (size_t node = 0; node < solver->walk.count; node++) {
        for (size_t vector = 0; vector < solver->size; vector++)
            *entry_of(solver, node, vector) = labels && vector < solver->k
                                                  ? solver->roots[node] * (labels[node] == vector)
                                                  : random_unit(&random) - 0.5;
    }
    solver->values[solver->size - 1] = labels ? 0.1 : 0.5;
}

/* Copies each coarse node's entries to its members, as functions on the graph. */
static void prolong(Solver *solver, const Rung *from, const Rung *to) {
    size_t count = to->graph.count;
    for (size_t node = 0; node < count; node++) {
        size_t above = node;
        for (const Rung *rung = to; rung != from; rung = rung->coarser) above = rung->parent[above];
        double factor = sqrt(to->graph.volume[node] / from->graph.volume[above]);
        for (size_t panel = 0; panel < solver->panels; panel++) {
            const double *source = entry_of(solver, above, panel * PANEL);
            double *row = solver->spare + (panel * count + node) * PANEL;
            for (size_t lane = 0; lane < PANEL; lane++) row[lane] = factor * source[lane];
        }
    }
    swap_blocks(solver);
    take_graph(solver, &to->graph);
}

static void climb_down(Solver *solver, const Rung *finest) {
    const Rung *rung = finest;
    while (rung->coarser && rung->coarser->graph.count >= 4 * solver->size) rung = rung->coarser;
    take_graph(solver, &rung->graph);
    start_block(solver, NULL);
    iterate(solver, 8);
    while (rung->finer) {
        const Rung *next = rung->finer;
        while (next->finer && next->graph.count < 3 * rung->graph.count) next = next->finer;
        prolong(solver, rung, next);
        rung = next;
        iterate(solver, 3);
    }
}

static bool solver_allocate(Solver *solver, const Graph *graph, Arena *arena) {
    size_t size = solver->size;
    solver->walk.weight = ARENA_NEW(arena, double, graph->start[graph->count]);
    solver->walk.inner = ARENA_NEW(arena, double, graph->count);
    solver->roots = ARENA_NEW(arena, double, graph->count);
    solver->block = ARENA_NEW(arena, double, (graph->count * size));
    solver->spare = ARENA_NEW(arena, double, (graph->count * size));
    solver->values = ARENA_NEW(arena, double, size);
    double **squares[] = {&solver->gram, &solver->projected, &solver->basis, &solver->vectors,
                          &solver->rotation};
    for (size_t at = 0; at < COUNT_OF(squares); at++)
        *squares[at] = ARENA_NEW(arena, double, (size * size));
    return !arena->failed;
}

bool eigen_lowest(const Context *context, const Rung *finest, size_t k, const uint32_t *labels,
                  Arena *arena, Eigenvectors *found) {
    const Graph *graph = &finest->graph;
    size_t panels = (k + SPARE_VECTORS + PANEL - 1) / PANEL;
    Solver solver = {.context = context,
                     .kernels = panel_kernels(context->simd),
                     .k = k,
                     .panels = panels,
                     .size = panels * PANEL};
    *found = (Eigenvectors){k, ARENA_NEW(arena, double, k),
                            ARENA_NEW(arena, double, (graph->count * k))};
    Arena scratch = {0};
    bool ok = !arena->failed && solver_allocate(&solver, graph, &scratch);
    if (ok && labels) {
        take_graph(&solver, graph);
        start_block(&solver, labels);
        iterate(&solver, 2);
    } else if (ok) {
        climb_down(&solver, finest);
    }
    for (size_t node = 0; ok && node < graph->count; node++)
        for (size_t vector = 0; vector < k; vector++)
            found->vectors[node * k + vector] = *entry_of(&solver, node, vector);
    if (ok) memcpy(found->values, solver.values, k * sizeof(double));
    arena_free(&scratch);
    return ok;
}
