/* What the files of placement share. */
#pragma once

#include "model/placement_edges.h"
#include "model/placement_plan.h"

/* How a split cluster is cut: across its two widest columns. They are chosen once, so that a region
 * keeps its node from batch to batch. */
typedef struct Axes {
    uint32_t columns[2];
    double aspect; /* the spread of the first over that of the second; 0 until they are chosen */
} Axes;

typedef struct Tracked {
    uint64_t id;
    double weight; /* its recent rows */
    Axes axes;
} Tracked;

typedef struct Placement {
    size_t nodes;
    double *capacities, *ideals; /* as given, and as fractions of their sum */
    Plan plan, last_plan;        /* the second is the one that the last batch was routed by */
    bool led;                    /* the plan comes from a coordinator */
    Tracked *tracked;            /* sorted by id */
    size_t tracked_count, tracked_capacity;

    uint64_t *node_rows, rows_moved;
    EdgeSample sample;
} Placement;

static inline uint64_t placement_rows(const Placement *placement) {
    uint64_t rows = 0;
    for (size_t node = 0; node < placement->nodes; node++) rows += placement->node_rows[node];
    return rows;
}

/* A number of one cluster's rows in a batch, bound for one node. */
typedef struct Lot {
    uint32_t slot, node; /* the slot is in `tracked` */
    size_t rows;
} Lot;

typedef struct Member {
    double key;
    size_t row;
} Member;

/* Deals a cluster's rows to its lots so that each gets a compact region. `factors` scales columns.
 */
void split_by_locality(const ShoalRows *rows, size_t width, const double *factors, Axes *axes,
                       Member *members, const Lot *lots, size_t lot_count, ShoalLabel *labels);
