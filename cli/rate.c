#include "cli/rate.h"

#include "cli/console.h"
#include "io/public_sample.h"

enum { WRITE_BYTES = 1 << 16 };

static bool write_kept(void *self, Run *run, size_t input, const ShoalRows *rows, Error *error) {
    (void)self;
    if (!sample_write_kept(run->engine, input, rows, &run->out, error)) return false;
    return (run->out.length < WRITE_BYTES && !run->live) || console_write(&run->out, error);
}

bool rate_attach(Run *run, Error *error) {
    const Context *context = &run->engine->context;
    int format = run->call->run.format;
    if (context->settings.rate == 0 || (format != FORMAT_AUTO && format != FORMAT_CSV)) return true;
    run_watch(run, (Watcher){.rows = write_kept});
    if (!run->resumed) sample_write(run->engine, NULL, &run->out);
    return console_write(&run->out, error);
}
