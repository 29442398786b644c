#include "model/placement_plan.h"

#include "base/wire.h"
#include "model/placement.pb-c.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Loads this close are equal. */
#define ROUNDING 1e-9

/* While planning, loads are fractions of the whole weight. */
typedef struct Piece {
    Share share;
    double cluster_load;
} Piece;

typedef struct Planner {
    Piece *pieces;
    size_t count, capacity, nodes;
    const double *ideals;
    double *loads;
    /* A node is relieved above `limit` times its ideal, and down to `aim`. The gap between the two
     * keeps clusters from going to and fro. */
    double limit, aim;
} Planner;

static double load_of(const Piece *piece) {
    return piece->share.fraction * piece->cluster_load;
}

static double room(const Planner *planner, size_t node, double level) {
    return level * planner->ideals[node] - planner->loads[node];
}

static uint32_t roomiest(const Planner *planner, double level) {
    uint32_t best = 0;
    for (uint32_t node = 1; node < planner->nodes; node++)
        if (room(planner, node, level) > room(planner, best, level)) best = node;
    return best;
}

static bool add_piece(Planner *planner, Piece piece) {
    if (!RESERVE(planner->pieces, planner->capacity, planner->count + 1)) return false;
    planner->pieces[planner->count++] = piece;
    planner->loads[piece.share.node] += load_of(&piece);
    return true;
}

static void move_piece(Planner *planner, Piece *piece, uint32_t node) {
    planner->loads[piece->share.node] -= load_of(piece);
    planner->loads[node] += load_of(piece);
    piece->share.node = node;
}

static int by_cluster_and_node(const void *left, const void *right) {
    const Share *a = left, *b = right;
    if (a->cluster != b->cluster) return a->cluster < b->cluster ? -1 : 1;
    return (a->node > b->node) - (a->node < b->node);
}

static int lightest_first(const void *left, const void *right) {
    const Demand *a = left, *b = right;
    if (a->weight != b->weight) return a->weight < b->weight ? -1 : 1;
    return (a->cluster < b->cluster) - (a->cluster > b->cluster);
}

/* Each goes to the node that is then least loaded for its capacity. */
static bool place_newcomers(Planner *planner, Demand *newcomers, size_t count, int order) {
    qsort(newcomers, count, sizeof *newcomers, lightest_first);
    for (size_t at = 0; at < count; at++) {
        Demand demand = newcomers[order == PLACE_MIN_MIN ? at : count - 1 - at];
        uint32_t best = 0;
        double least = INFINITY;
        for (uint32_t node = 0; node < planner->nodes; node++) {
            double level = (planner->loads[node] + demand.weight) / planner->ideals[node];
            if (level >= least) continue;
            least = level;
            best = node;
        }
        if (!add_piece(planner, (Piece){{demand.cluster, best, 1}, demand.weight})) return false;
    }
    return true;
}

/* The lightest piece that takes away the excess and fits, or else the heaviest that fits. */
static Piece *piece_to_move(const Planner *planner, uint32_t node, double excess, double space) {
    Piece *enough = NULL, *partial = NULL;
    for (Piece *piece = planner->pieces; piece < planner->pieces + planner->count; piece++) {
        double load = load_of(piece);
        if (piece->share.node != node || load > space || load < ROUNDING) continue;
        if (load >= excess && (!enough || load < load_of(enough))) enough = piece;
        if (!partial || load > load_of(partial)) partial = piece;
    }
    return enough ? enough : partial;
}

/* The heaviest piece, but one of a cluster that is split already if it can give this much. */
static Piece *piece_to_cut(const Planner *planner, uint32_t node, double wanted) {
    Piece *best = NULL;
    double most = 0;
    for (Piece *piece = planner->pieces; piece < planner->pieces + planner->count; piece++) {
        bool split = piece->share.fraction < 1 - ROUNDING;
        double merit = load_of(piece) + (split && load_of(piece) >= wanted);
        if (piece->share.node != node || merit <= most) continue;
        most = merit;
        best = piece;
    }
    return best;
}

static bool relieve(Planner *planner, uint32_t node) {
    while (room(planner, node, planner->aim) < -ROUNDING) {
        uint32_t target = roomiest(planner, planner->aim);
        Piece *piece = piece_to_move(planner, node, -room(planner, node, planner->aim),
                                     room(planner, target, planner->aim));
        if (piece) {
            move_piece(planner, piece, target);
            continue;
        }
        target = roomiest(planner, 1);
        double wanted = fmin(-room(planner, node, 1), room(planner, target, 1));
        piece = piece_to_cut(planner, node, wanted);
        if (!piece || wanted < ROUNDING / (double)planner->nodes) break;
        Piece cut = *piece;
        cut.share.node = target;
        cut.share.fraction = fmin(wanted / piece->cluster_load, piece->share.fraction);
        piece->share.fraction -= cut.share.fraction;
        planner->loads[node] -= load_of(&cut);
        if (!add_piece(planner, cut)) return false;
    }
    return true;
}

/* Moves a piece of a split cluster in with a larger one, where there is room again. */
static void rejoin(Planner *planner, Piece *pieces, size_t count) {
    for (Piece *piece = pieces; piece < pieces + count; piece++) {
        for (Piece *host = pieces; host < pieces + count && piece->share.fraction > 0; host++) {
            if (host == piece || host->share.fraction < piece->share.fraction ||
                load_of(piece) > room(planner, host->share.node, planner->aim))
                continue;
            move_piece(planner, piece, host->share.node);
            host->share.fraction += piece->share.fraction;
            piece->share.fraction = 0;
        }
    }
}

static bool write_plan(Planner *planner, Plan *plan) {
    if (!RESERVE(plan->shares, plan->capacity, planner->count)) return false;
    if (planner->count) qsort(planner->pieces, planner->count, sizeof(Piece), by_cluster_and_node);
    plan->count = 0;
    for (size_t at = 0; at < planner->count; at++) {
        Share share = planner->pieces[at].share;
        if (!(share.fraction > 0)) continue;
        if (plan->count > 0 && by_cluster_and_node(&plan->shares[plan->count - 1], &share) == 0)
            share.fraction += plan->shares[--plan->count].fraction;
        plan->shares[plan->count++] = share;
    }
    return true;
}

static bool revise(Planner *planner, Plan *plan, const Demand *demands, size_t count,
                   Demand *newcomers, int order) {
    double total = 0;
    for (size_t at = 0; at < count; at++) total += demands[at].weight;
    size_t newcomer_count = 0;
    for (size_t at = 0; at < count; at++) {
        const Share *shares = NULL;
        size_t share_count = plan_find(plan, demands[at].cluster, &shares);
        double load = total > 0 ? demands[at].weight / total : 0;
        if (share_count == 0) newcomers[newcomer_count++] = (Demand){demands[at].cluster, load};
        for (size_t share = 0; share < share_count; share++)
            if (!add_piece(planner, (Piece){shares[share], load})) return false;
    }
    size_t kept = planner->count;
    if (!place_newcomers(planner, newcomers, newcomer_count, order)) return false;
    for (size_t first = 0, end = 0; first < kept; first = end) {
        Piece *pieces = planner->pieces;
        while (end < kept && pieces[end].share.cluster == pieces[first].share.cluster) end++;
        rejoin(planner, pieces + first, end - first);
    }
    for (uint32_t node = 0; node < planner->nodes; node++)
        if (room(planner, node, planner->limit) < -ROUNDING && !relieve(planner, node))
            return false;
    return write_plan(planner, plan);
}

bool plan_revise(Plan *plan, const Settings *settings, const double *ideals, const Demand *demands,
                 size_t count) {
    Planner planner = {
        .nodes = settings->nodes,
        .ideals = ideals,
        .loads = NEW(double, settings->nodes),
        .limit = 1 + settings->imbalance,
        .aim = 1 + settings->imbalance / 2,
    };
    Demand *newcomers = NEW(Demand, count);
    bool done = planner.loads && newcomers &&
                revise(&planner, plan, demands, count, newcomers, settings->placement);
    free(newcomers);
    free(planner.loads);
    free(planner.pieces);
    return done;
}

size_t plan_find(const Plan *plan, uint64_t cluster, const Share **shares) {
    size_t first = 0, end = plan->count;
    while (first < end) {
        size_t middle = (first + end) / 2;
        if (plan->shares[middle].cluster < cluster) first = middle + 1;
        else end = middle;
    }
    while (end < plan->count && plan->shares[end].cluster == cluster) end++;
    if (first == end) return 0;
    *shares = plan->shares + first;
    return end - first;
}

bool plan_copy(Plan *plan, const Plan *from) {
    if (!RESERVE(plan->shares, plan->capacity, from->count)) return false;
    if (from->count) memcpy(plan->shares, from->shares, from->count * sizeof(Share));
    plan->count = from->count;
    return true;
}

bool plan_pack(const Plan *plan, Buffer *out, Error *error) {
    Arena arena = {0};
    Shoal__PackedPlan packed = SHOAL__PACKED_PLAN__INIT;
    packed.n_clusters = packed.n_nodes = packed.n_fractions = plan->count;
    packed.clusters = ARENA_NEW(&arena, uint64_t, plan->count);
    packed.nodes = ARENA_NEW(&arena, uint32_t, plan->count);
    packed.fractions = ARENA_NEW(&arena, double, plan->count);
    for (size_t at = 0; !arena.failed && at < plan->count; at++) {
        packed.clusters[at] = plan->shares[at].cluster;
        packed.nodes[at] = plan->shares[at].node;
        packed.fractions[at] = plan->shares[at].fraction;
    }
    bool done = arena.failed ? FAIL_MEMORY(error) : wire_pack(&packed, out, error);
    arena_free(&arena);
    return done;
}

static Share share_in(const Shoal__PackedPlan *packed, size_t at) {
    return (Share){packed->clusters[at], packed->nodes[at], packed->fractions[at]};
}

static bool is_sound(const Shoal__PackedPlan *packed, size_t nodes) {
    size_t count = packed->n_clusters;
    if (packed->n_nodes != count || packed->n_fractions != count) return false;
    double sum = 0;
    for (size_t at = 0; at < count; at++) {
        Share share = share_in(packed, at), next = share_in(packed, MIN(at + 1, count - 1));
        if (share.node >= nodes || !(share.fraction > 0)) return false;
        if (at + 1 < count && by_cluster_and_node(&share, &next) >= 0) return false;
        sum += share.fraction;
        if (at + 1 < count && next.cluster == share.cluster) continue;
        if (fabs(sum - 1) > 1e-6) return false;
        sum = 0;
    }
    return true;
}

static bool restore(Plan *plan, size_t nodes, const Shoal__PackedPlan *packed, Error *error) {
    if (!is_sound(packed, nodes)) return FAIL_DAMAGED(error, "the plan of nodes");
    if (!RESERVE(plan->shares, plan->capacity, packed->n_clusters)) return FAIL_MEMORY(error);
    plan->count = packed->n_clusters;
    for (size_t at = 0; at < plan->count; at++) plan->shares[at] = share_in(packed, at);
    return true;
}

bool plan_unpack(Plan *plan, size_t nodes, ShoalText bytes, Error *error) {
    Arena arena = {0};
    const Shoal__PackedPlan *packed =
        wire_unpack(&shoal__packed_plan__descriptor, bytes, &arena, error);
    bool done = packed && restore(plan, nodes, packed, error);
    arena_free(&arena);
    return done;
}
