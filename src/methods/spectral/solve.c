#include "methods/spectral/solve.h"

#include "methods/spectral/divide.h"
#include "numeric/eigen.h"

#include <math.h>

enum {
    MOST_ESTIMATED = 40,
    FEW_POINTS = 12, /* too few for a graph to say how many groups there are */
    OFTEN_REPEATED = 3,
};

/* A gap marks real groups if it is this wide, and this much wider than an even spread gives. */
#define WIDE_GAP 1.7
#define PAST_EVEN 1.25

/* ---- How many groups ---- */

typedef struct Spectrum {
    const double *values;
    size_t count, nodes;
} Spectrum;

static bool find_spectrum(const Division *division, size_t wanted, Spectrum *spectrum) {
    Rung finest = {.graph = division->core->graph};
    size_t count = MIN(wanted, finest.graph.count);
    Eigenvectors found;
    if (!graph_coarsen(&finest, count, division->arena) ||
        !eigen_lowest(division->context, &finest, count, NULL, division->arena, &found))
        return false;
    *spectrum = (Spectrum){found.values, count, finest.graph.count};
    return true;
}

/* The ratio of eigenvalue k+1 to eigenvalue k. Values that are tiny beside the later ones, or for
 * a graph of this size, all count as zero. */
static double gap_after(const Spectrum *spectrum, size_t k) {
    if (k >= spectrum->count) return 1;
    const double *values = spectrum->values;
    double tiny = values[MIN(2 * k + 1, spectrum->count - 1)] / 20 + 0.1 / (double)spectrum->nodes;
    return (values[k] + tiny) / (values[k - 1] + tiny);
}

/* Points spread evenly along a line have the widest gaps: eigenvalue k+1 grows as k squared. */
static bool is_clear(const Spectrum *spectrum, size_t k) {
    if (k < 2 || gap_after(spectrum, k) < WIDE_GAP) return false;
    double even = (double)k / (double)(k - 1);
    return spectrum->values[k] > PAST_EVEN * even * even * spectrum->values[k - 1];
}

static bool estimate_k(const Division *division, size_t *k) {
    size_t most = MIN(division->core->graph.count / 5, (size_t)MOST_ESTIMATED);
    *k = MIN(division->core->component_count, MOST_PIECES / 2);
    if (*k >= most) return true;
    Spectrum spectrum;
    if (!find_spectrum(division, most + 4, &spectrum)) return false;
    double widest = 0;
    for (size_t tried = *k; tried <= most; tried++) {
        if (!is_clear(&spectrum, tried) || gap_after(&spectrum, tried) <= widest) continue;
        widest = gap_after(&spectrum, tried);
        *k = tried;
    }
    return true;
}

/* Islands take some of the k ids only if the core then falls more clearly into the rest. */
static bool count_islands(const Division *division, size_t k, size_t *islands) {
    size_t components = division->core->component_count;
    *islands = 0;
    if (components >= k || division->core->island_count == 0) return true;
    size_t most = MIN(division->core->island_count, k - components);
    if (k > MOST_EMBEDDED) {
        if (most == k - components) *islands = most;
        return true;
    }
    Spectrum spectrum;
    if (!find_spectrum(division, k + 6, &spectrum)) return false;
    for (size_t tried = 1; tried <= most; tried++) {
        size_t rest = k - tried;
        bool clear = rest == components || is_clear(&spectrum, rest);
        bool clearer = rest > 1 && gap_after(&spectrum, rest) > gap_after(&spectrum, k);
        if (clear && (clearer || !is_clear(&spectrum, k))) *islands = tried;
    }
    return true;
}

/* ---- Solving ---- */

/* The k for a problem that needs no graph, being either 1 or the number of points; otherwise 0. */
static size_t plain_k(const Problem *problem) {
    if (problem->k >= problem->count) return problem->count;
    if (problem->k) return problem->k == 1;
    if (problem->count > FEW_POINTS) return 0;
    for (size_t point = 0; point < problem->count; point++)
        if (problem->copies[point] < OFTEN_REPEATED) return 1;
    return problem->count;
}

static uint32_t *carried_nodes(const Problem *problem, const Core *core, Arena *arena) {
    uint32_t *labels = problem->carried ? ARENA_NEW(arena, uint32_t, core->graph.count) : NULL;
    for (size_t node = 0; labels && node < core->graph.count; node++)
        labels[node] = problem->carried[core->points[node]];
    return labels;
}

static bool solve_graph(const Context *context, const Problem *problem, Arena *arena,
                        Answer *answer) {
    Core core;
    Division division = {context, &core, arena, false};
    if (!core_build(context, problem, arena, &core)) return false;
    size_t k = problem->k, islands = MIN(core.island_count, MOST_PIECES / 2);
    if (!(k ? count_islands(&division, k, &islands) : estimate_k(&division, &k))) return false;
    if (problem->k) k -= islands;
    uint32_t *carried = carried_nodes(problem, &core, arena);
    Cut cut;
    if (arena->failed || !divide(&division, k, carried, &cut)) return false;
    for (size_t point = 0; point < problem->count; point++) {
        uint32_t island = core.islands[point];
        answer->labels[point] =
            island < islands ? (uint32_t)k + island : cut.labels[core.nodes[point]];
    }
    answer->scale = core.scale;
    answer->warm = division.warm;
    return labels_compact(answer->labels, problem->count, k + islands, arena, &answer->k);
}

bool spectral_solve(const Context *context, const Problem *problem, Arena *arena, Answer *answer) {
    *answer = (Answer){ARENA_NEW(arena, uint32_t, problem->count), plain_k(problem),
                       problem->last_scale, false};
    if (!answer->labels) return false;
    if (answer->k > 0 || problem->count == 0) {
        for (size_t point = 0; point < problem->count; point++)
            answer->labels[point] = (uint32_t)(point % answer->k);
        return true;
    }
    Arena scratch = {0};
    bool ok = solve_graph(context, problem, &scratch, answer);
    arena_free(&scratch);
    return ok;
}
