#include "methods/stats/entries.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_CELLS = 16,
    MOST_CELLS = 256,
    VALUES_AT_ONCE = 1 << 16,
    LEAST_SORTED = 16 /* rows in a group, to be worth a thread */
};

/* Decayed rows and counts are rounded apart, so a smaller difference is no missing value. */
#define WEIGHT_NOISE 1e-11

bool cell_read(Cell *cell, const Context *context, const Summary *summary, size_t group,
               size_t column) {
    const double *tallies = summary_tallies(summary, group);
    *cell = (Cell){group, column, column >= summary->numbers, .sorted = cell->sorted};
    cell->sorted.count = 0;
    if (cell->is_text) cell->moments.count = tallies[TALLY_TEXTS + column - summary->numbers];
    else if (summary->needs.moments)
        cell->moments = moment_table_get(&summary->moments, group, column);
    cell->missing = tallies[TALLY_ROWS] - cell->moments.count;
    if (context->settings.decay > 0 && cell->missing < WEIGHT_NOISE * tallies[TALLY_ROWS])
        cell->missing = 0;
    return cell->is_text || summary_read_quantiles(summary, group, column, &cell->sorted);
}

static double percentile(const Cell *cell, double level) {
    if (cell->moments.count > 0 && level == 0) return cell->moments.min;
    if (cell->moments.count > 0 && level == 1) return cell->moments.max;
    return points_quantile(&cell->sorted, level);
}

double cell_number(const Cell *cell, const Stat *stat) {
    const Moments *moments = &cell->moments;
    switch (stat->kind) {
    case STAT_COUNT: return moments->count;
    case STAT_MISSING: return cell->missing;
    case STAT_SUM: return moments_sum(moments);
    case STAT_MEAN: return moments_mean(moments);
    case STAT_VAR: return moments_variance(moments);
    case STAT_STD: return sqrt(moments_variance(moments));
    case STAT_CV: return sqrt(moments_variance(moments)) / moments_mean(moments);
    case STAT_MIN: return percentile(cell, 0);
    case STAT_MAX: return percentile(cell, 1);
    case STAT_SKEWNESS: return moments_skewness(moments);
    case STAT_KURTOSIS: return moments_kurtosis(moments);
    case STAT_PERCENTILE: return percentile(cell, stat->level);
    default: return NAN;
    }
}

static double expand_count(const EntryWriter *writer, double count) {
    return writer->expansion == 1 ? count : round(count * writer->expansion);
}

/* Bars of equal width from the least value to the greatest, as numpy draws them. */
static bool write_histogram(const EntryWriter *writer, const Cell *cell, Value *entry) {
    if (cell->moments.count == 0) {
        value_number(entry, "histogram", NAN);
        return true;
    }
    size_t bins = writer->context->settings.bins;
    double *edges = NEW(double, 2 * bins + 1);
    if (!edges) return false;
    double *counts = edges + bins + 1;
    double margin = cell->moments.min == cell->moments.max ? 0.5 : 0;
    double low = cell->moments.min - margin, high = cell->moments.max + margin;
    for (size_t i = 0; i < bins; i++) edges[i] = low + (double)i * ((high - low) / (double)bins);
    edges[bins] = high;
    points_histogram(&cell->sorted, edges, bins, counts);
    for (size_t i = 0; i < bins; i++) counts[i] = expand_count(writer, counts[i]);
    Value *histogram = value_object(entry, "histogram");
    value_numbers(histogram, "edges", edges, bins + 1);
    value_numbers(histogram, "counts", counts, bins);
    free(edges);
    return true;
}

typedef struct Listed {
    double count, number;
    ShoalText text; /* missing for a number */
} Listed;

static Listed listed_at(const Frequent *sketch, size_t index, bool is_text) {
    Listed listed = {.count = sketch->counters[index].count / fade_unit(sketch->fade)};
    ShoalText key = groups_text(&sketch->keys, index);
    if (is_text) listed.text = key;
    else memcpy(&listed.number, key.bytes, MIN(key.length, sizeof listed.number));
    return listed;
}

static bool comes_before(const Listed *a, const Listed *b) {
    if (a->count != b->count) return a->count > b->count;
    return a->text.bytes ? groups_compare_texts(a->text, b->text) < 0 : a->number < b->number;
}

static bool write_top(const EntryWriter *writer, const Frequent *sketch, bool is_text,
                      Value *entry) {
    size_t wanted = MIN(writer->context->settings.top, sketch->keys.count), count = 0;
    Listed *best = NEW(Listed, wanted + 1);
    if (!best) return false;
    for (size_t i = 0; i < sketch->keys.count; i++) {
        Listed listed = listed_at(sketch, i, is_text);
        size_t at = count;
        for (; at && comes_before(&listed, &best[at - 1]); at--) best[at] = best[at - 1];
        best[at] = listed;
        count += count < wanted;
    }
    Value *list = value_list(entry, "top");
    for (size_t i = 0; i < count; i++) {
        Value *item = value_object(list, NULL);
        if (is_text) value_text(item, "value", best[i].text);
        else value_number(item, "value", best[i].number);
        value_number(item, "count", expand_count(writer, best[i].count));
    }
    if (sketch->slack > 0)
        value_number(entry, "top_error",
                     expand_count(writer, sketch->slack / fade_unit(sketch->fade)));
    free(best);
    return true;
}

static bool write_stat(const EntryWriter *writer, const Cell *cell, const Stat *stat,
                       const char *key, Value *entry) {
    const Summary *summary = writer->summary;
    size_t at = cell->group * summary_width(summary) + cell->column;
    double number = NAN;
    if (!cell->is_text || stat_takes_text(stat->kind)) {
        number = cell_number(cell, stat);
        switch (stat->kind) {
        case STAT_HISTOGRAM: return write_histogram(writer, cell, entry);
        case STAT_TOP: return write_top(writer, &summary->frequent[at], cell->is_text, entry);
        case STAT_DISTINCT: number = distinct_count(&summary->distinct[at]); break;
        case STAT_COUNT:
        case STAT_MISSING: number = expand_count(writer, number); break;
        case STAT_SUM: number *= writer->expansion; break;
        default: break;
        }
    }
    value_number(entry, key, number);
    return true;
}

static bool write_entry(const EntryWriter *writer, const Cell *cell, const char *const *keys,
                        Value *entry) {
    const ShoalColumns *columns = &writer->context->columns;
    if (writer->context->settings.by)
        value_text(entry, "group", groups_text(&writer->summary->groups, cell->group));
    value_string(entry, "column",
                 cell->is_text ? columns->texts[cell->column - columns->number_count]
                               : columns->numbers[cell->column]);
    for (size_t i = 0; i < writer->plan->count; i++)
        if (!write_stat(writer, cell, &writer->plan->stats[i], keys[i], entry)) return false;
    if (writer->annotate) writer->annotate(writer->argument, cell, entry);
    return true;
}

/* Cells are sorted side by side, a few at a time, and then written in order. */
typedef struct Reading {
    const EntryWriter *writer;
    const uint32_t *order;
    size_t first;
    Cell cells[MOST_CELLS];
} Reading;

static bool read_cells(void *argument, size_t first, size_t end) {
    Reading *reading = argument;
    const Summary *summary = reading->writer->summary;
    size_t width = summary_width(summary);
    for (size_t at = reading->first + first; at < reading->first + end; at++)
        if (!cell_read(&reading->cells[at - reading->first], reading->writer->context, summary,
                       reading->order[at / width], at % width))
            return false;
    return true;
}

bool entries_write(const EntryWriter *writer, Value *result, Error *error) {
    const Summary *summary = writer->summary;
    const char *keys[STAT_LIMIT] = {0};
    for (size_t i = 0; i < writer->plan->count; i++)
        keys[i] = value_key(result, writer->plan->stats[i].name);
    Value *list = value_list(result, "stats");
    uint32_t *order = groups_order(&summary->groups);
    Reading reading = {writer, order, .first = 0};
    size_t total = summary->count * summary_width(summary);
    bool sorts_much =
        writer->plan->needs.quantiles && summary->rows >= LEAST_SORTED * summary->count;
    bool ok = list && order;
    size_t step = VALUES_AT_ONCE * summary->count / MAX(summary->rows, 1);
    step = MIN(MAX(step, FEWEST_CELLS), MOST_CELLS);
    for (; ok && reading.first < total; reading.first += step) {
        size_t count = MIN(total - reading.first, step);
        ok = pool_split(sorts_much ? writer->context->pool : NULL, count, 1, read_cells, &reading);
        for (size_t i = 0; ok && i < count; i++)
            ok = write_entry(writer, &reading.cells[i], keys, value_object(list, NULL)) &&
                 !list->arena->failed;
    }
    for (size_t i = 0; i < step; i++) points_free(&reading.cells[i].sorted);
    free(order);
    return ok || FAIL_MEMORY(error);
}
