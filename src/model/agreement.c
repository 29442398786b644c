#include "model/agreement.h"

#include "base/random.h"
#include "base/wire.h"
#include "model/agreement.pb-c.h"
#include "numeric/matching.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    RECENT_ROWS = 5000,
    MOST_CELLS = 1 << 22,
    MOST_MATCHED = 4096 /* accuracy matches classes with this many of the heaviest clusters */
};
enum { IN_ALL, IN_LAST, IN_OPEN, STRETCHES };

#define MOST_ROWS (UINT64_C(1) << 53)

/* A cell of the contingency table. No class is ever shown, so its hash stands for it. */
typedef struct Cell {
    uint64_t class_hash, cluster;
    uint64_t counts[STRETCHES];
    size_t class_number;
} Cell;

typedef struct Agreement {
    Cell *cells;
    size_t count, capacity;
    uint32_t *slots; /* open addressing: a cell's place plus one */
    size_t slot_count;
    uint64_t classes[MOST_CLASSES];
    size_t class_count;
    uint64_t open_rows;
} Agreement;

void *agreement_create(const Context *context) {
    (void)context;
    return NEW(Agreement, 1);
}

void agreement_destroy(void *state) {
    Agreement *table = state;
    if (!table) return;
    free(table->cells);
    free(table->slots);
    free(table);
}

static uint32_t *slot_of(const Agreement *table, uint64_t class_hash, uint64_t cluster) {
    for (size_t at = hash_pair(class_hash, cluster);; at++) {
        uint32_t *slot = &table->slots[at & (table->slot_count - 1)];
        if (*slot == 0) return slot;
        const Cell *cell = &table->cells[*slot - 1];
        if (cell->class_hash == class_hash && cell->cluster == cluster) return slot;
    }
}

static bool make_room(Agreement *table) {
    if (!RESERVE(table->cells, table->capacity, table->count + 1)) return false;
    if (2 * table->count < table->slot_count) return true;
    size_t slot_count = MAX(64, 2 * table->slot_count);
    uint32_t *slots = NEW(uint32_t, slot_count);
    if (!slots) return false;
    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    for (uint32_t at = 0; at < table->count; at++)
        *slot_of(table, table->cells[at].class_hash, table->cells[at].cluster) = at + 1;
    return true;
}

/* NULL, with the error set, if a new cell cannot be had. */
static Cell *cell_of(Agreement *table, const Context *context, uint64_t class_hash,
                     uint64_t cluster, Error *error) {
    uint32_t found = table->slots ? *slot_of(table, class_hash, cluster) : 0;
    if (found) return &table->cells[found - 1];
    size_t number = 0;
    while (number < table->class_count && table->classes[number] != class_hash) number++;
    const char *column = context->settings.truth ? context->settings.truth : "";
    if (number == MOST_CLASSES)
        error_set(error, SHOAL_BAD_DATA,
                  "--truth %s has more than %d classes: name a column of class labels", column,
                  MOST_CLASSES);
    else if (table->count == MOST_CELLS)
        error_set(error, SHOAL_BAD_DATA, "--truth %s has met over %d pairs of class and cluster",
                  column, MOST_CELLS);
    else if (!make_room(table)) (void)FAIL_MEMORY(error);
    else {
        table->classes[number] = class_hash;
        table->class_count = MAX(table->class_count, number + 1);
        table->cells[table->count] = (Cell){class_hash, cluster, .class_number = number};
        *slot_of(table, class_hash, cluster) = (uint32_t)table->count + 1;
        return &table->cells[table->count++];
    }
    return NULL;
}

static void close_stretch(Agreement *table) {
    for (Cell *cell = table->cells; cell < table->cells + table->count; cell++) {
        cell->counts[IN_LAST] = cell->counts[IN_OPEN];
        cell->counts[IN_OPEN] = 0;
    }
    table->open_rows = 0;
}

bool agreement_update(const Context *context, void *state, const ShoalRows *rows,
                      const ShoalLabel *labels, Error *error) {
    Agreement *table = state;
    uint64_t window = context->settings.window.rows;
    uint64_t stretch = ((window ? window : RECENT_ROWS) + 1) / 2;
    for (size_t row = 0; rows->groups && row < rows->count; row++) {
        ShoalText name = rows->groups[row];
        if (!name.bytes || labels[row].cluster < 0) continue;
        Cell *cell = cell_of(table, context, hash_bytes(name.bytes, name.length, 0),
                             (uint64_t)labels[row].cluster, error);
        if (!cell) return false;
        if (table->open_rows >= stretch) close_stretch(table);
        cell->counts[IN_ALL]++;
        cell->counts[IN_OPEN]++;
        table->open_rows++;
    }
    return true;
}

static bool add_cell(Agreement *table, const Context *context, uint64_t class_hash,
                     uint64_t cluster, const uint64_t *counts, Error *error) {
    Cell *cell = cell_of(table, context, class_hash, cluster, error);
    for (size_t at = 0; cell && at < STRETCHES; at++)
        cell->counts[at] = MIN(cell->counts[at] + MIN(counts[at], MOST_ROWS), MOST_ROWS);
    return cell != NULL;
}

bool agreement_merge(const Context *context, void *state, const void *other, Error *error) {
    const Agreement *from = other;
    for (size_t at = 0; at < from->count; at++) {
        const Cell *cell = &from->cells[at];
        if (!add_cell(state, context, cell->class_hash, cell->cluster, cell->counts, error))
            return false;
    }
    return true;
}

/* ---- Scores ---- */

typedef struct Entry {
    uint64_t cluster;
    size_t class_number;
    double rows;
} Entry;

/* The entries of one cluster. */
typedef struct Run {
    const Entry *entries;
    size_t count;
    double rows;
} Run;

/* One side of the table, or its cells. */
typedef struct Margin {
    double pairs, entropy;
} Margin;

static void margin_add(Margin *margin, double rows, double total) {
    margin->pairs += rows * (rows - 1) / 2;
    if (rows > 0) margin->entropy -= rows / total * log(rows / total);
}

static int by_cluster(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    if (a->cluster != b->cluster) return a->cluster < b->cluster ? -1 : 1;
    return (a->class_number > b->class_number) - (a->class_number < b->class_number);
}

static int heaviest_first(const void *left, const void *right) {
    const Run *a = left, *b = right;
    if (a->rows != b->rows) return a->rows > b->rows ? -1 : 1;
    return by_cluster(a->entries, b->entries);
}

static size_t list_runs(const Agreement *table, bool recent, Entry *entries, Run *runs) {
    size_t count = 0, run_count = 0;
    for (size_t at = 0; at < table->count; at++) {
        const Cell *cell = &table->cells[at];
        const uint64_t *counts = cell->counts;
        uint64_t rows = recent ? counts[IN_LAST] + counts[IN_OPEN] : counts[IN_ALL];
        if (rows) entries[count++] = (Entry){cell->cluster, cell->class_number, (double)rows};
    }
    qsort(entries, count, sizeof *entries, by_cluster);
    for (size_t at = 0; at < count; at++) {
        if (at == 0 || entries[at].cluster != entries[at - 1].cluster)
            runs[run_count++] = (Run){.entries = entries + at};
        runs[run_count - 1].count++;
        runs[run_count - 1].rows += entries[at].rows;
    }
    qsort(runs, run_count, sizeof *runs, heaviest_first);
    return run_count;
}

/* The rows that the best one-to-one matching gets right; negative when memory runs out. */
static double matched_rows(const Run *runs, size_t run_count, size_t classes, Arena *arena) {
    size_t count = MIN(run_count, MOST_MATCHED);
    double *gains = ARENA_NEW(arena, double, (classes * count)), matched = 0;
    uint32_t *partner = ARENA_NEW(arena, uint32_t, classes);
    if (arena->failed) return -1;
    for (size_t run = 0; run < count; run++)
        for (size_t at = 0; at < runs[run].count; at++)
            gains[runs[run].entries[at].class_number * count + run] = runs[run].entries[at].rows;
    if (!match_best(gains, classes, count, partner)) return -1;
    for (size_t at = 0; at < classes; at++)
        if (partner[at] != UNMATCHED) matched += gains[at * count + partner[at]];
    return matched;
}

/* Two labellings that both have one group, or both have only single rows, agree in full. */
static void write_indices(Value *out, double total, Margin cells, Margin classes, Margin clusters) {
    double chance = total > 1 ? classes.pairs * (clusters.pairs / (total * (total - 1) / 2)) : 0;
    double most = (classes.pairs + clusters.pairs) / 2;
    double entropy = classes.entropy + clusters.entropy;
    double ari = cells.pairs == most ? 1 : (cells.pairs - chance) / (most - chance);
    double nmi = cells.pairs == most ? 1 : fmin(fmax(2 - 2 * cells.entropy / entropy, 0), 1);
    value_number(out, "ari", total > 0 ? ari : NAN);
    value_number(out, "nmi", total > 0 ? nmi : NAN);
}

static bool write_scores(const Agreement *table, bool recent, Value *out, Arena *arena) {
    Entry *entries = ARENA_NEW(arena, Entry, table->count);
    Run *runs = ARENA_NEW(arena, Run, table->count);
    double *class_rows = ARENA_NEW(arena, double, table->class_count), total = 0, pure = 0;
    if (arena->failed) return false;
    size_t run_count = list_runs(table, recent, entries, runs);
    for (size_t run = 0; run < run_count; run++) total += runs[run].rows;
    Margin cells = {0}, classes = {0}, clusters = {0};
    for (const Run *run = runs; run < runs + run_count; run++) {
        double most = 0;
        for (const Entry *entry = run->entries; entry < run->entries + run->count; entry++) {
            margin_add(&cells, entry->rows, total);
            class_rows[entry->class_number] += entry->rows;
            most = fmax(most, entry->rows);
        }
        margin_add(&clusters, run->rows, total);
        pure += most;
    }
    for (size_t at = 0; at < table->class_count; at++) margin_add(&classes, class_rows[at], total);
    double matched = matched_rows(runs, run_count, table->class_count, arena);
    value_number(out, "rows", total);
    write_indices(out, total, cells, classes, clusters);
    value_number(out, "purity", total > 0 ? pure / total : NAN);
    value_number(out, "accuracy", total > 0 ? matched / total : NAN);
    return matched >= 0;
}

bool agreement_describe(const Context *context, const void *state, Value *result, Error *error) {
    (void)context;
    Arena arena = {0};
    Value *truth = value_object(result, "truth");
    bool done = write_scores(state, false, truth, &arena) &&
                write_scores(state, true, value_object(truth, "recent"), &arena);
    arena_free(&arena);
    return done || FAIL_MEMORY(error);
}

/* ---- Bytes ---- */

bool agreement_pack(const Context *context, const void *state, Buffer *out, Error *error) {
    (void)context;
    const Agreement *table = state;
    Arena arena = {0};
    Shoal__PackedAgreement packed = SHOAL__PACKED_AGREEMENT__INIT;
    packed.open_rows = table->open_rows;
    packed.n_classes = packed.n_clusters = table->count;
    packed.n_counts = STRETCHES * table->count;
    packed.classes = ARENA_NEW(&arena, uint64_t, packed.n_classes);
    packed.clusters = ARENA_NEW(&arena, uint64_t, packed.n_clusters);
    packed.counts = ARENA_NEW(&arena, uint64_t, packed.n_counts);
    for (size_t at = 0; !arena.failed && at < table->count; at++) {
        const Cell *cell = &table->cells[at];
        packed.classes[at] = cell->class_hash;
        packed.clusters[at] = cell->cluster;
        memcpy(packed.counts + STRETCHES * at, cell->counts, sizeof cell->counts);
    }
    bool done = arena.failed ? FAIL_MEMORY(error) : wire_pack(&packed, out, error);
    arena_free(&arena);
    return done;
}

static bool restore(Agreement *table, const Context *context, const Shoal__PackedAgreement *packed,
                    Error *error) {
    if (packed->n_clusters != packed->n_classes ||
        packed->n_counts != STRETCHES * packed->n_classes)
        return FAIL_DAMAGED(error, "the table of classes");
    table->open_rows = packed->open_rows;
    for (size_t at = 0; at < packed->n_classes; at++) {
        Error cause = {0};
        if (!add_cell(table, context, packed->classes[at], packed->clusters[at],
                      packed->counts + STRETCHES * at, &cause))
            return cause.status == SHOAL_NO_MEMORY ? FAIL_MEMORY(error)
                                                   : FAIL_DAMAGED(error, "the table of classes");
    }
    return true;
}

bool agreement_unpack(const Context *context, void *state, ShoalText bytes, Error *error) {
    Arena arena = {0};
    const Shoal__PackedAgreement *packed =
        wire_unpack(&shoal__packed_agreement__descriptor, bytes, &arena, error);
    bool done = packed && restore(state, context, packed, error);
    arena_free(&arena);
    return done;
}
