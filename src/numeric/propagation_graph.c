#include "numeric/propagation_graph.h"

#include "numeric/cells.h"

#include <float.h>
#include <math.h>

enum {
    WITNESS_TILES = 5, /* the tiles about a point whose members bound its reach */
    REACH_STEPS = 3,
    BAND = 128, /* points in one item of work */
};

typedef struct Builder {
    PairGraph *graph;
    SimdLevel simd;
    size_t width, tile_count;
    double *tiles; /* scaled coordinates: for each tile, for each column, TILE values */
    double *weights, *prices;
    double unit; /* 1 / the highest price */
    bool *kept;  /* count x tile_count */
    bool filling;
} Builder;

ALWAYS_INLINE void measure(const Builder *builder, size_t point, size_t tile,
                           double *restrict distances) {
    const double *own = builder->tiles + point / TILE * TILE * builder->width + point % TILE;
    const double *others = builder->tiles + tile * TILE * builder->width;
    double sums[TILE] = {0};
    for (size_t column = 0; column < builder->width; column++) {
#pragma GCC unroll 1
        for (size_t lane = 0; lane < TILE; lane++) {
            double gap = others[column * TILE + lane] - own[column * TILE];
            sums[lane] += gap * gap;
        }
    }
    for (size_t lane = 0; lane < TILE; lane++) distances[lane] = sums[lane];
}

/* How far a point can be from its exemplar, squared. Were that distance D, a witness at distance s
 * from the point would be D - s or more from every exemplar, and gain D (D - 2s) from the point
 * becoming one. In a good answer such gains do not pay its price. Any set of witnesses gives a
 * bound; each step keeps those that gained under the last. */
ALWAYS_INLINE double squared_reach(const Builder *builder, size_t point) {
    size_t tiles = MIN(WITNESS_TILES, builder->tile_count), own = point / TILE;
    size_t first = MIN(own - MIN(own, WITNESS_TILES / 2), builder->tile_count - tiles);
    const double *weights = builder->weights + first * TILE;
    double spans[WITNESS_TILES * TILE], price = builder->prices[point];
    for (size_t i = 0; i < tiles; i++) measure(builder, point, first + i, spans + i * TILE);
    for (size_t i = 0; i < tiles * TILE; i++) spans[i] = sqrt(spans[i]);

    double reach = sqrt(price / builder->weights[point]);
    for (int step = 0; step < REACH_STEPS; step++) {
        double masses[TILE] = {0}, moments[TILE] = {0}, mass = 0, moment = 0, half = reach / 2;
        for (size_t i = 0; i < tiles * TILE; i += TILE) {
#pragma omp simd
            for (size_t lane = 0; lane < TILE; lane++) {
                double weight = weights[i + lane] * (spans[i + lane] <= half);
                masses[lane] += weight;
                moments[lane] += weight * spans[i + lane];
            }
        }
        for (size_t lane = 0; lane < TILE; lane++) {
            mass += masses[lane];
            moment += moments[lane];
        }
        double mean = moment / mass;
        reach = MIN(reach, mean + sqrt(mean * mean + price / mass));
    }
    return reach * reach;
}

ALWAYS_INLINE void choose_tiles(const Builder *builder, size_t point) {
    double reach = squared_reach(builder, point), distances[TILE];
    size_t count = 0;
    for (size_t tile = 0; tile < builder->tile_count; tile++) {
        measure(builder, point, tile, distances);
        int64_t near = 0;
#pragma GCC unroll 1
        for (size_t lane = 0; lane < TILE; lane++) near += distances[lane] <= reach;
        builder->kept[point * builder->tile_count + tile] = near > 0;
        count += near > 0;
    }
    builder->graph->starts[point + 1] = count;
}

ALWAYS_INLINE void fill_tiles(const Builder *builder, size_t point) {
    const PairGraph *graph = builder->graph;
    size_t place = graph->starts[point];
    double weight = builder->weights[point], distances[TILE];
    for (size_t tile = 0; tile < builder->tile_count; tile++) {
        if (!builder->kept[point * builder->tile_count + tile]) continue;
        measure(builder, point, tile, distances);
        float *costs = graph->costs + place * TILE;
#pragma omp simd
        for (size_t lane = 0; lane < TILE; lane++) {
            float cost = (float)(distances[lane] * weight * builder->unit);
            costs[lane] = MIN(cost, FAR_COST);
        }
        for (size_t lane = graph->count - tile * TILE; lane < TILE; lane++) costs[lane] = FAR_COST;
        if (tile == point / TILE) costs[point % TILE] = FAR_COST;
        graph->columns[place++] = (uint32_t)(tile * TILE);
    }
}

ALWAYS_INLINE void build_band(const Builder *builder, size_t band) {
    for (size_t point = band * BAND; point < MIN((band + 1) * BAND, builder->graph->count); point++)
        if (builder->filling) fill_tiles(builder, point);
        else choose_tiles(builder, point);
}

TARGET_AVX512 static void build_band_avx512(const Builder *builder, size_t band) {
    build_band(builder, band);
}

TARGET_AVX2 static void build_band_avx2(const Builder *builder, size_t band) {
    build_band(builder, band);
}

static void run_band(void *argument, size_t band) {
    const Builder *builder = argument;
    if (builder->simd == SIMD_AVX512) build_band_avx512(builder, band);
    else if (builder->simd == SIMD_AVX2) build_band_avx2(builder, band);
    else build_band(builder, band);
}

/* Padding repeats the last point, without weight. */
static void lay_out(Builder *builder, const Propagation *problem) {
    const PairGraph *graph = builder->graph;
    Points points = problem->points;
    order_in_cells(points, TILE, graph->members);
    double highest = DBL_MIN;
    for (size_t i = 0; i < graph->padded; i++) {
        size_t member = graph->members[MIN(i, graph->count - 1)];
        double *values = builder->tiles + i / TILE * TILE * points.width + i % TILE;
        for (size_t column = 0; column < points.width; column++)
            values[column * TILE] =
                points.values[member * points.width + column] * points.scale[column];
        builder->weights[i] = i < graph->count ? problem->weights[member] : 0;
        builder->prices[i] = MAX(problem->prices[member], DBL_MIN);
        highest = MAX(highest, builder->prices[i]);
    }
    builder->unit = 1 / highest;
    for (size_t i = 0; i < graph->padded; i++)
        graph->prices[i] = (float)(builder->prices[i] * builder->unit);
}

bool pair_graph_build(PairGraph *graph, const Propagation *problem, Arena *arena) {
    size_t count = problem->points.count, tile_count = (count + TILE - 1) / TILE;
    size_t padded = tile_count * TILE, bands = (count + BAND - 1) / BAND;
    *graph = (PairGraph){
        .count = count,
        .padded = padded,
        .members = ARENA_NEW(arena, uint32_t, count),
        .prices = ARENA_NEW(arena, float, padded),
        .starts = ARENA_NEW(arena, size_t, count + 1),
    };
    Builder builder = {
        .graph = graph,
        .simd = problem->simd,
        .width = problem->points.width,
        .tile_count = tile_count,
        .tiles = ARENA_NEW(arena, double, (padded * problem->points.width)),
        .weights = ARENA_NEW(arena, double, padded),
        .prices = ARENA_NEW(arena, double, padded),
        .kept = ARENA_NEW(arena, bool, (count * tile_count)),
    };
    if (arena->failed) return false;
    lay_out(&builder, problem);
    pool_run(problem->pool, bands, run_band, &builder);
    for (size_t i = 0; i < count; i++) graph->starts[i + 1] += graph->starts[i];
    size_t tiles = graph->starts[count];
    if (tiles * TILE > problem->pair_limit) return false;
    graph->columns = ARENA_NEW(arena, uint32_t, tiles);
    graph->costs = ARENA_NEW(arena, float, (tiles * TILE));
    if (arena->failed) return false;
    prefault(graph->costs, tiles * TILE * sizeof(float));
    builder.filling = true;
    pool_run(problem->pool, bands, run_band, &builder);
    return true;
}
