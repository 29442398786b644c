#include "methods/spectral/adaptive.h"

#include "numeric/neighbours.h"
#include "numeric/select.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEGREE = 10,
    WIDE_DEGREE = 14, /* past FEW_COLUMNS, where the nearest are hardly nearer than the next */
    FEW_COLUMNS = 8,
    SMALLEST_ISLAND = 3,
    SMALLEST_UNASKED_ISLAND = 10, /* when k is not given */
};

/* Of an average cluster's points, the share that an ordinary one has at least. */
#define ORDINARY_SHARE 0.1

/* However sparse a region is, its edges keep this much, so that a wide class holds together. */
#define LEAST_DENSITY 0.2

/* Ratios of squared distances. */
#define LONG_EDGE (2.5 * 2.5)  /* an edge, to the radius of either end */
#define ISLAND_GAP (3.0 * 3.0) /* the gap around an island, to its own spacing */
#define REMOTE (2.0 * 2.0)     /* that gap, to the usual radius */

typedef struct Builder {
    const Context *context;
    const Problem *problem;
    Arena *arena;
    Neighbours near;
    size_t degree;
    double *radii; /* squared: how far each point's own neighbourhood reaches */
    double usual_radius;
    uint32_t *groups; /* the components without long edges */
    size_t group_count;
    bool *loose;
    Core *core;
} Builder;

/* ---- Loose points ---- */

/* A radius reaches the last neighbour, unless a wide gap comes first. */
static void measure_radii(Builder *builder) {
    const Neighbours *near = &builder->near;
    size_t degree = builder->degree;
    builder->usual_radius = rough_quantile(near->distance + degree, near->count, near->k, 0.5);
    for (size_t point = 0; point < near->count; point++) {
        const double *distances = near->distance + point * near->k;
        size_t last = distances[degree] > REMOTE * builder->usual_radius ? 1 : degree;
        while (last < degree && distances[last + 1] <= ISLAND_GAP * distances[last]) last++;
        bool remote = last == degree || distances[last + 1] > REMOTE * builder->usual_radius;
        builder->radii[point] = distances[remote ? last : degree];
    }
}

/* Where most points would be loose, that is the shape of the data, and they stay. */
static bool may_keep_only(const Builder *builder, size_t kept) {
    return 2 * kept >= builder->near.count && kept > builder->problem->k;
}

/* A point is loose if most of its edges are long, or if the others tie it to too few points. */
static bool find_loose(Builder *builder) {
    const Neighbours *near = &builder->near;
    for (size_t point = 0; point < near->count; point++) {
        size_t long_edges = 0;
        for (size_t entry = point * near->k; entry < point * near->k + builder->degree; entry++) {
            uint32_t other = near->index[entry];
            double radius = MIN(builder->radii[point], builder->radii[other]);
            if (near->distance[entry] > LONG_EDGE * radius) long_edges++;
            else sets_join(builder->groups, (uint32_t)point, other);
        }
        builder->loose[point] = 2 * long_edges > builder->degree;
    }
    builder->group_count = sets_number(builder->groups, near->count);
    size_t *sizes = ARENA_NEW(builder->arena, size_t, builder->group_count), loose = 0;
    if (!sizes) return false;
    for (size_t point = 0; point < near->count; point++) sizes[builder->groups[point]]++;
    for (size_t point = 0; point < near->count; point++) {
        builder->loose[point] |= (double)sizes[builder->groups[point]] < builder->core->least;
        loose += builder->loose[point];
    }
    if (!may_keep_only(builder, near->count - loose))
        memset(builder->loose, 0, near->count * sizeof *builder->loose);
    return true;
}

/* ---- Weights ---- */

/* The epsilon at which a point's weights fall to zero just past its `degree` nearest. */
static double exact_scale(const double *distances, size_t degree) {
    double sum = 0;
    for (size_t place = 0; place < degree; place++) sum += distances[degree] - distances[place];
    return sum / 2;
}

/* The projection of -distances / (2 scale) onto the simplex. */
static void weigh_neighbours(const double *distances, size_t count, double scale, double *weights) {
    scale = fmax(scale, 1e-6 * distances[0] + 1e-300);
    double sum = 2 * scale + distances[0];
    size_t tied = 1;
    while (tied < count && distances[tied] * (double)tied < sum) sum += distances[tied++];
    double level = sum / (double)tied, inverse = 1 / (2 * scale);
    for (size_t place = 0; place < tied; place++) {
        double weight = (level - distances[place]) * inverse;
        weights[place] = weight > 1e-9 ? weight : 0;
    }
}

/* Sets the core's scale, and gives its ratio to the exact one. */
static double smooth_scale(const Builder *builder, size_t count) {
    const Neighbours *near = &builder->near;
    double sum = 0, last = builder->problem->last_scale;
    for (size_t node = 0; node < count; node++)
        sum += exact_scale(near->distance + builder->core->points[node] * near->k, builder->degree);
    double exact = sum / (double)count, share = last > 0 ? builder->context->settings.smoothing : 0;
    builder->core->scale = share * last + (1 - share) * exact;
    return exact > 0 ? fmin(builder->core->scale / exact, 1e6) : 1;
}

/* Each point's weights sum to 1 wherever it lies, which hides the valleys between classes. So an
 * edge is weakened where it starts in a sparse region, and where it leads into a denser one. */
static void weaken_valleys(const Builder *builder, size_t point, double *weights) {
    const Neighbours *near = &builder->near;
    const double *radii = near->distance + builder->degree;
    double radius = radii[point * near->k] + 1e-300, inverse = 1 / radius;
    double density = MAX(MIN(builder->usual_radius * inverse, 1), LEAST_DENSITY);
    for (size_t place = 0; place < near->k; place++) {
        double ratio = radii[near->index[point * near->k + place] * near->k] * inverse;
        weights[place] *= density * MAX(MIN(ratio, 1), 1e-6);
    }
}

static bool build_graph(const Builder *builder, size_t count) {
    const Neighbours *near = &builder->near;
    Core *core = builder->core;
    Arena scratch = {0};
    uint32_t *targets = ARENA_NEW(&scratch, uint32_t, (count * near->k));
    double *weights = ARENA_NEW(&scratch, double, (count * near->k));
    double ratio = smooth_scale(builder, count);
    for (size_t node = 0; !scratch.failed && node < count; node++) {
        size_t first = core->points[node] * near->k;
        double scale = ratio * exact_scale(near->distance + first, builder->degree);
        weigh_neighbours(near->distance + first, near->k, scale, weights + node * near->k);
        weaken_valleys(builder, core->points[node], weights + node * near->k);
        for (size_t place = 0; place < near->k; place++)
            targets[node * near->k + place] = core->nodes[near->index[first + place]];
    }
    bool ok = !scratch.failed &&
              graph_symmetric(count, near->k, targets, weights, builder->arena, &core->graph);
    arena_free(&scratch);
    /* What sparseness took from its edges stays with the node, so that volumes still count points.
     */
    for (size_t node = 0; ok && node < count; node++) {
        double edges = core->graph.volume[node];
        core->graph.volume[node] = edges > 0 ? MAX(edges, MIN(edges / LEAST_DENSITY, 1)) : 1;
        core->graph.inner[node] = core->graph.volume[node] - edges;
    }
    return ok;
}

/* ---- Islands ---- */

typedef struct Island {
    double rows, spacing, gap; /* distances are squared */
    size_t points;
    uint32_t group;
} Island;

static int largest_first(const void *a, const void *b) {
    const Island *left = a, *right = b;
    if (left->rows != right->rows) return left->rows < right->rows ? 1 : -1;
    return (left->group > right->group) - (left->group < right->group);
}

/* Among scattered outliers, a group of m with this ratio of gap to spacing turns up by chance about
 * once in ratio^(m-1) points. */
static bool is_island(const Builder *builder, const Island *island, size_t loose) {
    double smallest = builder->problem->k ? SMALLEST_ISLAND : SMALLEST_UNASKED_ISLAND;
    if (island->rows < smallest || island->gap <= REMOTE * builder->usual_radius) return false;
    double ratio = island->gap * (double)island->points / (island->spacing + 1e-300);
    return ratio > ISLAND_GAP && log(ratio) * (island->rows - 1) > log(10 * (double)loose);
}

static bool number_islands(const Builder *builder, Island *islands, size_t loose) {
    Core *core = builder->core;
    uint32_t *numbers = ARENA_NEW(builder->arena, uint32_t, builder->group_count);
    if (!numbers) return false;
    for (size_t group = 0; group < builder->group_count; group++) {
        numbers[group] = NO_NODE;
        if (is_island(builder, &islands[group], loose))
            islands[core->island_count++] = islands[group];
    }
    qsort(islands, core->island_count, sizeof *islands, largest_first);
    for (size_t at = 0; at < core->island_count; at++) numbers[islands[at].group] = (uint32_t)at;
    for (size_t point = 0; point < builder->near.count; point++)
        core->islands[point] = numbers[builder->groups[point]];
    return true;
}

/* Finds each loose point's nearest node, and with it the gap around its group. */
static bool place_loose(const Builder *builder) {
    const Problem *problem = builder->problem;
    Core *core = builder->core;
    size_t width = builder->context->columns.number_count, count = core->graph.count, loose = 0;
    double *queries = ARENA_NEW(builder->arena, double, (problem->count - count) * width);
    Island *islands = ARENA_NEW(builder->arena, Island, builder->group_count);
    const NeighbourTree *tree = neighbour_tree(core->coordinates, count, width, builder->arena);
    if (!tree) return false;
    for (size_t point = 0; point < problem->count; point++)
        if (builder->loose[point])
            memcpy(queries + loose++ * width, problem->points + point * width,
                   width * sizeof(double));
    Neighbours nearest;
    if (!neighbours_of(builder->context, tree, queries, loose, 1, builder->arena, &nearest))
        return false;
    double usual_copies = rough_quantile(problem->copies, problem->count, 1, 0.5);
    for (size_t point = 0, query = 0; point < problem->count; point++) {
        Island *island = &islands[builder->groups[point]];
        double gap = 0; /* and so it is within a node's own reach */
        if (builder->loose[point]) {
            uint32_t node = core->nodes[point] = nearest.index[query];
            double distance = nearest.distance[query++];
            if (distance > builder->radii[core->points[node]]) gap = distance;
        }
        island->gap = island->points ? fmin(island->gap, gap) : gap;
        island->points++;
        island->rows += problem->copies[point] / usual_copies;
        island->group = builder->groups[point];
        const double *distances = builder->near.distance + point * builder->near.k;
        bool repeated = problem->copies[point] >= SMALLEST_ISLAND * usual_copies;
        island->spacing += repeated ? 0 : distances[1];
    }
    return number_islands(builder, islands, loose);
}

/* Nodes follow the tree's order, so that neighbours are close in memory. Gives their count. */
static size_t number_nodes(const Builder *builder, const uint32_t *order) {
    Core *core = builder->core;
    size_t width = builder->context->columns.number_count, count = 0;
    for (size_t at = 0; at < builder->near.count; at++) {
        uint32_t point = order[at];
        core->islands[point] = core->nodes[point] = NO_NODE;
        if (builder->loose[point]) continue;
        memcpy(core->coordinates + count * width, builder->problem->points + point * width,
               width * sizeof(double));
        core->points[count] = point;
        core->nodes[point] = (uint32_t)count++;
    }
    return count;
}

static bool connect_nodes(const Builder *builder, const uint32_t *order) {
    Core *core = builder->core;
    if (!build_graph(builder, number_nodes(builder, order))) return false;
    core->components = graph_components(&core->graph, builder->arena, &core->component_count);
    return core->components != NULL;
}

/* Without the loose points, a few others may be cut off. They are loose too. */
static bool connect_core(const Builder *builder, const uint32_t *order) {
    if (!connect_nodes(builder, order)) return false;
    const Core *core = builder->core;
    size_t *sizes = ARENA_NEW(builder->arena, size_t, core->component_count), kept = 0;
    if (!sizes) return false;
    for (size_t node = 0; node < core->graph.count; node++) sizes[core->components[node]]++;
    for (size_t at = 0; at < core->component_count; at++)
        if (2 * (double)sizes[at] >= core->least) kept += sizes[at];
    if (kept == core->graph.count || !may_keep_only(builder, kept)) return true;
    for (size_t node = 0; node < core->graph.count; node++)
        builder->loose[core->points[node]] =
            2 * (double)sizes[core->components[node]] < core->least;
    return connect_nodes(builder, order);
}

bool core_build(const Context *context, const Problem *problem, Arena *arena, Core *core) {
    size_t count = problem->count, width = context->columns.number_count;
    size_t share = count / (problem->k ? problem->k : 4); /* of an average cluster */
    size_t degree = width > FEW_COLUMNS ? WIDE_DEGREE : DEGREE;
    *core = (Core){
        .points = ARENA_NEW(arena, uint32_t, count),
        .coordinates = ARENA_NEW(arena, double, (count * width)),
        .nodes = ARENA_NEW(arena, uint32_t, count),
        .least = (double)count / (problem->k ? (double)problem->k : 40) * ORDINARY_SHARE,
        .islands = ARENA_NEW(arena, uint32_t, count),
    };
    Builder builder = {
        .context = context,
        .problem = problem,
        .arena = arena,
        .degree = MIN(MIN(MAX(share * 2 / 3, 2), degree), count - 2),
        .radii = ARENA_NEW(arena, double, count),
        .groups = sets_new(count, arena),
        .loose = ARENA_NEW(arena, bool, count),
        .core = core,
    };
    core->least = fmax(core->least, (double)builder.degree / 2);
    size_t listed = builder.degree * (context->settings.smoothing > 0 ? 2 : 1) + 1;
    const NeighbourTree *tree = neighbour_tree(problem->points, count, width, arena);
    if (!tree || !neighbours_within(context, tree, listed, arena, &builder.near)) return false;
    measure_radii(&builder);
    return find_loose(&builder) && connect_core(&builder, neighbour_tree_order(tree)) &&
           (core->graph.count == count || place_loose(&builder));
}
