#include "numeric/kmeans.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_STEPS = 100, SWAP_STEPS = 4, MOST_SWAPS = 200 };

/* A step or a swap that saves less than this share of the cost is not worth another. */
#define WORTHWHILE 1e-4
/* Multiplications that seeding may spend on trying several candidates for each centre. */
#define GREEDY_WORK 1e9

/* After a descent, `distances` and `errors` are to the centres before their last move. */
typedef struct Solution {
    size_t count;
    double *centers, *weights, *errors;
    uint32_t *labels;
    double *distances;
    double cost;
} Solution;

typedef struct Ranked {
    double key;
    uint32_t first, second;
} Ranked;

typedef struct Solver {
    const KmeansTask *task;
    size_t count, width, k;
    const double *weights;
    Random random;
    Nearest *cloud; /* the points, laid out for seeding */
    Solution best, trial;
    double *running, *candidate, *chosen; /* one a point, or a centre if those are more */
    double *shifts;
    uint32_t *anchors;
    Ranked *ranked;
    Arena arena;
} Solver;

static const double *point_at(const Solver *solver, size_t point) {
    return solver->task->points.values + point * solver->width;
}

static double *center_at(const Solver *solver, const Solution *solution, size_t center) {
    return solution->centers + center * solver->width;
}

static Points centers_of(const Solver *solver, const Solution *solution) {
    return (Points){solution->centers, solution->count, solver->width, solver->task->points.scale};
}

static void add_center(const Solver *solver, Solution *solution, const double *values) {
    memmove(center_at(solver, solution, solution->count++), values, solver->width * sizeof *values);
}

static void exchange(double **a, double **b) {
    double *held = *a;
    *a = *b;
    *b = held;
}

static bool assign(const Solver *solver, Solution *solution) {
    const KmeansTask *task = solver->task;
    return nearest_once(centers_of(solver, solution), task->simd, task->pool, task->points.values,
                        solver->count, solution->labels, solution->distances);
}

/* ---- Seeding ---- */

/* The first point whose running total passes a random share of the whole. */
static size_t draw(Solver *solver) {
    double total = solver->running[solver->count - 1];
    double target = MIN(random_unit(&solver->random) * total, nextafter(total, 0));
    size_t low = 0, high = solver->count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (solver->running[middle] > target) high = middle;
        else low = middle + 1;
    }
    return low;
}

static double accumulate(Solver *solver, const double *distances) {
    double total = 0;
    for (size_t point = 0; point < solver->count; point++)
        solver->running[point] = total +=
            solver->weights[point] * (distances ? distances[point] : 1);
    return total;
}

/* Leaves in `candidate` the distances with this point as a centre too, and gives their cost. */
static double try_center(Solver *solver, const double *distances, size_t point) {
    double *candidate = solver->candidate, sums[4] = {0};
    nearest_distances(solver->cloud, point_at(solver, point), candidate);
    for (size_t at = 0; at < solver->count; at++) {
        candidate[at] = MIN(candidate[at], distances[at]);
        sums[at % 4] += candidate[at] * solver->weights[at];
    }
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* Adds centres until there are k, or every point is one. `distances` must be current. */
static bool seed(Solver *solver, Solution *solution) {
    if (!solver->cloud) solver->cloud = nearest_new(solver->task->points, solver->task->simd);
    if (!solver->cloud) return false;
    if (solution->count == 0) {
        accumulate(solver, NULL);
        add_center(solver, solution, point_at(solver, draw(solver)));
        nearest_distances(solver->cloud, solution->centers, solution->distances);
    }
    double affordable = GREEDY_WORK / (double)(solver->count * solver->width * solver->k);
    size_t tries = (size_t)fmax(1, fmin(2 + log((double)solver->k), affordable));
    while (solution->count < solver->k && accumulate(solver, solution->distances) > 0) {
        double least = 0;
        size_t best = 0;
        for (size_t attempt = 0; attempt < tries; attempt++) {
            size_t point = draw(solver);
            double cost = try_center(solver, solution->distances, point);
            if (attempt > 0 && cost >= least) continue;
            least = cost;
            best = point;
            exchange(&solver->candidate, &solver->chosen);
        }
        add_center(solver, solution, point_at(solver, best));
        exchange(&solution->distances, &solver->chosen);
    }
    return true;
}

/* ---- Lloyd's steps ---- */

/* Sums are taken about one of each cluster's points, so a cluster far from the origin loses no
 * digits and the mean of equal points is exactly that point. */
ALWAYS_INLINE void gather(Solver *solver, Solution *solution) {
    size_t width = solver->width;
    memset(solver->shifts, 0, solution->count * width * sizeof(double));
    for (size_t center = 0; center < solution->count; center++) {
        solution->weights[center] = solution->errors[center] = 0;
        solver->anchors[center] = NO_CENTER;
    }
    for (size_t point = 0; point < solver->count; point++) {
        uint32_t center = solution->labels[point];
        if (solver->anchors[center] == NO_CENTER) solver->anchors[center] = (uint32_t)point;
        const double *values = point_at(solver, point);
        const double *anchor = point_at(solver, solver->anchors[center]);
        double weight = solver->weights[point], *shift = solver->shifts + center * width;
#pragma omp simd
        for (size_t column = 0; column < width; column++)
            shift[column] += weight * (values[column] - anchor[column]);
        solution->weights[center] += weight;
        solution->errors[center] += weight * solution->distances[point];
    }
}

TARGET_AVX2 static void gather_avx2(Solver *solver, Solution *solution) {
    gather(solver, solution);
}

static void drop_empty(Solver *solver, Solution *solution) {
    size_t count = solution->count;
    solution->count = 0;
    for (size_t center = 0; center < count; center++) {
        if (!(solution->weights[center] > 0)) continue;
        solver->anchors[center] = (uint32_t)solution->count;
        solution->weights[solution->count] = solution->weights[center];
        solution->errors[solution->count] = solution->errors[center];
        add_center(solver, solution, center_at(solver, solution, center));
    }
    for (size_t point = 0; solution->count < count && point < solver->count; point++)
        solution->labels[point] = solver->anchors[solution->labels[point]];
}

/* Moves each centre to the mean of its points, and gives the cost that this saves. */
static double move_centers(Solver *solver, Solution *solution) {
    size_t width = solver->width;
    double saved = 0;
    if (solver->task->simd >= SIMD_AVX2) gather_avx2(solver, solution);
    else gather(solver, solution);
    solution->cost = 0;
    for (size_t center = 0; center < solution->count; center++) {
        double weight = solution->weights[center], *mean = solver->shifts + center * width;
        if (!(weight > 0)) continue;
        const double *anchor = point_at(solver, solver->anchors[center]);
        for (size_t column = 0; column < width; column++)
            mean[column] = anchor[column] + mean[column] / weight;
        double *values = center_at(solver, solution, center);
        saved += weight * squared_distance(mean, values, solver->task->points.scale, width);
        memcpy(values, mean, width * sizeof *mean);
        solution->cost += solution->errors[center];
    }
    solution->cost = fmax(solution->cost - saved, 0);
    drop_empty(solver, solution);
    return saved;
}

static void measure_cost(const Solver *solver, Solution *solution) {
    solution->cost = 0;
    for (size_t point = 0; point < solver->count; point++) {
        const double *center = center_at(solver, solution, solution->labels[point]);
        solution->distances[point] = squared_distance(point_at(solver, point), center,
                                                      solver->task->points.scale, solver->width);
        solution->cost += solver->weights[point] * solution->distances[point];
    }
}

/* A centre that is missing, or loses all its points, is seeded afresh. */
static bool descend(Solver *solver, Solution *solution, size_t steps) {
    if (solution->count == 0 && !seed(solver, solution)) return false;
    for (size_t step = 1;; step++) {
        if (!assign(solver, solution)) return false;
        double saved = move_centers(solver, solution);
        if (solution->count < solver->k) {
            measure_cost(solver, solution);
            if (solution->cost == 0 || step > steps + solver->k) return true;
            if (!seed(solver, solution)) return false;
        } else if (step >= steps || saved <= WORTHWHILE / 4 * solution->cost) {
            /* The cost found by subtraction is good only if the centres moved little. */
            if (saved > solution->cost) measure_cost(solver, solution);
            return true;
        }
    }
}

/* ---- Swaps ---- */

static int by_key(const void *left, const void *right) {
    const Ranked *a = left, *b = right;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

/* Gives `extra` clusters a second centre, at one of their costly points. The clusters with the most
 * error go first; `daring` draws them at random in proportion to it. */
static void split_clusters(Solver *solver, size_t extra, bool daring) {
    const Solution *best = &solver->best;
    Solution *trial = &solver->trial;
    double *seen = solver->running;
    for (uint32_t center = 0; center < best->count; center++) {
        double luck = daring ? -log(1 - random_unit(&solver->random)) + 1e-9 : 1;
        solver->ranked[center] = (Ranked){-best->errors[center] / luck, center, NO_CENTER};
        seen[center] = random_unit(&solver->random) * best->errors[center];
    }
    for (uint32_t point = 0; point < solver->count; point++) {
        uint32_t center = best->labels[point];
        if (seen[center] < 0 || best->distances[point] == 0) continue;
        solver->ranked[center].second = point;
        seen[center] -= solver->weights[point] * best->distances[point];
    }
    qsort(solver->ranked, best->count, sizeof(Ranked), by_key);
    memcpy(trial->centers, best->centers, best->count * solver->width * sizeof(double));
    trial->count = best->count;
    for (size_t at = 0; at < extra; at++)
        if (solver->ranked[at].second != NO_CENTER)
            add_center(solver, trial, point_at(solver, solver->ranked[at].second));
}

/* Ranks each centre's cheapest merger, by Ward's cost. */
static bool rank_mergers(Solver *solver, const Solution *solution) {
    Nearest *centers = nearest_new(centers_of(solver, solution), solver->task->simd);
    if (!centers) return false;
    const double *weights = solution->weights;
    double *distances = solver->candidate;
    for (uint32_t a = 0; a < solution->count; a++) {
        nearest_distances(centers, center_at(solver, solution, a), distances);
        uint32_t partner = a == 0;
        double least =
            INFINITY; /* the cost over this centre's weight; most pairs need no division */
        for (uint32_t b = 0; b < solution->count; b++) {
            if (distances[b] * weights[b] >= least * (weights[a] + weights[b]) || b == a) continue;
            least = distances[b] * (weights[b] / (weights[a] + weights[b]));
            partner = b;
        }
        solver->ranked[a] = (Ranked){least * weights[a], a, partner};
    }
    nearest_free(centers);
    qsort(solver->ranked, solution->count, sizeof(Ranked), by_key);
    return true;
}

static bool merge_clusters(Solver *solver, Solution *solution) {
    size_t leeway = solution->count > solver->k ? (solution->count - solver->k) / 2 : 0;
    while (solution->count > solver->k) {
        if (!rank_mergers(solver, solution)) return false;
        size_t count = solution->count, excess = count - solver->k;
        uint32_t *merged = memset(solver->anchors, 0, count * sizeof *merged);
        double *weights = solution->weights;
        /* A pair is often listed twice. Looking further down would reach costly ones. */
        for (size_t at = 0, end = MIN(2 * excess + leeway, count); at < end && excess > 0; at++) {
            uint32_t a = solver->ranked[at].first, b = solver->ranked[at].second;
            if (merged[a] || merged[b]) continue;
            double *kept = center_at(solver, solution, a), *gone = center_at(solver, solution, b);
            weights[a] += weights[b];
            for (size_t column = 0; column < solver->width; column++)
                kept[column] += (gone[column] - kept[column]) * (weights[b] / weights[a]);
            weights[b] = 0;
            merged[a] = merged[b] = true;
            excess--;
        }
        solution->count = 0;
        for (size_t center = 0; center < count; center++) {
            if (weights[center] == 0) continue;
            weights[solution->count] = weights[center];
            add_center(solver, solution, center_at(solver, solution, center));
        }
    }
    return true;
}

static void keep_trial(Solver *solver) {
    Solution held = solver->best;
    solver->best = solver->trial;
    solver->trial = held;
}

static size_t most_extra(size_t k) {
    return k / 4 + 1;
}

/* Adds centres, lets them settle, and merges back to k, as in Fritzke's breathing k-means. A swap
 * that gains next to nothing is not kept, so a warm start that is already good stays as it is. */
static bool swap_centers(Solver *solver, size_t steps) {
    size_t extra = most_extra(solver->k), failures = 0;
    for (size_t swap = 0; swap < MOST_SWAPS && failures < solver->task->patience; swap++) {
        if (solver->best.count < MAX(solver->k, 2) || solver->best.cost == 0) break;
        split_clusters(solver, extra, failures > 0);
        if (!descend(solver, &solver->trial, SWAP_STEPS) ||
            !merge_clusters(solver, &solver->trial) || !descend(solver, &solver->trial, steps))
            return false;
        double saved = 1 - solver->trial.cost / solver->best.cost;
        if (saved > WORTHWHILE) keep_trial(solver);
        if (saved > 10 * WORTHWHILE) continue;
        failures++;
        extra = extra > 1 ? extra / 2 : most_extra(solver->k);
    }
    return true;
}

/* ---- The whole ---- */

static bool make_room(Solver *solver) {
    Arena *arena = &solver->arena;
    size_t centers = solver->k + most_extra(solver->k), longer = MAX(solver->count, centers);
    Solution *solutions[] = {&solver->best, &solver->trial};
    for (size_t at = 0; at < COUNT_OF(solutions); at++) {
        *solutions[at] = (Solution){
            .centers = ARENA_NEW(arena, double, centers * solver->width),
            .weights = ARENA_NEW(arena, double, centers),
            .errors = ARENA_NEW(arena, double, centers),
            .labels = ARENA_NEW(arena, uint32_t, solver->count),
            .distances = ARENA_NEW(arena, double, longer),
        };
    }
    solver->running = ARENA_NEW(arena, double, longer);
    solver->candidate = ARENA_NEW(arena, double, longer);
    solver->chosen = ARENA_NEW(arena, double, longer);
    solver->shifts = ARENA_NEW(arena, double, centers * solver->width);
    solver->anchors = ARENA_NEW(arena, uint32_t, centers);
    solver->ranked = ARENA_NEW(arena, Ranked, centers);
    if (!solver->weights) {
        double *ones = ARENA_NEW(arena, double, solver->count);
        for (size_t point = 0; ones && point < solver->count; point++) ones[point] = 1;
        solver->weights = ones;
    }
    return !arena->failed;
}

static bool solve(Solver *solver, KmeansFit *fit) {
    const KmeansTask *task = solver->task;
    Solution *best = &solver->best;
    size_t steps = task->steps ? task->steps : USUAL_STEPS;
    for (size_t center = 0; center < MIN(fit->count, solver->k); center++)
        add_center(solver, best, fit->centers + center * solver->width);
    size_t start = best->count == 0;
    if (!descend(solver, best, steps)) return false;
    for (; start < task->starts && best->cost > 0; start++) {
        solver->trial.count = 0;
        if (!descend(solver, &solver->trial, steps)) return false;
        if (solver->trial.cost < (1 - WORTHWHILE) * best->cost) keep_trial(solver);
    }
    if (!swap_centers(solver, steps)) return false;
    fit->count = best->count;
    fit->cost = best->cost;
    memcpy(fit->centers, best->centers, best->count * solver->width * sizeof(double));
    if (fit->weights) memcpy(fit->weights, best->weights, best->count * sizeof(double));
    if (fit->labels) memcpy(fit->labels, best->labels, solver->count * sizeof(uint32_t));
    return true;
}

bool kmeans_fit(const KmeansTask *task, KmeansFit *fit) {
    Solver solver = {
        .task = task,
        .count = task->points.count,
        .width = task->points.width,
        .k = MIN(task->k, task->points.count),
        .weights = task->weights,
        .random = {task->seed},
    };
    if (solver.k == 0 || solver.width == 0) {
        fit->count = 0;
        fit->cost = 0;
        return true;
    }
    bool done = make_room(&solver) && solve(&solver, fit);
    nearest_free(solver.cloud);
    arena_free(&solver.arena);
    return done;
}
