#include "numeric/neighbours.h"

#include "numeric/cells.h"
#include "numeric/neighbours_leaf.h"

#include <math.h>
#include <string.h>

enum { FEW_COLUMNS = 8, MOST_WAITING = 1024, QUERIES_AN_ITEM = 128 };

/* ---- Building ---- */

/* Halves the nodes just as order_in_cells halves its cells. */
static void split_nodes(NeighbourTree *tree) {
    tree->nodes[tree->node_count++] = (Node){0, (uint32_t)tree->count, 0};
    for (Node *node = tree->nodes; node < tree->nodes + tree->node_count; node++) {
        if (node->count <= tree->leaf_size) continue;
        size_t leaves = (node->count + tree->leaf_size - 1) / tree->leaf_size;
        uint32_t left = (uint32_t)(leaves / 2 * tree->leaf_size);
        node->children = (uint32_t)tree->node_count;
        tree->nodes[tree->node_count++] = (Node){node->first, left, 0};
        tree->nodes[tree->node_count++] = (Node){node->first + left, node->count - left, 0};
    }
}

/* A node's box holds its points, or its children's corners. */
static void enclose(NeighbourTree *tree, size_t at) {
    const Node *node = &tree->nodes[at];
    size_t width = tree->width;
    double *restrict low = tree->boxes + 2 * at * width, *restrict high = low + width;
    for (size_t inside = 0; inside < (node->children ? 4 : node->count); inside++) {
        const double *row = node->children
                                ? tree->boxes + (2 * (size_t)node->children + inside) * width
                                : tree->points + tree->order[node->first + inside] * width;
        for (size_t column = 0; column < width; column++) {
            low[column] = inside ? MIN(low[column], row[column]) : row[column];
            high[column] = inside ? MAX(high[column], row[column]) : row[column];
        }
    }
}

static bool add_rough_blocks(NeighbourTree *tree, size_t padded, Arena *arena) {
    size_t width = tree->width;
    tree->rough = ARENA_NEW(arena, float, (padded * width));
    tree->diagonals = ARENA_NEW(arena, double, tree->node_count);
    for (size_t at = 0; !arena->failed && at < tree->node_count; at++) {
        const Node *leaf = &tree->nodes[at];
        const double *low = tree->boxes + 2 * at * width;
        if (leaf->children) continue;
        tree->diagonals[at] = sqrt(squared_distance(low, low + width, NULL, width));
        for (size_t first = leaf->first; first < leaf->first + leaf->count; first += BLOCK)
            for (size_t column = 0, slot = first * width; column < width; column++)
                for (size_t lane = 0; lane < BLOCK; lane++, slot++)
                    tree->rough[slot] = (float)(tree->blocks[slot] - low[column]);
    }
    return !arena->failed;
}

NeighbourTree *neighbour_tree(const double *points, size_t count, size_t width, Arena *arena) {
    size_t leaf_size = width <= 4 ? BLOCK : width <= FEW_COLUMNS ? 2 * BLOCK : LARGEST_LEAF;
    size_t padded = (count + BLOCK - 1) / BLOCK * BLOCK, nodes = 2 * (count / leaf_size + 1);
    NeighbourTree *tree = ARENA_NEW(arena, NeighbourTree, 1);
    if (!tree || padded > UINT32_MAX) return NULL;
    *tree = (NeighbourTree){
        .points = points,
        .count = count,
        .width = width,
        .leaf_size = leaf_size,
        .index_mask = UINT64_MAX >> __builtin_clzll(count | 1),
        .order = ARENA_NEW(arena, uint32_t, padded),
        .nodes = ARENA_NEW(arena, Node, nodes),
        .boxes = ARENA_NEW(arena, double, 2 * nodes * width),
        .blocks = ARENA_NEW(arena, double, (padded * width)),
    };
    double *ones = ARENA_NEW(arena, double, width);
    if (arena->failed) return NULL;
    for (size_t column = 0; column < width; column++) ones[column] = 1;
    order_in_cells((Points){points, count, width, ones}, leaf_size, tree->order);
    split_nodes(tree);
    for (size_t node = tree->node_count; node-- > 0;) enclose(tree, node);
    for (size_t at = 0; at < padded; at++) {
        double *slot = tree->blocks + at / BLOCK * BLOCK * width + at % BLOCK;
        for (size_t column = 0; column < width; column++)
            slot[column * BLOCK] = at < count ? points[tree->order[at] * width + column] : INFINITY;
    }
    bool rough = width > FEW_COLUMNS && width <= MOST_ROUGH_COLUMNS && count > leaf_size;
    return !rough || add_rough_blocks(tree, padded, arena) ? tree : NULL;
}

const uint32_t *neighbour_tree_order(const NeighbourTree *tree) {
    return tree->order;
}

/* ---- Searching ---- */

/* A heap of the nodes still to visit, as keys of their box's distance and their number. */
typedef struct Waiting {
    size_t count;
    uint64_t keys[MOST_WAITING];
} Waiting;

static void waiting_push(Waiting *waiting, uint64_t key) {
    if (waiting->count == MOST_WAITING) waiting->count--;
    size_t at = waiting->count++;
    for (; at > 0 && waiting->keys[(at - 1) / 2] > key; at = (at - 1) / 2)
        waiting->keys[at] = waiting->keys[(at - 1) / 2];
    waiting->keys[at] = key;
}

static uint64_t waiting_pop(Waiting *waiting) {
    uint64_t *keys = waiting->keys, top = keys[0], last = keys[--waiting->count];
    size_t at = 0;
    for (size_t child = 1; child < waiting->count; at = child, child = 2 * at + 1) {
        child += child + 1 < waiting->count && keys[child + 1] < keys[child];
        if (keys[child] >= last) break;
        keys[at] = keys[child];
    }
    keys[at] = last;
    return top;
}

static inline uint64_t box_key(const NeighbourTree *tree, size_t node, const double *query) {
    const double *low = tree->boxes + 2 * node * tree->width, *high = low + tree->width;
    double sum = 0;
    for (size_t column = 0; column < tree->width; column++) {
        double raised = MAX(query[column], low[column]);
        double gap = MIN(raised, high[column]) - query[column];
        sum += gap * gap;
    }
    return (bits_of(sum) & ~tree->index_mask) | node;
}

static void search(const NeighbourTree *tree, LeafReader *read, const double *query, size_t k,
                   uint64_t *best) {
    /* A block's padding is infinitely far, so it never gets under these. */
    for (size_t place = 0; place < KEPT; place++) best[place] = bits_of(INFINITY);
    Waiting waiting;
    waiting.count = 1;
    waiting.keys[0] = 0;
    for (size_t effort = 0; waiting.count > 0 && effort < NEIGHBOUR_EFFORT;) {
        uint64_t key = waiting_pop(&waiting), worst = best[k - 1] & ~tree->index_mask;
        if (key >= worst) return;
        const Node *node = &tree->nodes[key & tree->index_mask];
        while (node->children && key < worst) {
            uint64_t left = box_key(tree, node->children, query);
            uint64_t right = box_key(tree, node->children + 1, query);
            if (MAX(left, right) < worst) waiting_push(&waiting, MAX(left, right));
            key = MIN(left, right);
            node = &tree->nodes[key & tree->index_mask];
        }
        if (key >= worst) continue;
        read(tree, node, query, k, best);
        effort += node->count;
    }
}

typedef struct Queries {
    const NeighbourTree *tree;
    LeafReader *read;
    const double *points;
    bool within; /* they are the tree's own points, and each leaves itself out */
    Neighbours *found;
} Queries;

static void answer_item(void *argument, size_t item) {
    const Queries *queries = argument;
    const NeighbourTree *tree = queries->tree;
    size_t k = queries->found->k, end = MIN((item + 1) * QUERIES_AN_ITEM, queries->found->count);
    for (size_t at = item * QUERIES_AN_ITEM; at < end; at++) {
        size_t query = queries->within ? tree->order[at] : at;
        uint64_t best[KEPT];
        search(tree, queries->read, queries->points + query * tree->width, k + queries->within,
               best);
        for (size_t place = 0, from = 0; place < k; place++, from++) {
            from += queries->within && from == place && (best[from] & tree->index_mask) == query;
            uint64_t distance = best[from] & ~tree->index_mask;
            queries->found->index[query * k + place] = (uint32_t)(best[from] & tree->index_mask);
            memcpy(&queries->found->distance[query * k + place], &distance, sizeof distance);
        }
    }
}

static bool answer(const Context *context, Queries queries, size_t count, size_t k, Arena *arena) {
    size_t on_offer = queries.tree->count - (queries.within && count > 0);
    k = MIN(MIN(k, on_offer), (size_t)MOST_NEIGHBOURS);
    *queries.found = (Neighbours){count, k, ARENA_NEW(arena, uint32_t, (count * k)),
                                  ARENA_NEW(arena, double, (count * k))};
    if (arena->failed) return false;
    queries.read = leaf_reader(context->simd);
    size_t items = (count + QUERIES_AN_ITEM - 1) / QUERIES_AN_ITEM;
    if (k > 0) pool_run(context->pool, items, answer_item, &queries);
    return true;
}

bool neighbours_within(const Context *context, const NeighbourTree *tree, size_t k, Arena *arena,
                       Neighbours *found) {
    Queries queries = {.tree = tree, .points = tree->points, .within = true, .found = found};
    return answer(context, queries, tree->count, k, arena);
}

bool neighbours_of(const Context *context, const NeighbourTree *tree, const double *queries,
                   size_t count, size_t k, Arena *arena, Neighbours *found) {
    return answer(context, (Queries){.tree = tree, .points = queries, .found = found}, count, k,
                  arena);
}
