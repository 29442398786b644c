/* Where each cluster lives. */
#pragma once

#include "base/context.h"

/* The fraction of a cluster that one node takes. */
typedef struct Share {
    uint64_t cluster;
    uint32_t node;
    double fraction;
} Share;

/* Sorted by cluster and node. Start from {0}. */
typedef struct Plan {
    Share *shares;
    size_t count, capacity;
} Plan;

typedef struct Demand {
    uint64_t cluster;
    double weight;
} Demand;

/* Keeps each cluster where it is while no node is above the option `imbalance`. New clusters are
 * placed in the order of the option `placement`, and those not in `demands` are dropped. `ideals`
 * are the nodes' capacities as fractions of their sum. False when memory runs out. */
bool plan_revise(Plan *plan, const Settings *settings, const double *ideals, const Demand *demands,
                 size_t count);

/* A cluster's shares, and their number: 0 if it is not in the plan. */
size_t plan_find(const Plan *plan, uint64_t cluster, const Share **shares);

bool plan_copy(Plan *plan, const Plan *from);
bool plan_pack(const Plan *plan, Buffer *out, Error *error);

/* Leaves the plan as it was if the bytes are refused. */
bool plan_unpack(Plan *plan, size_t nodes, ShoalText bytes, Error *error);
