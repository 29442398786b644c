#include "methods/spectral/pile.h"

#include "base/random.h"
#include "numeric/neighbours.h"
#include "numeric/select.h"

#include <stdlib.h>
#include <string.h>

/* A piece keeps this many rows whatever their keys, so that a tiny class is not sampled away. */
enum { ROWS_A_PIECE = 12 };

bool pile_init(Pile *pile, const Context *context, size_t capacity, Arena *arena) {
    size_t slots = 16;
    while (slots < 2 * capacity) slots *= 2;
    *pile = (Pile){
        .context = context,
        .arena = arena,
        .width = context->columns.number_count,
        .rows = ARENA_NEW(arena, const double *, capacity),
        .marks = ARENA_NEW(arena, Mark, capacity),
        .entries = ARENA_NEW(arena, Entry, capacity),
        .slots = ARENA_NEW(arena, uint32_t, slots),
        .slot_count = slots,
    };
    return !arena->failed && capacity < NO_NODE;
}

static uint64_t hash_row(const double *row, size_t width) {
    uint64_t hash = 0;
    for (size_t column = 0; column < width; column++) {
        double value = row[column] + 0.0; /* -0 is 0 */
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        hash = (hash ^ bits ^ (hash >> 29)) * GOLDEN_GAMMA + (bits >> 32);
    }
    return hash_mix(hash);
}

static bool rows_equal(const double *a, const double *b, size_t width) {
    size_t column = 0;
    while (column < width && a[column] == b[column]) column++;
    return column == width;
}

static uint32_t add_entry(Pile *pile, const double *row, Mark mark, Entry entry) {
    size_t mask = pile->slot_count - 1, slot = hash_row(row, pile->width) & mask;
    while (pile->slots[slot] && !rows_equal(pile->rows[pile->slots[slot] - 1], row, pile->width))
        slot = (slot + 1) & mask;
    if (pile->slots[slot]) {
        Mark *known = &pile->marks[pile->slots[slot] - 1];
        *known = (Mark){MIN(known->key, mark.key), known->copies + mark.copies,
                        MIN(known->piece, mark.piece)};
    } else {
        pile->rows[pile->count] = row;
        pile->marks[pile->count] = mark;
        pile->slots[slot] = (uint32_t)++pile->count;
    }
    entry.point = pile->slots[slot] - 1;
    pile->entries[pile->entry_count++] = entry;
    return entry.point;
}

void pile_add_sample(Pile *pile, const Sample *sample, double factor, bool with_pieces) {
    const Summaries *set = &sample->set;
    for (size_t at = 0; at < set->count; at++) {
        Mark mark = sample->marks[at];
        double weight = set->weights[at] * factor;
        if (weight < FADED) continue;
        add_entry(
            pile, summary_exemplar(set, at),
            (Mark){mark.key / factor, mark.copies * factor, with_pieces ? mark.piece : NO_NODE},
            (Entry){summary_mean(set, at), summary_errors(set, at), weight, factor, 0});
    }
}

void pile_add_batch(Pile *pile, const Batch *batch, uint32_t *points) {
    uint64_t stream = hash_pair(pile->context->settings.seed, batch->feed);
    for (size_t at = 0; at < batch->rows.count; at++) {
        const double *row = batch->rows.numbers + at * pile->width;
        Random random = {stream + (batch->first_row + at) * GOLDEN_GAMMA};
        points[at] = row_is_complete(row, pile->width)
                         ? add_entry(pile, row, (Mark){random_unit(&random), 1, NO_NODE},
                                     (Entry){row, NULL, 1, 1, 0})
                         : NO_NODE;
    }
}

bool pile_scale(Pile *pile, const double *factors) {
    pile->points = ARENA_NEW(pile->arena, double, (pile->count * pile->width));
    for (size_t point = 0; pile->points && point < pile->count; point++)
        for (size_t column = 0; column < pile->width; column++)
            pile->points[point * pile->width + column] =
                scaled_value(pile->rows[point][column], factors[column]);
    return pile->points != NULL;
}

bool pile_solve(Pile *pile, double *scale) {
    double *copies = ARENA_NEW(pile->arena, double, pile->count);
    uint32_t *carried = ARENA_NEW(pile->arena, uint32_t, pile->count);
    if (pile->arena->failed) return false;
    for (size_t point = 0; point < pile->count; point++) {
        copies[point] = MAX(pile->marks[point].copies, 1);
        carried[point] = pile->marks[point].piece;
    }
    Problem problem = {pile->points, copies, pile->count, pile->context->settings.k,
                       carried,      *scale};
    Answer answer;
    if (!spectral_solve(pile->context, &problem, pile->arena, &answer)) return false;
    for (size_t point = 0; point < pile->count; point++)
        pile->marks[point].piece = answer.labels[point];
    *scale = answer.scale;
    return true;
}

double solved_weight(const Sample *sample) {
    double weight = 0;
    for (size_t at = 0; at < sample->set.count; at++)
        if (sample->marks[at].piece != NO_NODE) weight += sample->set.weights[at];
    return weight;
}

/* ---- Thinning ---- */

typedef struct Thinning {
    const Pile *pile;
    uint32_t *keepers; /* points */
    size_t keeper_count;
    uint32_t *targets; /* each point's place among the keepers */
} Thinning;

/* Of the points listed, keeps the `wanted` with the lowest keys. */
static void keep_lowest(Thinning *thinning, uint32_t *points, size_t count, size_t wanted) {
    const Mark *marks = thinning->pile->marks;
    select_lowest(points, count, wanted, &marks->key, sizeof(Mark) / sizeof(double));
    for (size_t at = 0; at < MIN(count, wanted); at++) {
        if (thinning->targets[points[at]] != NO_NODE) continue;
        thinning->targets[points[at]] = (uint32_t)thinning->keeper_count;
        thinning->keepers[thinning->keeper_count++] = points[at];
    }
}

static double *gather_points(const Pile *pile, const uint32_t *points, size_t count, Arena *arena) {
    double *rows = ARENA_NEW(arena, double, (count * pile->width));
    for (size_t at = 0; rows && at < count; at++)
        memcpy(rows + at * pile->width, pile->points + points[at] * pile->width,
               pile->width * sizeof(double));
    return rows;
}

/* Sends each of the points to the nearest of the keepers. */
static bool send_to_nearest(Thinning *thinning, const uint32_t *points, size_t count,
                            const uint32_t *keepers, size_t keeper_count) {
    const Pile *pile = thinning->pile;
    if (count == 0) return true;
    Arena arena = {0};
    const double *queries = gather_points(pile, points, count, &arena);
    const double *rows = gather_points(pile, keepers, keeper_count, &arena);
    const NeighbourTree *tree =
        rows ? neighbour_tree(rows, keeper_count, pile->width, &arena) : NULL;
    Neighbours nearest;
    bool ok = tree && neighbours_of(pile->context, tree, queries, count, 1, &arena, &nearest);
    for (size_t at = 0; ok && at < count; at++)
        thinning->targets[points[at]] = thinning->targets[keepers[nearest.index[at]]];
    arena_free(&arena);
    return ok;
}

/* Moves the keepers among the points to the front, and counts them. */
static size_t keepers_first(const Thinning *thinning, uint32_t *points, size_t count) {
    size_t kept = 0;
    for (size_t at = 0; at < count; at++) {
        uint32_t point = points[at];
        if (thinning->targets[point] == NO_NODE) continue;
        points[at] = points[kept];
        points[kept++] = point;
    }
    return kept;
}

/* A point joins a keeper of its own piece, so that each piece's weight and mean stay exact. */
static bool choose_keepers(Thinning *thinning, size_t budget) {
    const Pile *pile = thinning->pile;
    uint32_t *all = sets_new(pile->count, pile->arena);
    if (!all) return false;
    keep_lowest(thinning, all, pile->count, budget);
    if (pile->count <= budget) return true;

    size_t pieces = 0;
    for (size_t point = 0; point < pile->count; point++) {
        all[point] = pile->marks[point].piece;
        if (all[point] != NO_NODE) pieces = MAX(pieces, all[point] + (size_t)1);
    }
    Buckets buckets;
    if (!bucket(all, pile->count, pieces, pile->arena, &buckets)) return false;
    for (size_t piece = 0; piece <= pieces; piece++) {
        uint32_t *points = buckets.members + buckets.start[piece];
        size_t count = buckets.start[piece + 1] - buckets.start[piece];
        bool unsolved = piece == pieces;
        if (!unsolved) keep_lowest(thinning, points, count, MIN(ROWS_A_PIECE, budget / pieces + 1));
        size_t kept = keepers_first(thinning, points, count);
        if (!send_to_nearest(thinning, points + kept, count - kept,
                             unsolved ? thinning->keepers : points,
                             unsolved ? thinning->keeper_count : kept))
            return false;
    }
    return true;
}

/* Chan, Golub and LeVeque's update. */
static void fold_entry(Summaries *set, size_t place, const Entry *entry) {
    double before = set->weights[place], share = entry->weight / (before + entry->weight);
    double *restrict mean = summary_mean(set, place), *restrict errors = summary_errors(set, place);
    for (size_t column = 0; column < set->width; column++) {
        double gap = entry->mean[column] - mean[column];
        mean[column] = before > 0 ? mean[column] + gap * share : entry->mean[column];
        errors[column] += gap * gap * (before * share);
    }
    for (size_t column = 0; entry->errors && column < set->width; column++)
        errors[column] += entry->errors[column] * entry->factor;
    set->weights[place] += entry->weight;
}

bool pile_thin(const Pile *pile, size_t budget, Sample *sample) {
    Thinning thinning = {.pile = pile,
                         .keepers = ARENA_NEW(pile->arena, uint32_t, pile->count),
                         .targets = ARENA_NEW(pile->arena, uint32_t, pile->count)};
    if (pile->arena->failed) return false;
    memset(thinning.targets, 0xff, pile->count * sizeof *thinning.targets);
    if (!choose_keepers(&thinning, budget)) return false;

    Sample next = {
        {.width = pile->width}, NEW(Mark, thinning.keeper_count), .scale = sample->scale};
    bool ok = next.marks && summaries_reserve(&next.set, thinning.keeper_count);
    for (size_t at = 0; ok && at < thinning.keeper_count; at++) {
        next.marks[at] = pile->marks[thinning.keepers[at]];
        ok = summaries_add_row(&next.set, pile->rows[thinning.keepers[at]], 0);
    }
    for (size_t at = 0; ok && at < pile->entry_count; at++)
        fold_entry(&next.set, thinning.targets[pile->entries[at].point], &pile->entries[at]);
    sample_clear(ok ? sample : &next);
    if (ok) *sample = next;
    return ok;
}
