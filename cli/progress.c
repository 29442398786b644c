#include "cli/progress.h"

#include "base/clock.h"
#include "cli/console.h"
#include "cli/print.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 24 };
static const double QUIET_SECONDS = 0.2;

typedef struct Progress {
    uint64_t first_rows, first_bytes;
    Buffer estimate; /* the latest early answer, as a table */
} Progress;

bool progress_is_seen(const Run *run) {
    return !run->call->run.quiet && isatty(STDERR_FILENO);
}

static bool fits_screen(const Buffer *text) {
    struct winsize screen;
    size_t lines = 2;
    for (size_t i = 0; i < text->length; i++) lines += text->data[i] == '\n';
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &screen) == 0 && lines < screen.ws_row;
}

static bool keep_estimate(void *self, Run *run, const Value *result, bool final, Error *error) {
    (void)error;
    Progress *progress = self;
    buffer_clear(&progress->estimate);
    if (final || value_find_number(result, "estimate") != 1) return true;
    print_result(result, run->engine, (Printing){FORMAT_TABLE, true, false}, &progress->estimate);
    if (!fits_screen(&progress->estimate)) buffer_clear(&progress->estimate);
    return true;
}

static bool draw(void *self, Run *run, Error *error) {
    (void)error;
    const Progress *progress = self;
    double seconds = clock_seconds() - run->started;
    if (seconds < QUIET_SECONDS && !progress->estimate.length) return true;
    ReadProgress read = run_progress(run);
    Buffer line = {0};
    buffer_append(&line, progress->estimate.data, progress->estimate.length);
    if (read.total_bytes && read.bytes > progress->first_bytes && !run->call->read.follow) {
        double share = MIN((double)read.bytes / (double)read.total_bytes, 1);
        for (int cell = 0; cell < BAR_WIDTH; cell++)
            buffer_text(&line, cell < share * BAR_WIDTH ? "█" : "░");
        buffer_printf(&line, " %3.0f%%  %.0f s left  ", share * 100,
                      seconds * (1 - share) * (double)read.total_bytes /
                          (double)(read.bytes - progress->first_bytes));
    }
    print_count((double)run->engine->rows, &line);
    buffer_text(&line, " rows, ");
    print_count((double)(run->engine->rows - progress->first_rows) / seconds, &line);
    buffer_text(&line, " a second");
    if (!line.failed) console_status(line.data);
    buffer_free(&line);
    return true;
}

static bool release(void *self, Run *run, bool succeeded, Error *error) {
    (void)run, (void)succeeded, (void)error;
    buffer_free(&((Progress *)self)->estimate);
    return true;
}

bool progress_attach(Run *run, Error *error) {
    if (!progress_is_seen(run)) return true;
    Progress *progress = ARENA_NEW(&run->arena, Progress, 1);
    if (!progress) return FAIL_MEMORY(error);
    progress->first_rows = run->engine->rows;
    progress->first_bytes = run_progress(run).bytes;
    run_watch(run, (Watcher){progress, .tick = draw, .result = keep_estimate, .close = release});
    return true;
}
