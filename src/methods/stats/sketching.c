#include "methods/stats/sketching.h"

#include <stdlib.h>

enum {
    YOUNG_ROWS = 1 << 20,
    CHEAP_COLUMNS = 3,
    ROWS_AHEAD = 4,
};

typedef struct Sketching {
    const Context *context;
    Summary *summary;
    const ShoalRows *rows;
    const uint32_t *groups;
    size_t exact_limit;
    size_t *due; /* the sketches in which enough values wait */
    size_t due_count, due_capacity;
} Sketching;

static bool add_stretch(const Sketching *job, size_t group, size_t column, size_t first,
                        size_t end) {
    size_t width = job->summary->numbers;
    return (job->context->settings.decay > 0 ? quantiles_add : quantiles_add_steady)(
        &job->summary->quantiles[group * width + column],
        job->rows->numbers + first * width + column, end - first, width, job->exact_limit,
        job->context->simd);
}

static bool add_columns(void *argument, size_t first, size_t end) {
    const Sketching *job = argument;
    for (size_t column = first; column < end; column++)
        if (!add_stretch(job, 0, column, 0, job->rows->count)) return false;
    return true;
}

static bool add_groups(void *argument, size_t first_group, size_t end_group) {
    const Sketching *job = argument;
    for (size_t first = 0, end; first < job->rows->count; first = end) {
        end = stretch_end(job->groups, first, job->rows->count);
        size_t group = job->groups[first];
        if (group < first_group || group >= end_group) continue;
        for (size_t column = 0; column < job->summary->numbers; column++)
            if (!add_stretch(job, group, column, first, end)) return false;
    }
    return true;
}

static __attribute__((noinline)) bool make_room(Sketching *job, size_t sketch) {
    bool due;
    if (!quantiles_make_room(&job->summary->quantiles[sketch], &due)) return false;
    if (!due) return true;
    if (!RESERVE(job->due, job->due_capacity, job->due_count + 1)) return false;
    job->due[job->due_count++] = sketch;
    return true;
}

/* Among many groups nearly every value misses the cache twice, so both places are fetched early. */
static bool let_wait(Sketching *job) {
    Quantiles *sketches = job->summary->quantiles;
    size_t width = job->summary->numbers, last = job->rows->count - 1;
    const double *values = job->rows->numbers;
    for (size_t row = 0; row <= last; row++) {
        size_t first = job->groups[row] * width;
        const Quantiles *soon = sketches + job->groups[MIN(row + ROWS_AHEAD, last)] * width;
        const Quantiles *later =
            sketches + job->groups[MIN(row + ROWS_AHEAD + ROWS_AHEAD, last)] * width;
        for (size_t column = 0; column < width; column++) {
            __builtin_prefetch(&later[column].waiting);
            const Waiting *next = &soon[column].waiting;
            if (next->count) __builtin_prefetch(next->values + next->count);
            Waiting *waiting = &sketches[first + column].waiting;
            if (waiting->count >= waiting->room && !make_room(job, first + column)) return false;
            waiting_put(waiting, *values++);
        }
    }
    return true;
}

static bool settle_due(void *argument, size_t first, size_t end) {
    const Sketching *job = argument;
    for (size_t i = first; i < end; i++)
        if (!quantiles_settle(&job->summary->quantiles[job->due[i]], job->exact_limit,
                              job->context->simd))
            return false;
    return true;
}

bool sketch_rows(const Context *context, Summary *summary, const ShoalRows *rows,
                 const uint32_t *groups, size_t exact_limit) {
    Pool *pool = pool_for_rows(context, summary, rows);
    Sketching job = {context, summary, rows, groups, .exact_limit = exact_limit};
    /* A sketch is dear while it is young, and then even one column is worth a thread. */
    if (!groups)
        return pool_split(pool, summary->numbers, summary->rows < YOUNG_ROWS ? 1 : CHEAP_COLUMNS,
                          add_columns, &job);
    if (context->settings.decay > 0) return pool_split(pool, summary->count, 1, add_groups, &job);
    bool done = let_wait(&job) && pool_split(pool, job.due_count, 1, settle_due, &job);
    free(job.due);
    return done;
}
