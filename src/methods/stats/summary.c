#include "methods/stats/summary.h"

#include "methods/stats/counting.h"
#include "methods/stats/sketching.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROWS_AT_ONCE = 2048,
    SMALL_INPUT_ROWS = 65536,
    SMALL_INPUT_CELLS = 1 << 20,
    ALWAYS_EXACT = 4096,
    COUNTERS_PER_TOP = 16,
    OBLIVION = 1100, /* halvings that take any weight to 0 */
};

Summary *summary_new(const Context *context, Needs needs) {
    Summary *summary = NEW(Summary, 1);
    if (!summary) return NULL;
    summary->needs = needs;
    summary->numbers = context->columns.number_count;
    summary->texts = context->columns.text_count;
    summary->moments.width = needs.moments ? summary->numbers : 0;
    summary->moments.shape = needs.shape;
    summary->moments.scales = context->settings.decay > 0;
    return summary;
}

void summary_free(Summary *summary) {
    if (!summary) return;
    for (size_t i = 0; summary->quantiles && i < summary->count * summary->numbers; i++)
        quantiles_free(&summary->quantiles[i]);
    for (size_t i = 0; i < summary->count * summary_width(summary); i++) {
        if (summary->distinct) distinct_free(&summary->distinct[i]);
        if (summary->frequent) frequent_free(&summary->frequent[i]);
    }
    free(summary->quantiles);
    loans_free(&summary->loans);
    free(summary->distinct);
    free(summary->frequent);
    free(summary->tallies);
    moment_table_free(&summary->moments);
    groups_free(&summary->groups);
    free(summary);
}

/* Gives each new group `each` zeroed items of an array. */
static bool extend_array(const Summary *summary, void *array_address, size_t *capacity, size_t each,
                         size_t size) {
    size_t used = summary->count * each, needed = summary->groups.count * each;
    if (needed == used) return true;
    if (!grow(array_address, capacity, needed, size)) return false;
    char *array;
    memcpy(&array, array_address, sizeof array);
    memset(array + used * size, 0, (needed - used) * size);
    return true;
}
#define EXTEND(summary, array, capacity, each)                                                     \
    extend_array((summary), &(summary)->array, &(summary)->capacity, (each),                       \
                 sizeof *(summary)->array)

bool summary_extend(Summary *summary, Error *error) {
    Needs needs = summary->needs;
    size_t width = summary_width(summary);
    if (!EXTEND(summary, tallies, tally_capacity, TALLY_TEXTS + summary->texts) ||
        !EXTEND(summary, quantiles, quantile_capacity, needs.quantiles ? summary->numbers : 0) ||
        !EXTEND(summary, distinct, distinct_capacity, needs.distinct ? width : 0) ||
        !EXTEND(summary, frequent, frequent_capacity, needs.top ? width : 0) ||
        !moment_table_extend(&summary->moments, summary->groups.count))
        return FAIL_MEMORY(error);
    for (; summary->count < summary->groups.count; summary->count++)
        summary_tallies(summary, summary->count)[TALLY_AGE] = summary->age;
    return true;
}

static bool index_groups(Summary *summary, const ShoalText *texts, size_t count, uint32_t *indexes,
                         Error *error) {
    return groups_index(&summary->groups, texts, count, indexes, error) &&
           (summary->count == summary->groups.count || summary_extend(summary, error));
}

/* How many values a sketch keeps as they are: all those of a small input or a small window. */
static size_t exact_limit(const Context *context, const Summary *summary) {
    uint64_t window = context->settings.window.rows;
    bool small_window = window && window <= SMALL_INPUT_ROWS;
    bool small = summary->rows <= SMALL_INPUT_ROWS &&
                 (small_window || summary->rows * summary_width(summary) <= SMALL_INPUT_CELLS);
    return small ? SMALL_INPUT_ROWS : ALWAYS_EXACT;
}

static size_t counter_limit(const Context *context, const Summary *summary) {
    size_t limit = exact_limit(context, summary);
    /* A counter takes about 100 bytes, so a wide input gets fewer. */
    if (!context->settings.window.rows)
        limit = MIN(limit, MAX(SMALL_INPUT_CELLS / 8 / MAX(summary_width(summary), 1), 512));
    return MAX(limit, COUNTERS_PER_TOP * context->settings.top);
}

/* ---- Decay ---- */

void summary_decay(Summary *summary, double factor) {
    summary->age += MIN(-log2(factor), OBLIVION);
}

static double decay_owed(const Summary *summary, size_t group) {
    double halvings = summary->age - summary_tallies(summary, group)[TALLY_AGE];
    return halvings > 0 ? exp2(-halvings) : 1;
}

static void catch_up(Summary *summary, size_t group) {
    double *tallies = summary_tallies(summary, group);
    if (tallies[TALLY_AGE] == summary->age) return;
    double factor = decay_owed(summary, group);
    tallies[TALLY_AGE] = summary->age;
    tallies[TALLY_ROWS] *= factor;
    for (size_t i = 0; i < summary->texts; i++) tallies[TALLY_TEXTS + i] *= factor;
    for (size_t column = 0; column < summary->moments.width; column++) {
        Moments moments = moment_table_get(&summary->moments, group, column);
        moments_scale(&moments, factor);
        moment_table_set(&summary->moments, group, column, &moments);
    }
    for (size_t column = 0; summary->quantiles && column < summary->numbers; column++)
        quantiles_scale(&summary->quantiles[group * summary->numbers + column], factor);
    size_t width = summary_width(summary);
    for (size_t column = 0; summary->frequent && column < width; column++)
        frequent_scale(&summary->frequent[group * width + column], factor);
}

/* ---- Adding rows. `groups` is NULL where all belong to group 0. ---- */

static void add_tallies(Summary *summary, const ShoalRows *rows, const uint32_t *groups) {
    size_t texts = summary->texts, stride = TALLY_TEXTS + texts;
    double *tallies = summary->tallies;
    if (!groups) tallies[TALLY_ROWS] += (double)rows->count;
    for (size_t row = 0; groups && row < rows->count; row++)
        tallies[groups[row] * stride + TALLY_ROWS]++;
    for (size_t row = 0; rows->texts && row < rows->count; row++) {
        double *counts = tallies + (groups ? groups[row] : 0) * stride + TALLY_TEXTS;
        for (size_t i = 0; i < texts; i++) counts[i] += rows->texts[row * texts + i].bytes != NULL;
    }
}

static bool add_some(const Context *context, Summary *summary, const ShoalRows *rows,
                     Error *error) {
    uint32_t indexes[ROWS_AT_ONCE];
    const uint32_t *groups = context->settings.by ? indexes : NULL;
    size_t looked_up = groups ? rows->count : 1;
    if (!index_groups(summary, groups ? rows->groups : &(ShoalText){0}, looked_up, indexes, error))
        return false;
    for (size_t i = 0; summary->age > 0 && i < looked_up; i++) catch_up(summary, indexes[i]);

    summary->rows += rows->count;
    add_tallies(summary, rows, groups);
    moment_table_add(&summary->moments, rows->numbers, groups, rows->count, context->simd);
    if (summary->quantiles &&
        !sketch_rows(context, summary, rows, groups, exact_limit(context, summary)))
        return FAIL_MEMORY(error);
    return !(summary->distinct || summary->frequent) ||
           count_values(context, summary, rows, groups, exact_limit(context, summary),
                        counter_limit(context, summary), error);
}

bool summary_add(const Context *context, Summary *summary, const ShoalRows *rows, Error *error) {
    for (size_t first = 0; first < rows->count; first += ROWS_AT_ONCE) {
        ShoalRows some =
            rows_slice(rows, &context->columns, first, MIN(rows->count - first, ROWS_AT_ONCE));
        if (!add_some(context, summary, &some, error)) return false;
    }
    return true;
}

/* ---- Merging ---- */

bool summary_read_quantiles(const Summary *summary, size_t group, size_t column, Points *sorted) {
    if (!summary->quantiles) return loans_read(&summary->loans, group, column, sorted);
    return quantiles_read(&summary->quantiles[group * summary->numbers + column], sorted);
}

static bool merge_sketches(const Context *context, Summary *into, size_t ours, const Summary *from,
                           size_t theirs, double weight, Error *error) {
    size_t numbers = into->numbers, width = summary_width(into), limit = exact_limit(context, into);
    if (into->borrows_quantiles &&
        !loans_add(&into->loans, ours,
                   (Loan){from->quantiles + theirs * numbers, weight, .exact_limit = limit}))
        return FAIL_MEMORY(error);
    for (size_t i = 0; into->quantiles && i < numbers; i++)
        if (!quantiles_merge(&into->quantiles[ours * numbers + i],
                             &from->quantiles[theirs * numbers + i], weight, limit))
            return FAIL_MEMORY(error);
    for (size_t i = 0; into->distinct && i < width; i++)
        if (!distinct_merge(&into->distinct[ours * width + i], &from->distinct[theirs * width + i],
                            limit))
            return FAIL_MEMORY(error);
    for (size_t i = 0; into->frequent && i < width; i++)
        if (!frequent_merge(&into->frequent[ours * width + i], &from->frequent[theirs * width + i],
                            weight, counter_limit(context, into), error))
            return false;
    return true;
}

static void merge_sums(Summary *into, size_t ours, const Summary *from, size_t theirs,
                       double weight) {
    double *tallies = summary_tallies(into, ours);
    for (size_t i = 0; i < TALLY_TEXTS + into->texts; i++)
        if (i != TALLY_AGE) tallies[i] += weight * summary_tallies(from, theirs)[i];
    for (size_t column = 0; column < into->moments.width; column++) {
        Moments moments = moment_table_get(&from->moments, theirs, column);
        moments_scale(&moments, weight);
        moment_table_merge(&into->moments, ours, column, &moments);
    }
}

bool summary_merge(const Context *context, Summary *into, const Summary *from, double weight,
                   Error *error) {
    into->rows += from->rows;
    for (size_t theirs = 0; theirs < from->count; theirs++) {
        double factor = weight * decay_owed(from, theirs);
        if (factor == 0) continue;
        ShoalText name = groups_text(&from->groups, theirs);
        uint32_t ours;
        if (!index_groups(into, &name, 1, &ours, error)) return false;
        catch_up(into, ours);
        merge_sums(into, ours, from, theirs, factor);
        if (!merge_sketches(context, into, ours, from, theirs, factor, error)) return false;
    }
    return true;
}

Summary *summary_of_view(const Context *context, const View *view, Needs needs, Error *error) {
    bool borrows = needs.quantiles && context->columns.number_count;
    needs.quantiles = false;
    Summary *whole = summary_new(context, needs);
    if (whole) whole->borrows_quantiles = borrows;
    uint32_t only;
    bool ok = whole ? context->settings.by || index_groups(whole, &(ShoalText){0}, 1, &only, error)
                    : FAIL_MEMORY(error);
    for (size_t i = 0; ok && i < view->part_count; i++)
        ok = summary_merge(context, whole, view->parts[i].summary, view->parts[i].weight, error);
    if (ok) return whole;
    summary_free(whole);
    return NULL;
}
