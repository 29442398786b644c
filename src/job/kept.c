/* The public API's sample at a rate, whose rows the job counts but does not hold. */
#include "engine/engine.h"
#include "job/status.h"
#include "methods/sample/rate.h"

enum { STRETCH = 1024 };

static bool was_pushed(const Engine *engine, size_t feed, const ShoalRows *rows, Error *error) {
    const Settings *settings = &engine->context.settings;
    if (settings->rate == 0)
        return FAIL(error, SHOAL_BAD_CALL,
                    "only a sample with the option `rate` keeps rows at once");
    if (feed >= engine->locals.count || rows->count > engine->locals.feeds[feed]->rows ||
        (rows->count && settings->weight && !rows->weights))
        return FAIL(error, SHOAL_BAD_CALL, "these are not the last rows pushed to feed %zu", feed);
    return true;
}

static size_t pick(const Context *context, const Feed *feed, const ShoalRows *rows,
                   ShoalPick *picks) {
    size_t count = 0;
    for (size_t done = 0; done < rows->count; done += STRETCH) {
        Batch batch = {rows_slice(rows, &context->columns, done, MIN(rows->count - done, STRETCH)),
                       feed->hash, feed->rows - rows->count + done};
        RatePick found[STRETCH];
        size_t found_count = sample_rate_pick(&context->settings, &batch, found);
        for (size_t i = 0; i < found_count; i++)
            picks[count++] = (ShoalPick){done + found[i].index, found[i].weight};
    }
    return count;
}

ShoalStatus shoal_kept(const ShoalJob *job, size_t feed, const ShoalRows *rows, ShoalPick *picks,
                       size_t *count, ShoalError *error) {
    Error cause;
    bool done = GIVEN(job && rows && picks && count) && was_pushed(job, feed, rows, &cause);
    if (count) *count = done ? pick(&job->context, job->locals.feeds[feed], rows, picks) : 0;
    return status_of(done, &cause, error);
}
