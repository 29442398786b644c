#include "model/placement.h"

#include "base/number.h"
#include "base/text.h"
#include "base/wire.h"
#include "model/placement.pb-c.h"
#include "model/placement_state.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_CAPACITY 1e-9
#define MOST_CAPACITY 1e15
#define MOST_NODE_ROWS (UINT64_C(1) << 50)

/* `capacities` may be NULL, to check them only. */
static bool read_capacities(const Settings *settings, double *capacities, Error *error) {
    const char *list = settings->capacities;
    size_t count = 0;
    for (ShoalText item; text_next_item(&list, &item); count++) {
        double capacity = 0;
        if (number_parse(item.bytes, item.length, '.', &capacity) != item.length ||
            !(capacity >= LEAST_CAPACITY && capacity <= MOST_CAPACITY))
            return FAIL(error, SHOAL_BAD_CALL,
                        "--capacities takes numbers from %g to %g, such as 2,1,1, not '%.*s'",
                        LEAST_CAPACITY, MOST_CAPACITY, (int)MIN(item.length, 40), item.bytes);
        if (capacities && count < settings->nodes) capacities[count] = capacity;
    }
    return count == settings->nodes ||
           FAIL(error, SHOAL_BAD_CALL, "--capacities lists %zu nodes, but --nodes is %zu", count,
                (size_t)settings->nodes);
}

bool placement_check(const Context *context, Error *error) {
    const Settings *settings = &context->settings;
    if (settings->nodes == 0)
        return FAIL(error, SHOAL_BAD_CALL, "partitioning needs --nodes, the number of nodes");
    return !settings->capacities || read_capacities(settings, NULL, error);
}

void *placement_create(const Context *context) {
    Placement *placement = NEW(Placement, 1);
    if (!placement) return NULL;
    size_t nodes = placement->nodes = context->settings.nodes;
    placement->sample.width = context->columns.number_count;
    placement->capacities = NEW(double, nodes);
    placement->ideals = NEW(double, nodes);
    placement->node_rows = NEW(uint64_t, nodes);
    if (!placement->capacities || !placement->ideals || !placement->node_rows) {
        placement_destroy(placement);
        return NULL;
    }
    for (size_t node = 0; node < nodes; node++) placement->capacities[node] = 1;
    if (context->settings.capacities)
        read_capacities(&context->settings, placement->capacities, &(Error){0});
    double sum = 0;
    for (size_t node = 0; node < nodes; node++) sum += placement->capacities[node];
    for (size_t node = 0; node < nodes; node++)
        placement->ideals[node] = placement->capacities[node] / sum;
    return placement;
}

void placement_destroy(void *state) {
    Placement *placement = state;
    if (!placement) return;
    free(placement->capacities);
    free(placement->ideals);
    free(placement->node_rows);
    free(placement->plan.shares);
    free(placement->last_plan.shares);
    free(placement->tracked);
    edges_free(&placement->sample);
    free(placement);
}

bool placement_describe(const Context *context, const void *state, Value *result, Error *error) {
    const Placement *placement = state;
    double total = (double)placement_rows(placement), peak = NAN, cut;
    if (!edges_cut(&placement->sample, context, &cut)) return FAIL_MEMORY(error);
    Value *nodes = value_list(result, "nodes");
    for (size_t node = 0; node < placement->nodes; node++) {
        double rows = (double)placement->node_rows[node];
        double load = total > 0 ? rows / (placement->ideals[node] * total) : NAN;
        peak = fmax(peak, load);
        Value *entry = value_object(nodes, NULL);
        value_number(entry, "node", (double)node);
        value_number(entry, "capacity", placement->capacities[node]);
        value_number(entry, "rows", rows);
        value_number(entry, "load", load);
        Value *clusters = value_list(entry, "clusters");
        for (size_t at = 0; at < placement->plan.count; at++) {
            const Share *share = &placement->plan.shares[at];
            if (share->node == node) value_number(clusters, NULL, (double)share->cluster);
        }
    }
    value_number(result, "peak_load", peak);
    value_number(result, "rows_moved", (double)placement->rows_moved);
    value_number(result, "edges_cut", cut);
    return true;
}

/* ---- Across machines ---- */

bool placement_plan(const Context *context, void *state, const uint64_t *ids, const double *weights,
                    size_t count, Error *error) {
    Placement *placement = state;
    Demand *demands = NEW(Demand, count);
    for (size_t at = 0; demands && at < count; at++) demands[at] = (Demand){ids[at], weights[at]};
    bool done = demands && plan_revise(&placement->plan, &context->settings, placement->ideals,
                                       demands, count);
    free(demands);
    placement->led |= done;
    return done || FAIL_MEMORY(error);
}

bool placement_pack_plan(const void *state, Buffer *out, Error *error) {
    return plan_pack(&((const Placement *)state)->plan, out, error);
}

bool placement_adopt_plan(const Context *context, void *state, ShoalText bytes, Error *error) {
    Placement *placement = state;
    if (!plan_unpack(&placement->plan, context->settings.nodes, bytes, error)) return false;
    placement->led = true;
    return true;
}

static void add_rows(Placement *placement, const uint64_t *node_rows, uint64_t moved) {
    for (size_t node = 0; node < placement->nodes; node++) {
        uint64_t rows = placement->node_rows[node] + MIN(node_rows[node], MOST_NODE_ROWS);
        placement->node_rows[node] = MIN(rows, MOST_NODE_ROWS);
    }
    placement->rows_moved += moved;
}

bool placement_merge(const Context *context, void *state, const void *other, Error *error) {
    (void)context;
    Placement *placement = state;
    const Placement *from = other;
    add_rows(placement, from->node_rows, from->rows_moved);
    return edges_merge(&placement->sample, &from->sample) || FAIL_MEMORY(error);
}

/* ---- Bytes ---- */

static bool list_tracked(const Placement *placement, Shoal__PackedPlacement *packed, Arena *arena) {
    size_t count = packed->n_ids = packed->n_weights = packed->n_aspects = placement->tracked_count;
    packed->n_axes = 2 * count;
    packed->ids = ARENA_NEW(arena, uint64_t, count);
    packed->weights = ARENA_NEW(arena, double, count);
    packed->aspects = ARENA_NEW(arena, double, count);
    packed->axes = ARENA_NEW(arena, uint32_t, 2 * count);
    for (size_t at = 0; !arena->failed && at < count; at++) {
        const Tracked *tracked = &placement->tracked[at];
        packed->ids[at] = tracked->id;
        packed->weights[at] = tracked->weight;
        packed->aspects[at] = tracked->axes.aspect;
        packed->axes[2 * at] = tracked->axes.columns[0];
        packed->axes[2 * at + 1] = tracked->axes.columns[1];
    }
    return !arena->failed;
}

bool placement_pack(const Context *context, const void *state, Buffer *out, Error *error) {
    (void)context;
    const Placement *placement = state;
    Arena arena = {0};
    Buffer plan = {0}, last_plan = {0}, sample = {0};
    Shoal__PackedPlacement packed = SHOAL__PACKED_PLACEMENT__INIT;
    bool done = (list_tracked(placement, &packed, &arena) || FAIL_MEMORY(error)) &&
                plan_pack(&placement->plan, &plan, error) &&
                plan_pack(&placement->last_plan, &last_plan, error) &&
                edges_pack(&placement->sample, &sample, error);
    packed.plan = wire_bytes(buffer_view(&plan));
    packed.last_plan = wire_bytes(buffer_view(&last_plan));
    packed.sample = wire_bytes(buffer_view(&sample));
    packed.led = placement->led;
    packed.n_node_rows = placement->nodes;
    packed.node_rows = placement->node_rows;
    packed.rows_moved = placement->rows_moved;
    done = done && wire_pack(&packed, out, error);
    buffer_free(&plan);
    buffer_free(&last_plan);
    buffer_free(&sample);
    arena_free(&arena);
    return done;
}

static bool restore(Placement *placement, const Shoal__PackedPlacement *packed, Error *error) {
    size_t count = packed->n_ids, width = placement->sample.width;
    if (packed->n_node_rows != placement->nodes || packed->n_weights != count ||
        packed->n_aspects != count || packed->n_axes != 2 * count)
        return FAIL_DAMAGED(error, "the state of the nodes");
    if (!RESERVE(placement->tracked, placement->tracked_capacity, count)) return FAIL_MEMORY(error);
    for (size_t at = 0; at < count; at++) {
        Axes axes = {{packed->axes[2 * at], packed->axes[2 * at + 1]}, packed->aspects[at]};
        double weight = packed->weights[at];
        if ((at > 0 && packed->ids[at] <= packed->ids[at - 1]) || axes.columns[0] >= width ||
            axes.columns[1] >= width || !(weight >= 0 && weight <= VALUE_LIMIT))
            return FAIL_DAMAGED(error, "the state of the nodes");
        placement->tracked[placement->tracked_count++] = (Tracked){packed->ids[at], weight, axes};
    }
    placement->led = packed->led;
    add_rows(placement, packed->node_rows, packed->rows_moved);
    size_t nodes = placement->nodes;
    return plan_unpack(&placement->plan, nodes, wire_text(packed->plan), error) &&
           plan_unpack(&placement->last_plan, nodes, wire_text(packed->last_plan), error) &&
           edges_unpack(&placement->sample, nodes, wire_text(packed->sample), error);
}

bool placement_unpack(const Context *context, void *state, ShoalText bytes, Error *error) {
    (void)context;
    Arena arena = {0};
    const Shoal__PackedPlacement *packed =
        wire_unpack(&shoal__packed_placement__descriptor, bytes, &arena, error);
    bool done = packed && restore(state, packed, error);
    arena_free(&arena);
    return done;
}
