#include "methods/sample/key.h"
#include "methods/sample/model.h"
#include "methods/sample/rate.h"

#include <float.h>

enum { ROWS_AT_ONCE = 256 };

/* One batch on its way into a summary. */
typedef struct Intake {
    const Context *context;
    Summary *summary;
    const Model *model; /* NULL if its limits do not apply here */
    const Batch *batch;
    uint32_t feed;
    Random source; /* at the batch's first row */
} Intake;

static bool note_rows(Intake *intake) {
    const Batch *batch = intake->batch;
    Feed *feed = sample_feed(intake->summary, key_stream(&intake->context->settings, batch));
    if (!feed) return false;
    feed->first = feed->rows ? MIN(feed->first, batch->first_row) : batch->first_row;
    feed->end = MAX(feed->end, batch->first_row + batch->rows.count);
    feed->rows += batch->rows.count;
    if (intake->context->settings.window.seconds > 0) {
        for (size_t i = 0; i < batch->rows.count; i++)
            feed->earliest = MIN(feed->earliest, batch->rows.times[i]);
    }
    intake->feed = (uint32_t)(feed - intake->summary->feeds);
    return true;
}

static void take_limit(const Intake *intake, size_t stratum) {
    Lowest *lowest = &intake->summary->strata[stratum].lowest;
    uint64_t limit = sample_limit(intake->model, groups_text(&intake->summary->names, stratum));
    lowest->limit = MIN(lowest->limit, limit);
}

static void take_limits(Intake *intake, const Model *model) {
    Summary *summary = intake->summary;
    if (!model || !model->home) return;
    if (!model->at_home && model->home != summary->feeds[intake->feed].id) return;
    intake->model = model;
    if (summary->model_rows == model->rows) return;
    summary->model_rows = model->rows;
    for (size_t i = 0; i < summary->stratum_count; i++) take_limit(intake, i);
}

static bool find_strata(const Intake *intake, const ShoalText *names, size_t count,
                        uint32_t *indexes, Error *error) {
    size_t known = intake->summary->stratum_count;
    if (!sample_strata(intake->summary, names, count, indexes, error)) return false;
    for (size_t i = known; i < intake->summary->stratum_count; i++) take_limit(intake, i);
    return true;
}

static bool offer(const Intake *intake, Stratum *stratum, size_t row, uint64_t key) {
    const Settings *settings = &intake->context->settings;
    const ShoalRows *rows = &intake->batch->rows;
    Candidate candidate = {
        .key = key,
        .row = intake->batch->first_row + row,
        .time = settings->window.seconds > 0 ? rows->times[row] : 0,
        .weight = settings->weight ? rows->weights[row] : 1,
        .feed = intake->feed,
    };
    return lowest_offer(&stratum->lowest, &intake->summary->rule, candidate, rows->records[row]);
}

ALWAYS_INLINE bool draw_uniform(const Intake *intake, Stratum *stratum, Random source, size_t first,
                                size_t end) {
    for (size_t row = first; row < end; row++) {
        uint64_t key = random_bits(&source), limit = stratum->lowest.limit;
        if (key <= limit) {
            if (!offer(intake, stratum, row, key)) return false;
        } else if (row + 1 < end) {
            size_t skipped = key_skip(intake->context->simd, source, end - row - 1, limit);
            source.state += skipped * GOLDEN_GAMMA;
            row += skipped;
        }
    }
    return true;
}

static inline double longest_wait(Stratum *stratum) {
    if (stratum->wait_key != stratum->lowest.limit) {
        stratum->wait_key = stratum->lowest.limit;
        stratum->wait = fmax(exp(key_log_wait(stratum->wait_key) + 1e-9), DBL_MIN);
    }
    return stratum->wait;
}

/* A row waits at least its unit number over its weight, which spares most rows the logarithms. */
ALWAYS_INLINE bool draw_weighted(const Intake *intake, Stratum *stratum, Tally *tally,
                                 Random source, size_t first, size_t end) {
    const double *weights = intake->batch->rows.weights;
    double total = tally->weight, wait = longest_wait(stratum);
    for (size_t row = first; row < end; row++) {
        uint64_t bits = random_bits(&source);
        total += weights[row];
        if (key_unit(bits) > weights[row] * wait || weights[row] == 0) continue;
        if (!offer(intake, stratum, row, key_weighted(bits, weights[row]))) return false;
        wait = longest_wait(stratum);
    }
    tally->weight = total;
    return true;
}

/* At a rate the rows go straight to the output, and the summary only counts them. */
static uint64_t count_kept(const Intake *intake, size_t first, size_t end) {
    const Context *context = intake->context;
    const Batch *batch = intake->batch;
    RatePick picks[ROWS_AT_ONCE];
    uint64_t kept = 0;
    for (size_t row = first; row < end; row += ROWS_AT_ONCE) {
        Batch some = {
            rows_slice(&batch->rows, &context->columns, row, MIN(ROWS_AT_ONCE, end - row)),
            batch->feed, batch->first_row + row};
        kept += sample_rate_pick(&context->settings, &some, picks);
    }
    return kept;
}

/* Takes consecutive rows of one stratum. False when memory runs out. */
ALWAYS_INLINE bool add_run(const Intake *intake, uint32_t index, size_t first, size_t end) {
    const Settings *settings = &intake->context->settings;
    Stratum *stratum = &intake->summary->strata[index];
    Tally *tally = sample_tally(stratum, intake->feed);
    if (!tally) return false;
    tally->rows += end - first;
    if (!settings->size) {
        tally->kept += count_kept(intake, first, end);
        return true;
    }
    Random source = {intake->source.state + first * GOLDEN_GAMMA};
    return settings->weight ? draw_weighted(intake, stratum, tally, source, first, end)
                            : draw_uniform(intake, stratum, source, first, end);
}

static bool add_by_group(const Intake *intake, Error *error) {
    const ShoalRows *rows = &intake->batch->rows;
    uint32_t indexes[ROWS_AT_ONCE];
    for (size_t first = 0; first < rows->count; first += ROWS_AT_ONCE) {
        size_t count = MIN(ROWS_AT_ONCE, rows->count - first);
        if (!find_strata(intake, rows->groups + first, count, indexes, error)) return false;
        for (size_t i = 0; i < count; i++)
            if (!add_run(intake, indexes[i], first + i, first + i + 1)) return FAIL_MEMORY(error);
    }
    return true;
}

bool sample_add(const Context *context, void *state, const void *model, const Batch *batch,
                Error *error) {
    if (!batch->rows.count) return true;
    Intake intake = {context, state, .batch = batch,
                     .source = key_source(&context->settings, batch)};
    if (!note_rows(&intake)) return FAIL_MEMORY(error);
    take_limits(&intake, model);
    if (context->settings.by) return add_by_group(&intake, error);
    uint32_t only;
    return find_strata(&intake, &(ShoalText){0}, 1, &only, error) &&
           (add_run(&intake, only, 0, batch->rows.count) || FAIL_MEMORY(error));
}
