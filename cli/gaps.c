#include "cli/gaps.h"

#include "cli/console.h"

#include <math.h>

/* A column is named when it lacks a value in this share of the rows. */
static const double SPARSE_SHARE = 0.25;

typedef struct Gaps {
    uint64_t rows, *missing; /* for each column */
    uint64_t *skipped;       /* for each input, when it was last looked at */
} Gaps;

static bool count(void *self, Run *run, size_t input, const ShoalRows *rows, Error *error) {
    (void)error;
    Gaps *gaps = self;
    size_t width = run->engine->context.columns.number_count;
    uint64_t skipped = run->engine->locals.feeds[input]->skipped;
    for (size_t row = 0; skipped != gaps->skipped[input] && row < rows->count; row++)
        for (size_t column = 0; column < width; column++)
            gaps->missing[column] += isnan(rows->numbers[row * width + column]) != 0;
    gaps->skipped[input] = skipped;
    gaps->rows += rows->count;
    return true;
}

static bool tell(void *self, Run *run, const Value *result, bool final, Error *error) {
    (void)result, (void)error;
    const Gaps *gaps = self;
    const ShoalColumns *columns = &run->engine->context.columns;
    size_t worst = 0;
    for (size_t column = 0; column < columns->number_count; column++)
        if (gaps->missing[column] > gaps->missing[worst]) worst = column;
    double share = (double)gaps->missing[worst] / (double)MAX(gaps->rows, 1);
    if (final && share >= SPARSE_SHARE)
        console_say("column %s is missing in %.0f%% of the rows, which are therefore skipped; "
                    "--exclude can leave it out",
                    columns->numbers[worst], 100 * share);
    return true;
}

bool gaps_attach(Run *run, Error *error) {
    if (!run->method->skips_missing || run->call->run.quiet) return true;
    Gaps *gaps = ARENA_NEW(&run->arena, Gaps, 1);
    uint64_t *missing = ARENA_NEW(&run->arena, uint64_t, run->engine->context.columns.number_count);
    uint64_t *skipped = ARENA_NEW(&run->arena, uint64_t, run->input_count);
    if (run->arena.failed) return FAIL_MEMORY(error);
    *gaps = (Gaps){0, missing, skipped};
    run_watch(run, (Watcher){gaps, .rows = count, .result = tell});
    return true;
}
