#include "cli/estimate.h"

#include "base/random.h"
#include "cli/estimate_intervals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_BYTES = 2048,
    FIRST_STEP = 256, /* blocks */
    LARGEST_STEP = 8192,
    LARGEST_SHARE = 4,    /* past one block in this many, reading them all in order is as quick */
    UNSURE_SHARE = 200,   /* more unreadable blocks than one in this many could bias the rest */
    MOST_CELLS = 3 << 20, /* that are kept */
    MOST_ESTIMATES = 1 << 16,
    MOST_ENDS = 16, /* inputs whose first and last blocks are read */
};

struct Estimator {
    Reader *const *readers;
    size_t reader_count;
    uint64_t *firsts; /* each reader's first block, and then their number */
    const Context *context;
    Plan plan;
    Summary *summary;
    BlockSample sample;
    uint64_t draws, unsure;
    Interval *intervals;
    size_t interval_capacity;
    double error;
};

const char *estimator_obstacle(Reader *const *readers, size_t reader_count,
                               const Context *context) {
    if (has_window(&context->settings)) return "a window counts only the latest rows";
    if (context->settings.decay > 0) return "decay depends on the order of the rows";
    for (size_t i = 0; i < reader_count; i++)
        if (!reader_scatter_size(readers[i])) return "the input is not a plain file";
    return reader_count ? NULL : "there is no input";
}

bool estimator_check_target(const Context *context, Error *error) {
    Plan plan;
    if (!plan_read(&context->settings, &plan, error)) return false;
    for (size_t i = 0; i < plan.count; i++)
        if (stat_has_interval(plan.stats[i].kind)) return true;
    return FAIL(error, SHOAL_BAD_CALL,
                "--until-error needs a statistic that has an interval: count, missing, sum, mean, "
                "var, std, cv or a percentile");
}

bool estimator_new(Reader *const *readers, size_t reader_count, const Context *context,
                   Estimator **estimator, Error *error) {
    Plan plan;
    if (!plan_read(&context->settings, &plan, error)) return false;
    plan.needs.moments = true;
    Estimator *made = NEW(Estimator, 1);
    if (!made) return FAIL_MEMORY(error);
    *made = (Estimator){.readers = readers,
                        .reader_count = reader_count,
                        .firsts = NEW(uint64_t, reader_count + 1),
                        .context = context,
                        .plan = plan,
                        .summary = summary_new(context, plan.needs),
                        .error = INFINITY};
    if (!made->firsts || !made->summary) {
        estimator_free(made);
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < reader_count; i++)
        made->firsts[i + 1] =
            made->firsts[i] + (reader_scatter_size(readers[i]) + BLOCK_BYTES - 1) / BLOCK_BYTES;
    made->sample.population = made->firsts[reader_count];
    *estimator = made;
    return true;
}

void estimator_free(Estimator *estimator) {
    if (!estimator) return;
    summary_free(estimator->summary);
    free(estimator->sample.cells);
    free(estimator->sample.groups);
    free(estimator->sample.blocks);
    free(estimator->intervals);
    free(estimator->firsts);
    free(estimator);
}

/* The van der Corput sequence under Owen's (1995) scrambling. Every block is as likely as any other
 * and none comes twice, and however many are drawn they are spread evenly over the input. */
static uint64_t draw_block(Estimator *estimator) {
    uint64_t population = estimator->sample.population, block;
    do {
        uint64_t draw = estimator->draws++;
        block = 0;
        for (uint64_t bit = 1; bit < population; bit *= 2) {
            uint64_t flip = hash_pair(estimator->context->settings.seed, bit | block) & 1;
            block = 2 * block + (!!(draw & bit) ^ flip);
        }
    } while (block >= population);
    return block;
}

static bool keep_rows(Estimator *estimator, const ShoalRows *rows, uint64_t place, Error *error) {
    BlockSample *sample = &estimator->sample;
    Summary *summary = estimator->summary;
    size_t width = summary_width(summary), first = sample->row_count, end = first + rows->count;
    if (!RESERVE(sample->cells, sample->cell_capacity, end * width + 1) ||
        !RESERVE(sample->groups, sample->group_capacity, end + 1) ||
        !RESERVE(sample->blocks, sample->block_capacity, sample->block_count + 1))
        return FAIL_MEMORY(error);
    double *cell = sample->cells + first * width;
    for (size_t row = 0; row < rows->count; row++) {
        for (size_t i = 0; i < summary->numbers; i++)
            *cell++ = rows->numbers[row * summary->numbers + i];
        for (size_t i = 0; i < summary->texts; i++)
            *cell++ = rows->texts[row * summary->texts + i].bytes ? 0 : NAN;
    }
    sample->row_count = end;
    sample->blocks[sample->block_count++] = (SampledBlock){place, first, end};

    uint32_t *groups = sample->groups + first, only;
    memset(groups, 0, rows->count * sizeof *groups);
    bool ok = estimator->context->settings.by
                  ? groups_index(&summary->groups, rows->groups, rows->count, groups, error)
                  : groups_index(&summary->groups, &(ShoalText){0}, 1, &only, error);
    return ok && summary_extend(summary, error);
}

static bool read_block(Estimator *estimator, size_t reader, uint64_t offset, uint64_t place,
                       Error *error) {
    ShoalRows rows;
    bool sure;
    size_t length = MIN(reader_scatter_size(estimator->readers[reader]) - offset, BLOCK_BYTES);
    if (!reader_scatter(estimator->readers[reader], offset, length, &rows, &sure, error))
        return false;
    estimator->unsure += !sure && place != END_BLOCK;
    if (!sure) return true;
    if (!keep_rows(estimator, &rows, place, error)) return false;
    if (place == END_BLOCK) return true;
    estimator->sample.drawn++;
    return summary_add(estimator->context, estimator->summary, &rows, error);
}

static bool read_ends(Estimator *estimator, Error *error) {
    for (size_t i = 0; i < MIN(estimator->reader_count, MOST_ENDS); i++) {
        uint64_t size = reader_scatter_size(estimator->readers[i]);
        if (size > BLOCK_BYTES && !(read_block(estimator, i, 0, END_BLOCK, error) &&
                                    read_block(estimator, i, size - BLOCK_BYTES, END_BLOCK, error)))
            return false;
    }
    return true;
}

static bool read_drawn_block(Estimator *estimator, Error *error) {
    uint64_t block = draw_block(estimator);
    size_t reader = 0;
    while (estimator->firsts[reader + 1] <= block) reader++;
    return read_block(estimator, reader, (block - estimator->firsts[reader]) * BLOCK_BYTES, block,
                      error);
}

static size_t estimate_count(const Estimator *estimator) {
    const Summary *summary = estimator->summary;
    return summary->count * summary_width(summary) * estimator->plan.count;
}

static bool is_trustworthy(const Estimator *estimator) {
    return estimator->unsure <= MAX(estimator->sample.drawn, FIRST_STEP) / UNSURE_SHARE &&
           estimate_count(estimator) <= MOST_ESTIMATES;
}

bool estimator_spent(const Estimator *estimator) {
    const BlockSample *sample = &estimator->sample;
    return !is_trustworthy(estimator) ||
           MAX(sample->drawn, FIRST_STEP) >= sample->population / LARGEST_SHARE ||
           sample->row_count * MAX(summary_width(estimator->summary), 1) >= MOST_CELLS;
}

static int compare_places(const void *first, const void *second) {
    const SampledBlock *a = first, *b = second;
    if (a->place != b->place) return a->place < b->place ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

bool estimator_step(Estimator *estimator, Error *error) {
    if (estimator_spent(estimator)) return true;
    const BlockSample *sample = &estimator->sample;
    if (!estimator->draws && !read_ends(estimator, error)) return false;
    uint64_t wanted = sample->drawn + MIN(MAX(sample->drawn / 2, FIRST_STEP), LARGEST_STEP);
    while (sample->drawn < wanted && !estimator_spent(estimator))
        if (!read_drawn_block(estimator, error)) return false;
    estimator->error = INFINITY;
    if (!estimator_ready(estimator)) return true;
    qsort(sample->blocks, sample->block_count, sizeof *sample->blocks, compare_places);
    return (RESERVE(estimator->intervals, estimator->interval_capacity,
                    estimate_count(estimator)) &&
            intervals_find(estimator->context, &estimator->plan, estimator->summary, sample,
                           estimator->intervals, &estimator->error)) ||
           FAIL_MEMORY(error);
}

bool estimator_ready(const Estimator *estimator) {
    return estimator->sample.drawn >= FIRST_STEP && estimator->summary->rows &&
           estimate_count(estimator) && is_trustworthy(estimator);
}

double estimator_error(const Estimator *estimator) {
    return estimator->error;
}

static void write_intervals(const void *argument, const Cell *cell, Value *entry) {
    const Estimator *estimator = argument;
    const Plan *plan = &estimator->plan;
    size_t at = (cell->group * summary_width(estimator->summary) + cell->column) * plan->count;
    Value *object = value_object(entry, "intervals");
    for (size_t i = 0; i < plan->count; i++) {
        Interval interval = estimator->intervals[at + i];
        const char *key = value_key(object, plan->stats[i].name);
        if (isfinite(interval.low) && isfinite(interval.high))
            value_numbers(object, key, (double[]){interval.low, interval.high}, 2);
        else value_number(object, key, NAN);
    }
}

static bool write_note(const Estimator *estimator, Value *result) {
    Buffer note = {0};
    for (size_t i = 0; i < estimator->plan.count; i++) {
        const Stat *stat = &estimator->plan.stats[i];
        if (!stat_has_interval(stat->kind))
            buffer_printf(&note, "%s%s", note.length ? ", " : "", stat->name);
    }
    if (note.length) buffer_text(&note, ": from the rows read so far, with no interval");
    if (estimator->context->settings.by)
        buffer_printf(&note, "%sa rare group may not have been seen", note.length ? "; " : "");
    bool ok = !note.failed;
    if (ok && note.length) value_string(result, "note", note.data);
    buffer_free(&note);
    return ok;
}

bool estimator_describe(const Estimator *estimator, Value *result, Error *error) {
    if (!estimator_ready(estimator)) return FAIL(error, SHOAL_BAD_CALL, "there is no estimate yet");
    double expansion = (double)estimator->sample.population / (double)estimator->sample.drawn;
    double rows = (double)estimator->summary->rows;
    value_string(result, "method", "stats");
    value_flag(result, "estimate", true);
    value_number(result, "rows", rows);
    value_number(result, "total_rows", round(rows * expansion));
    value_number(result, "share", 1 / expansion);
    value_number(result, "error", estimator->error);
    value_number(result, "skipped", 0);
    const ShoalColumns *columns = &estimator->context->columns;
    Value *names = value_list(result, "columns");
    for (size_t i = 0; i < columns->number_count; i++)
        value_string(names, NULL, columns->numbers[i]);
    for (size_t i = 0; i < columns->text_count; i++) value_string(names, NULL, columns->texts[i]);
    EntryWriter writer = {estimator->context, &estimator->plan, estimator->summary,
                          expansion,          write_intervals,  estimator};
    return entries_write(&writer, result, error) &&
           (write_note(estimator, result) || FAIL_MEMORY(error));
}
