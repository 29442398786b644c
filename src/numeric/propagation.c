#include "numeric/propagation.h"

#include "base/random.h"
#include "numeric/propagation_graph.h"

#include <float.h>
#include <string.h>

#if SIMD_X86
#include <immintrin.h>
#endif

enum {
    STEADY_ROUNDS = 15,  /* with the same exemplars, to have converged */
    CALMING_ROUNDS = 25, /* after each such stretch, damping rises */
    SHARE_TILES = 4096,  /* the least that is worth a thread's while */
    MOST_SHARES = 32,
};

/* Messages that have not settled are oscillating. Each calming multiplies their step by CALMING. */
#define CALMING 0.6F
#define MOST_DAMPING 0.95F

/* Prices are raised by up to this share, to break ties between equal candidates. */
#define JITTER 1e-3

/* Availabilities fade towards -TINY instead of 0, and so never become subnormal and slow. */
#define TINY 1e-20F

/* A point's messages to itself are kept apart from the tiles, so the vector loops have no special
 * case. */
typedef struct Messages {
    const PairGraph *graph;
    SimdLevel simd;
    float damping;
    float *availabilities, *responsibilities; /* laid out as the costs */
    float *prices, *own_availabilities, *own_responsibilities;
    float *evidence;    /* for each candidate, r(k,k) and all positive r(i,k) */
    float *own_offers;  /* a(i,i) + s(i,i) */
    float *best_offers; /* the highest a(i,k) + s(i,k) of other candidates */
    int32_t *open;      /* whether each point is an exemplar */

    /* Each share of the points sums its positive responsibilities apart. */
    size_t share_count, bounds[MOST_SHARES + 1];
    float *supports;
} Messages;

#define EXCHANGE(...)                                                                              \
    do {                                                                                           \
        Floats other_best = __builtin_shufflevector(best, best, __VA_ARGS__);                      \
        Floats other_second = __builtin_shufflevector(second, second, __VA_ARGS__);                \
        second = HIGHER(HIGHER(second, other_second), LOWER(best, other_best));                    \
        best = HIGHER(best, other_best);                                                           \
    } while (0)

#define PASS_MESSAGES pass_baseline
#define TARGET
#define LANES 4
#if SIMD_X86
#define LOWER _mm_min_ps
#define HIGHER _mm_max_ps
#else
#define PICK(mask, a, b) ((Floats)(((Masks)(a) & (mask)) | ((Masks)(b) & ~(mask))))
#define LOWER(a, b) PICK((a) < (b), a, b)
#define HIGHER(a, b) PICK((a) > (b), a, b)
#endif
#include "numeric/propagation_round.h"

#if SIMD_X86
#define PASS_MESSAGES pass_avx2
#define TARGET TARGET_AVX2
#define LANES 8
#define LOWER _mm256_min_ps
#define HIGHER _mm256_max_ps
#include "numeric/propagation_round.h"

#define PASS_MESSAGES pass_avx512
#define TARGET TARGET_AVX512
#define LANES 16
#define LOWER _mm512_min_ps
#define HIGHER _mm512_max_ps
#include "numeric/propagation_round.h"
#else
#define pass_avx2 pass_baseline
#define pass_avx512 pass_baseline
#endif

static void pass_share(void *argument, size_t share) {
    static void (*const passes[])(const Messages *, size_t, size_t, float *) = {
        [SIMD_BASELINE] = pass_baseline, [SIMD_AVX2] = pass_avx2, [SIMD_AVX512] = pass_avx512};
    const Messages *messages = argument;
    float *support = messages->supports + share * messages->graph->padded;
    memset(support, 0, messages->graph->padded * sizeof *support);
    passes[messages->simd](messages, messages->bounds[share], messages->bounds[share + 1], support);
}

/* Updates each point's messages to itself. Gives whether the same exemplars, and some, still stand.
 */
static bool close_round(Messages *messages) {
    size_t count = messages->graph->count, padded = messages->graph->padded;
    float *support = messages->supports, keep = messages->damping, take = 1 - keep;
    for (size_t share = 1; share < messages->share_count; share++)
        for (size_t i = 0; i < count; i++) support[i] += messages->supports[share * padded + i];
    const Messages own = *messages;
    int changed = 0, any = 0;
#pragma omp simd reduction(| : changed, any)
    for (size_t i = 0; i < count; i++) {
        float responsible =
            keep * own.own_responsibilities[i] - take * (own.prices[i] + own.best_offers[i]);
        float available = keep * own.own_availabilities[i] + take * (support[i] + TINY);
        own.own_responsibilities[i] = responsible;
        own.own_availabilities[i] = available;
        own.evidence[i] = responsible + support[i];
        own.own_offers[i] = available - own.prices[i];
        int open = responsible + available > 0;
        changed |= open ^ own.open[i];
        any |= open;
        own.open[i] = open;
    }
    return any && !changed;
}

static void cut_shares(Messages *messages) {
    const PairGraph *graph = messages->graph;
    size_t tiles = graph->starts[graph->count], point = 0;
    messages->share_count = MIN(MAX(tiles / SHARE_TILES, 1), MOST_SHARES);
    for (size_t share = 1; share < messages->share_count; share++) {
        while (graph->starts[point] < tiles * share / messages->share_count) point++;
        messages->bounds[share] = point;
    }
    messages->bounds[messages->share_count] = graph->count;
}

static bool start_messages(Messages *messages, const Propagation *problem, Arena *arena) {
    const PairGraph *graph = messages->graph;
    size_t cells = graph->starts[graph->count] * TILE;
    cut_shares(messages);
    messages->availabilities = ARENA_NEW(arena, float, 2 * cells);
    messages->supports = ARENA_NEW(arena, float, (messages->share_count * graph->padded));
    messages->open = ARENA_NEW(arena, int32_t, graph->padded);
    float **vectors[] = {
        &messages->prices,   &messages->own_availabilities, &messages->own_responsibilities,
        &messages->evidence, &messages->own_offers,         &messages->best_offers};
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        *vectors[i] = ARENA_NEW(arena, float, graph->padded);
    if (arena->failed) return false;
    messages->responsibilities = messages->availabilities + cells;
    prefault(messages->availabilities, 2 * cells * sizeof(float));
    Random random = {problem->seed};
    for (size_t i = 0; i < graph->count; i++) {
        messages->prices[i] = graph->prices[i] * (float)(1 + JITTER * random_unit(&random));
        messages->own_offers[i] = -messages->prices[i];
    }
    return true;
}

static PropagationEnd solve(const Propagation *problem, uint32_t *exemplars, Arena *arena) {
    PairGraph graph;
    if (!pair_graph_build(&graph, problem, arena))
        return arena->failed ? PROPAGATION_NO_MEMORY : PROPAGATION_TOO_LARGE;
    Messages messages = {
        .graph = &graph, .simd = problem->simd, .damping = (float)problem->damping};
    if (!start_messages(&messages, problem, arena)) return PROPAGATION_NO_MEMORY;
    size_t steady = 0;
    for (uint64_t round = 0; round < problem->max_rounds && steady < STEADY_ROUNDS; round++) {
        pool_run(problem->pool, messages.share_count, pass_share, &messages);
        steady = close_round(&messages) ? steady + 1 : 0;
        if ((round + 1) % CALMING_ROUNDS == 0 && messages.damping < MOST_DAMPING)
            messages.damping = MIN(1 - (1 - messages.damping) * CALMING, MOST_DAMPING);
    }
    if (!swap_exemplars(&graph, problem->simd, messages.open, exemplars, arena))
        return PROPAGATION_NO_MEMORY;
    return steady == STEADY_ROUNDS ? PROPAGATION_CONVERGED : PROPAGATION_STOPPED;
}

PropagationEnd propagate(const Propagation *problem, uint32_t *exemplars) {
    Arena arena = {0};
    PropagationEnd end = solve(problem, exemplars, &arena);
    arena_free(&arena);
    return end;
}
