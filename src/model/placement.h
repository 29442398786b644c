/* Which node each row goes to: the option `nodes`. The first four functions make a StateType.
 *
 * The state holds a *plan*, which says where each cluster lives, and *tallies* of what was routed.
 * On its own it plans from the rows it routes, and after every batch no node holds more than the
 * option `imbalance` above its ideal, as far as whole rows allow. Once it is given a plan, by
 * placement_plan or placement_adopt_plan, it follows that plan, so that all sites agree.
 */
#pragma once

#include "base/context.h"
#include "base/value.h"

void *placement_create(const Context *context);
void placement_destroy(void *state);
bool placement_pack(const Context *context, const void *state, Buffer *out, Error *error);
bool placement_unpack(const Context *context, void *state, ShoalText bytes, Error *error);

/* Refuses wrong options. Call it before placement_create. */
bool placement_check(const Context *context, Error *error);

/* Fills in `node` for every row of a labelled batch. How rows are cut into batches matters, and
 * larger batches split fewer clusters. */
bool placement_route(const Context *context, void *state, const ShoalRows *rows, ShoalLabel *labels,
                     Error *error);

/* Adds "nodes": [{node, capacity, rows, load, clusters}], "peak_load", "rows_moved", "edges_cut".
 * A load of 1 is a node's ideal. */
bool placement_describe(const Context *context, const void *state, Value *result, Error *error);

/* ---- Across machines ---- */

/* Revises the plan for exactly these clusters, whose ids differ. */
bool placement_plan(const Context *context, void *state, const uint64_t *ids, const double *weights,
                    size_t count, Error *error);

/* The plan alone, for feedback. Bytes that are refused leave the state as it was. */
bool placement_pack_plan(const void *state, Buffer *out, Error *error);
bool placement_adopt_plan(const Context *context, void *state, ShoalText bytes, Error *error);

/* Adds another site's tallies, and keeps this state's plan. */
bool placement_merge(const Context *context, void *state, const void *other, Error *error);
