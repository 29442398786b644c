#include "methods/stats/counting.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>

enum { KEYS_AT_ONCE = 256 };

typedef struct Counting {
    Summary *summary;
    const ShoalRows *rows;
    const uint32_t *groups, *order; /* in step: rows sorted by group, or both NULL */
    size_t hash_limit, counter_limit;
    atomic_bool failed;
    Error *error; /* of the first thread to fail */
} Counting;

/* A cell as a key. A number's key is its bytes, which are put in `number`. */
static ShoalText cell_key(const Summary *summary, const ShoalRows *rows, size_t row, size_t column,
                          double *number) {
    bool is_text = column >= summary->numbers;
    if (is_text && rows->texts)
        return rows->texts[row * summary->texts + column - summary->numbers];
    if (is_text || !rows->numbers) return (ShoalText){0};
    *number = rows->numbers[row * summary->numbers + column] + 0.0; /* -0 counts as 0 */
    return (ShoalText){isnan(*number) ? NULL : (const char *)number, sizeof *number};
}

static bool add_distinct(Distinct *sketch, const ShoalText *keys, size_t count, size_t limit) {
    uint64_t hashes[KEYS_AT_ONCE];
    size_t present = 0;
    for (size_t i = 0; i < count; i++)
        if (keys[i].bytes) hashes[present++] = hash_bytes(keys[i].bytes, keys[i].length, 0);
    return distinct_add_all(sketch, hashes, present, limit);
}

static bool count_column(const Counting *job, size_t column, Error *error) {
    Summary *summary = job->summary;
    const ShoalRows *rows = job->rows;
    double numbers[KEYS_AT_ONCE];
    ShoalText keys[KEYS_AT_ONCE];
    for (size_t first = 0, count; first < rows->count; first += count) {
        count = stretch_end(job->groups, first, MIN(rows->count, first + KEYS_AT_ONCE)) - first;
        for (size_t i = 0; i < count; i++)
            keys[i] = cell_key(summary, rows, job->order ? job->order[first + i] : first + i,
                               column, &numbers[i]);
        size_t cell = (job->groups ? job->groups[first] : 0) * summary_width(summary) + column;
        if (summary->distinct &&
            !add_distinct(&summary->distinct[cell], keys, count, job->hash_limit))
            return FAIL_MEMORY(error);
        if (summary->frequent &&
            !frequent_add(&summary->frequent[cell], keys, count, job->counter_limit, error))
            return false;
    }
    return true;
}

static bool count_columns(void *argument, size_t first, size_t end) {
    Counting *job = argument;
    Error error;
    for (size_t column = first; column < end; column++) {
        if (count_column(job, column, &error)) continue;
        if (!atomic_exchange(&job->failed, true)) *job->error = error;
        return false;
    }
    return true;
}

/* The groups in order, and after them each one's row. A sketch then takes many keys at once. */
static uint32_t *sort_by_group(const uint32_t *groups, size_t count) {
    Points points = {NEW(Point, count), count, count};
    for (size_t row = 0; points.items && row < count; row++)
        points.items[row] = (Point){groups[row], (double)row};
    uint32_t *sorted = points.items && points_sort(&points) ? NEW(uint32_t, 2 * count) : NULL;
    for (size_t i = 0; sorted && i < count; i++) {
        sorted[i] = (uint32_t)points.items[i].value;
        sorted[count + i] = (uint32_t)points.items[i].weight;
    }
    points_free(&points);
    return sorted;
}

bool count_values(const Context *context, Summary *summary, const ShoalRows *rows,
                  const uint32_t *groups, size_t hash_limit, size_t counter_limit, Error *error) {
    uint32_t *sorted = groups ? sort_by_group(groups, rows->count) : NULL;
    if (groups && !sorted) return FAIL_MEMORY(error);
    const uint32_t *order = sorted ? sorted + rows->count : NULL;
    Counting job = {summary, rows, sorted, order, hash_limit, counter_limit, .error = error};
    bool done = pool_split(pool_for_rows(context, summary, rows), summary_width(summary), 1,
                           count_columns, &job);
    free(sorted);
    return done;
}
