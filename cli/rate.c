#include "cli/rate.h"

#include "cli/console.h"
#include "cli/print.h"
#include "methods/sample/rate.h"

enum { STRETCH = 1024, WRITE_BYTES = 1 << 16 };

static bool write_kept(void *self, Run *run, size_t input, const ShoalRows *rows, Error *error) {
    (void)self;
    const Context *context = &run->engine->context;
    const Feed *feed = run->engine->locals.feeds[input];
    RecordStyle style = record_style_of(context->columns.header);
    RatePick picks[STRETCH];
    for (size_t done = 0; done < rows->count; done += STRETCH) {
        Batch batch = {rows_slice(rows, &context->columns, done, MIN(rows->count - done, STRETCH)),
                       feed->hash, feed->rows - rows->count + done};
        size_t count = sample_rate_pick(&context->settings, &batch, picks);
        for (const RatePick *pick = picks; pick < picks + count; pick++)
            print_sampled_row(style, batch.rows.records[pick->index], pick->weight,
                              &context->settings, &run->out);
    }
    return (run->out.length < WRITE_BYTES && !run->live) || console_write(&run->out, error);
}

bool rate_attach(Run *run, Error *error) {
    const Context *context = &run->engine->context;
    int format = run->call->run.format;
    if (context->settings.rate == 0 || (format != FORMAT_AUTO && format != FORMAT_CSV)) return true;
    run_watch(run, (Watcher){.rows = write_kept});
    if (!run->resumed) print_sample_header(context->columns.header, &context->settings, &run->out);
    return console_write(&run->out, error);
}
