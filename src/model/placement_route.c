/* Routes one batch: by the plan first, then with whatever the limit on loads still calls for. */
#include "base/memory.h"
#include "base/random.h"
#include "model/placement.h"
#include "model/placement_state.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The plan follows about this many recent rows a node, which puts chance near 2% of a load, and at
 * least this many batches. */
enum { REMEMBERED_ROWS = 2500, REMEMBERED_BATCHES = 4 };
#define FORGOTTEN_WEIGHT 0.01

typedef struct Router {
    const Context *context;
    Placement *placement;
    const ShoalRows *rows;
    ShoalLabel *labels;
    uint64_t rows_before;
    size_t *starts; /* by slot, into `members` */
    Member *members;
    Lot *lots;
    size_t lot_count, lot_capacity;
    Arena arena;
} Router;

static size_t slot_of(const Placement *placement, uint64_t id) {
    size_t first = 0;
    for (size_t left = placement->tracked_count; left > 0;) {
        size_t half = left / 2;
        bool later = placement->tracked[first + half].id < id;
        first += later ? half + 1 : 0;
        left = later ? left - half - 1 : half;
    }
    return first;
}

static bool track(Placement *placement, uint64_t id) {
    size_t slot = slot_of(placement, id), count = placement->tracked_count;
    if (slot < count && placement->tracked[slot].id == id) return true;
    if (!RESERVE(placement->tracked, placement->tracked_capacity, count + 1)) return false;
    Tracked *place = placement->tracked + slot;
    memmove(place + 1, place, (count - slot) * sizeof *place);
    *place = (Tracked){.id = id};
    placement->tracked_count++;
    return true;
}

static void fade(Placement *placement, size_t rows) {
    size_t memory = MAX(REMEMBERED_ROWS * placement->nodes, REMEMBERED_BATCHES * rows), kept = 0;
    for (size_t slot = 0; slot < placement->tracked_count; slot++) {
        Tracked tracked = placement->tracked[slot];
        tracked.weight *= 1 - (double)rows / (double)memory;
        if (tracked.weight >= FORGOTTEN_WEIGHT) placement->tracked[kept++] = tracked;
    }
    placement->tracked_count = kept;
}

/* Sorts the placed rows by cluster, and counts them into the clusters' weights. */
static bool group_rows(Router *router) {
    Placement *placement = router->placement;
    const ShoalLabel *labels = router->labels;
    size_t count = router->rows->count;
    fade(placement, count);
    for (size_t row = 0; row < count; row++)
        if (labels[row].cluster >= 0 && !track(placement, (uint64_t)labels[row].cluster))
            return false;
    size_t *slots = ARENA_NEW(&router->arena, size_t, count);
    size_t *starts = router->starts =
        ARENA_NEW(&router->arena, size_t, placement->tracked_count + 2);
    router->members = ARENA_NEW(&router->arena, Member, count);
    if (router->arena.failed) return false;
    for (size_t row = 0; row < count; row++) {
        if (labels[row].cluster < 0) continue;
        slots[row] = slot_of(placement, (uint64_t)labels[row].cluster);
        starts[slots[row] + 2]++;
    }
    for (size_t slot = 0; slot < placement->tracked_count; slot++) {
        placement->tracked[slot].weight += (double)starts[slot + 2];
        starts[slot + 2] += starts[slot + 1];
    }
    for (size_t row = 0; row < count; row++)
        if (labels[row].cluster >= 0) router->members[starts[slots[row] + 1]++].row = row;
    return true;
}

static bool plan_alone(Router *router) {
    Placement *placement = router->placement;
    Demand *demands = ARENA_NEW(&router->arena, Demand, placement->tracked_count);
    if (!demands) return false;
    for (size_t slot = 0; slot < placement->tracked_count; slot++)
        demands[slot] = (Demand){placement->tracked[slot].id, placement->tracked[slot].weight};
    return plan_revise(&placement->plan, &router->context->settings, placement->ideals, demands,
                       placement->tracked_count);
}

static bool add_lot(Router *router, Lot lot) {
    if (!RESERVE(router->lots, router->lot_capacity, router->lot_count + 1)) return false;
    router->lots[router->lot_count++] = lot;
    router->placement->node_rows[lot.node] += lot.rows;
    return true;
}

/* Hands out a cluster's rows to its shares in turn. Rounding is up or down by chance, so that small
 * batches are fair too. */
typedef struct Dealer {
    size_t rows, dealt, shares_left;
    double due;
} Dealer;

static Dealer dealer_for(const Router *router, size_t slot, size_t share_count) {
    Random random = {hash_pair(router->rows_before, slot)};
    return (Dealer){router->starts[slot + 1] - router->starts[slot], 0, share_count,
                    random_unit(&random)};
}

static size_t deal(Dealer *dealer, const Share *share) {
    size_t before = dealer->dealt;
    dealer->due += share->fraction * (double)dealer->rows;
    dealer->dealt = --dealer->shares_left ? MIN((size_t)dealer->due, dealer->rows) : dealer->rows;
    return dealer->dealt - before;
}

/* Every site gives the same node to a cluster that the coordinator has not planned for yet. */
static uint32_t node_by_hash(const Placement *placement, uint64_t id) {
    double draw = random_unit(&(Random){id});
    uint32_t node = 0;
    while (node + 1 < placement->nodes && draw >= placement->ideals[node])
        draw -= placement->ideals[node++];
    return node;
}

static bool follow_plan(Router *router) {
    const Placement *placement = router->placement;
    for (uint32_t slot = 0; slot < placement->tracked_count; slot++) {
        if (router->starts[slot] == router->starts[slot + 1]) continue;
        uint64_t id = placement->tracked[slot].id;
        const Share *shares = NULL;
        size_t count = plan_find(&placement->plan, id, &shares);
        Dealer dealer = dealer_for(router, slot, count);
        if (count == 0 && !add_lot(router, (Lot){slot, node_by_hash(placement, id), dealer.rows}))
            return false;
        for (size_t at = 0; at < count; at++)
            if (!add_lot(router, (Lot){slot, shares[at].node, deal(&dealer, &shares[at])}))
                return false;
    }
    return true;
}

/* The node whose load is lowest after one more row. */
static uint32_t next_to_fill(const Placement *placement, const uint64_t *rows) {
    uint32_t best = 0;
    for (uint32_t node = 1; node < placement->nodes; node++)
        if ((double)(rows[node] + 1) * placement->ideals[best] <
            (double)(rows[best] + 1) * placement->ideals[node])
            best = node;
    return best;
}

/* The most rows that each node may hold: more than the imbalance allows only if rows are so few
 * that they would not fit otherwise. */
static void set_limits(const Router *router, uint64_t total, uint64_t *limits) {
    const Placement *placement = router->placement;
    double level = 1 + router->context->settings.imbalance;
    uint64_t sum = 0;
    for (size_t node = 0; node < placement->nodes; node++) {
        double ideal = placement->ideals[node] * (double)total;
        limits[node] = (uint64_t)fmin(level * ideal, (double)total);
        limits[node] -= (double)limits[node] / ideal > level;
        sum += limits[node];
    }
    for (; sum < total; sum++) limits[next_to_fill(placement, limits)]++;
}

static Lot *largest_lot(const Router *router, uint32_t node) {
    Lot *best = NULL;
    for (size_t at = 0; at < router->lot_count; at++) {
        Lot *lot = &router->lots[at];
        if (lot->node == node && lot->rows > (best ? best->rows : 0)) best = lot;
    }
    return best;
}

/* Sends elsewhere the rows that would take a node past its limit. */
static bool spill(Router *router) {
    Placement *placement = router->placement;
    uint64_t total = router->rows_before + router->rows->count, *held = placement->node_rows;
    uint64_t *limits = ARENA_NEW(&router->arena, uint64_t, placement->nodes);
    if (!limits) return false;
    set_limits(router, total, limits);
    for (uint32_t node = 0; node < placement->nodes; node++) {
        while (held[node] > limits[node]) {
            Lot *lot = largest_lot(router, node);
            uint32_t target = next_to_fill(placement, held);
            if (!lot || target == node) break;
            uint64_t ideal = (uint64_t)(placement->ideals[target] * (double)total);
            uint64_t space = ideal > held[target] ? ideal - held[target] : 1;
            size_t rows = MIN(MIN(held[node] - limits[node], space), lot->rows);
            lot->rows -= rows;
            held[node] -= rows;
            if (!add_lot(router, (Lot){lot->slot, target, rows})) return false;
        }
    }
    return true;
}

static int by_slot_and_node(const void *left, const void *right) {
    const Lot *a = left, *b = right;
    if (a->slot != b->slot) return a->slot < b->slot ? -1 : 1;
    return (a->node > b->node) - (a->node < b->node);
}

static void combine_lots(Router *router) {
    Lot *lots = router->lots;
    size_t kept = 0;
    if (router->lot_count) qsort(lots, router->lot_count, sizeof *lots, by_slot_and_node);
    for (size_t at = 0; at < router->lot_count; at++) {
        if (kept && by_slot_and_node(&lots[kept - 1], &lots[at]) == 0)
            lots[kept - 1].rows += lots[at].rows;
        else lots[kept++] = lots[at];
    }
    router->lot_count = kept;
}

/* The rows of a cluster that the last batch's plan would have sent to another node. */
static size_t count_moved(const Router *router, const Lot *lots, size_t lot_count) {
    const Placement *placement = router->placement;
    const Share *shares = NULL;
    size_t count = plan_find(&placement->last_plan, placement->tracked[lots->slot].id, &shares);
    Dealer dealer = dealer_for(router, lots->slot, count);
    size_t moved = 0, lot = 0;
    for (size_t at = 0; at < count; at++) {
        while (lot < lot_count && lots[lot].node < shares[at].node) lot++;
        size_t planned = deal(&dealer, &shares[at]);
        size_t sent = lot < lot_count && lots[lot].node == shares[at].node ? lots[lot].rows : 0;
        moved += planned - MIN(planned, sent);
    }
    return moved;
}

static bool label_nodes(Router *router) {
    Placement *placement = router->placement;
    const ShoalRows *rows = router->rows;
    size_t width = placement->sample.width;
    double *factors = NULL;
    combine_lots(router);
    for (size_t first = 0, end = 0; first < router->lot_count; first = end) {
        const Lot *lots = router->lots + first;
        while (end < router->lot_count && router->lots[end].slot == lots->slot) end++;
        Axes *axes = &placement->tracked[lots->slot].axes;
        if (end - first > 1 && axes->aspect == 0 && !factors) {
            factors = ARENA_NEW(&router->arena, double, width);
            if (!factors || !scale_of_rows(router->context, rows->numbers, rows->count, factors))
                return false;
        }
        split_by_locality(rows, width, factors, axes, router->members + router->starts[lots->slot],
                          lots, end - first, router->labels);
        placement->rows_moved += count_moved(router, lots, end - first);
    }
    return true;
}

/* Sends unplaced rows to the emptiest nodes, and samples the rest. */
static bool finish(Router *router) {
    Placement *placement = router->placement;
    size_t width = placement->sample.width;
    /* The first row tells one site's keys from another's. */
    uint64_t salt = hash_bytes(router->rows->numbers, width * sizeof(double), router->rows_before);
    Random keys = {hash_pair(router->context->settings.seed, salt)};
    for (size_t row = 0; row < router->rows->count; row++) {
        ShoalLabel *label = &router->labels[row];
        if (label->cluster < 0) {
            label->node = (int32_t)next_to_fill(placement, placement->node_rows);
            placement->node_rows[label->node]++;
        }
        if (!edges_offer(&placement->sample, random_bits(&keys),
                         router->rows->numbers + row * width, (uint32_t)label->node))
            return false;
    }
    return plan_copy(&placement->last_plan, &placement->plan);
}

bool placement_route(const Context *context, void *state, const ShoalRows *rows, ShoalLabel *labels,
                     Error *error) {
    if (rows->count == 0) return true;
    Placement *placement = state;
    Router router = {context, placement, rows, labels, .rows_before = placement_rows(placement)};
    bool done = group_rows(&router) && (placement->led || plan_alone(&router)) &&
                follow_plan(&router) && (placement->led || spill(&router)) &&
                label_nodes(&router) && finish(&router);
    free(router.lots);
    arena_free(&router.arena);
    return done || FAIL_MEMORY(error);
}
