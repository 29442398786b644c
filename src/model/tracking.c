#include "model/tracking.h"

#include "numeric/matching.h"

#include <stdlib.h>
#include <string.h>

/* An overlap under this share of the lighter cluster is chance. */
#define LEAST_SHARE 0.1

/* A cluster has split from another if that one held this share of it. */
#define SPLIT_SHARE 0.5

/* One cluster, old or new. */
typedef struct Kin {
    double total, largest; /* of its overlaps */
    uint32_t closest;      /* the other side of the largest */
    uint32_t mate;         /* the cluster on the other side that has the same id */
    uint32_t slot;         /* its place in the contest for the ids that are in doubt */
} Kin;

static int compare_pairs(const void *left, const void *right) {
    const Overlap *a = left, *b = right;
    if (a->before != b->before) return a->before < b->before ? -1 : 1;
    if (a->after != b->after) return a->after < b->after ? -1 : 1;
    return (a->weight > b->weight) - (a->weight < b->weight);
}

/* Most overlaps repeat the last pair of their new cluster. Folding those first spares the sort. */
static void fold_repeats(Succession *succession, uint32_t *latest) {
    Overlap *overlaps = succession->overlaps;
    uint32_t kept = 0;
    for (size_t i = 0; i < succession->overlap_count; i++) {
        Overlap pair = overlaps[i];
        uint32_t place = latest[pair.after]; /* plus 1 */
        if (place && overlaps[place - 1].before == pair.before) {
            overlaps[place - 1].weight += pair.weight;
        } else {
            overlaps[kept++] = pair;
            latest[pair.after] = kept;
        }
    }
    succession->overlap_count = kept;
}

/* Leaves one entry for each pair that overlaps by more than chance. */
static void sum_pairs(const Clusters *clusters, Succession *succession) {
    Overlap *overlaps = succession->overlaps;
    size_t count = succession->overlap_count, kept = 0;
    qsort(overlaps, count, sizeof *overlaps, compare_pairs);
    for (size_t i = 0; i < count;) {
        Overlap pair = overlaps[i++];
        for (; i < count && overlaps[i].before == pair.before && overlaps[i].after == pair.after;
             i++)
            pair.weight += overlaps[i].weight;
        double lighter =
            MIN(clusters->groups.weights[pair.before], succession->groups->weights[pair.after]);
        if (pair.weight >= LEAST_SHARE * lighter) overlaps[kept++] = pair;
    }
    succession->overlap_count = kept;
}

static void note_overlap(Kin *kin, uint32_t other, double weight) {
    kin->total += weight;
    if (weight <= kin->largest) return;
    kin->largest = weight;
    kin->closest = other;
}

/* A pair that outweighs all its rivals together is in the best matching. */
static void match_plain_pairs(const Succession *succession, Kin *old, Kin *new) {
    for (size_t i = 0; i < succession->overlap_count; i++) {
        Overlap pair = succession->overlaps[i];
        note_overlap(&old[pair.before], pair.after, pair.weight);
        note_overlap(&new[pair.after], pair.before, pair.weight);
    }
    for (size_t i = 0; i < succession->overlap_count; i++) {
        Overlap pair = succession->overlaps[i];
        if (3 * pair.weight <= old[pair.before].total + new[pair.after].total) continue;
        old[pair.before].mate = pair.after;
        new[pair.after].mate = pair.before;
    }
}

static bool is_open(Overlap pair, const Kin *old, const Kin *new) {
    return old[pair.before].mate == NO_GROUP && new[pair.after].mate == NO_GROUP;
}

static bool match_the_rest(const Succession *succession, Kin *old, Kin *new, Arena *arena) {
    size_t rows = 0, columns = 0, count = 0;
    Overlap *open = succession->overlaps;
    for (size_t i = 0; i < succession->overlap_count; i++) {
        Overlap pair = succession->overlaps[i];
        if (!is_open(pair, old, new)) continue;
        if (old[pair.before].slot == NO_GROUP) old[pair.before].slot = (uint32_t)rows++;
        if (new[pair.after].slot == NO_GROUP) new[pair.after].slot = (uint32_t)columns++;
        open[count++] = pair;
    }
    if (count == 0) return true;
    double *gains = ARENA_NEW(arena, double, (rows * columns));
    uint32_t *partners = ARENA_NEW(arena, uint32_t, rows);
    if (arena->failed) return false;
    for (size_t i = 0; i < count; i++)
        gains[old[open[i].before].slot * columns + new[open[i].after].slot] = open[i].weight;
    if (!match_best(gains, rows, columns, partners)) return false;
    for (size_t i = 0; i < count; i++) {
        if (partners[old[open[i].before].slot] != new[open[i].after].slot) continue;
        old[open[i].before].mate = open[i].after;
        new[open[i].after].mate = open[i].before;
    }
    return true;
}

/* The list has room for one event of every old and new cluster. */
static void pass_ids(Clusters *clusters, const Succession *succession, const Kin *old,
                     const Kin *new, uint64_t *ids) {
    for (size_t i = 0; i < succession->groups->count; i++) {
        ids[i] = new[i].mate == NO_GROUP ? clusters->next_id++ : clusters->ids[new[i].mate];
        if (new[i].mate != NO_GROUP) continue;
        bool split = new[i].largest >= SPLIT_SHARE * succession->groups->weights[i];
        clusters->events[clusters->event_count++] =
            (Event){succession->rows, split ? EVENT_SPLIT : EVENT_BORN, ids[i],
                    split ? clusters->ids[new[i].closest] : 0};
    }
    for (size_t i = 0; i < clusters->groups.count; i++) {
        if (old[i].mate != NO_GROUP) continue;
        bool merged = old[i].largest > 0;
        clusters->events[clusters->event_count++] =
            (Event){succession->rows, merged ? EVENT_MERGED : EVENT_ENDED, clusters->ids[i],
                    merged ? ids[old[i].closest] : 0};
    }
    if (clusters->event_count <= EVENT_LIMIT) return;
    memmove(clusters->events, clusters->events + clusters->event_count - EVENT_LIMIT,
            EVENT_LIMIT * sizeof(Event));
    clusters->event_count = EVENT_LIMIT;
}

bool track_ids(Clusters *clusters, Succession succession, uint64_t *ids) {
    Arena arena = {0};
    size_t total = clusters->groups.count + succession.groups->count;
    Kin *old = ARENA_NEW(&arena, Kin, total);
    uint32_t *latest = ARENA_NEW(&arena, uint32_t, succession.groups->count);
    bool ok = !arena.failed &&
              RESERVE(clusters->events, clusters->event_capacity, clusters->event_count + total);
    if (ok) {
        Kin *new = old + clusters->groups.count;
        for (size_t i = 0; i < total; i++) old[i] = (Kin){.mate = NO_GROUP, .slot = NO_GROUP};
        fold_repeats(&succession, latest);
        sum_pairs(clusters, &succession);
        match_plain_pairs(&succession, old, new);
        ok = match_the_rest(&succession, old, new, &arena);
        if (ok) pass_ids(clusters, &succession, old, new, ids);
    }
    arena_free(&arena);
    return ok;
}
