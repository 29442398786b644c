/* The neighbour tree's layout, and the inner loop that reads one of its leaves.
 *
 * A key is a distance's bits with the point's number in the lowest of them, so that one comparison
 * of integers orders by both. */
#pragma once

#include "numeric/neighbours.h"

#include <string.h>

enum { LARGEST_LEAF = 256, MOST_ROUGH_COLUMNS = 1024 };
enum { BLOCK = 32, KEPT = MOST_NEIGHBOURS + 1 };

typedef struct Node {
    uint32_t first, count; /* in the tree's order */
    uint32_t children;     /* the first of two, or 0 for a leaf */
} Node;

struct NeighbourTree {
    const double *points;
    size_t count, width, leaf_size, node_count;
    uint64_t index_mask;
    uint32_t *order; /* padded to whole blocks */
    Node *nodes;
    double *boxes;  /* a node's lowest coordinates, then its highest */
    double *blocks; /* BLOCK points at a time, column after column; padded with infinity */
    float *rough;   /* in many columns, the same from the low corner of each leaf; otherwise NULL */
    double *diagonals; /* of the leaves' boxes, with `rough` */
};

static inline uint64_t bits_of(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* Updates `best`, the k lowest keys so far, in order. It has KEPT places. */
typedef void LeafReader(const NeighbourTree *tree, const Node *leaf, const double *query, size_t k,
                        uint64_t *best);

LeafReader *leaf_reader(SimdLevel level);
