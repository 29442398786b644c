/* When a run's frames are taken. They are paid for out of a credit of seconds, which grows by a
 * small share of the run's time, so costly results make for fewer frames, not a slower job. */
#include "cli/dashboard.h"

#include "base/clock.h"
#include "cli/console.h"
#include "cli/dashboard_display.h"
#include "cli/dashboard_points.h"
#include "cli/run.h"

#include <math.h>
#include <string.h>

#define AT(field) offsetof(DashboardOptions, field)
enum { SHOWN = FOR_JOBS | FOR_DEMO | FOR_WATCH };

const Option dashboard_options[] = {
    {"serve", "[HOST:]PORT", OPTION_TEXT, AT(serve), SHOWN,
     .help = "show results in a browser as they form; HOST is 127.0.0.1, and port 0 any free one"},
    {"report", "OUT.html", OPTION_TEXT, AT(report), SHOWN,
     .help = "write the dashboard as one self-contained page"},
    {"serve-token", "TOKEN", OPTION_TEXT, AT(token), SHOWN,
     .help = "what viewers must present, by default $SHOAL_TOKEN; needed beyond loopback"},
    {"serve-hosts", "A,B", OPTION_TEXT, AT(hosts), SHOWN,
     .help = "more host names that viewers may use for this machine"},
    {"serve-cert", "FILE", OPTION_TEXT, AT(certificate), SHOWN,
     .help = "serve over TLS with this PEM certificate"},
    {"serve-key", "FILE", OPTION_TEXT, AT(key), SHOWN, .help = "the certificate's private key"},
    {0},
};

enum { FRAMES_OF_A_FILE = 40, FRAMES_TO_DOUBLE = 12 };
static const double WATCHED_SHARE = 0.02, UNWATCHED_SHARE = 0.01;
static const double WATCHED_IDLE_SHARE = 0.4, UNWATCHED_IDLE_SHARE = 0.05;
static const double LIVE_GAP = 0.09, WATCHED_GAP = 0.24, UNWATCHED_GAP = 0.5;
/* Seconds beyond the share, so that a short run has a history too. */
static const double REPORT_ALLOWANCE = 0.5, SERVER_ALLOWANCE = 0.01;

typedef struct Dashboard {
    Display display;
    DrawnRows drawn;
    Buffer points;
    double credit, allowed;    /* `allowed` is the share of the allowance added so far */
    double earned_at, busy_at; /* the clock and the processor time when credit was last added */
    double frame_time;
    uint64_t frame_rows, due_rows;
    bool begun, estimating;
} Dashboard;

static double busy_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static void follow_progress(Dashboard *dashboard, const Run *run) {
    Display *display = &dashboard->display;
    if (!run->engine || (dashboard->estimating && !run->engine->rows)) return;
    ReadProgress read = run_progress(run);
    bool ends = read.total_bytes && !run->call->read.follow;
    display->progress = ends ? fmin((double)read.bytes / (double)read.total_bytes, 1) : NAN;
    display->rows = (double)run->engine->rows;
}

/* Whether there is credit for a frame. A run that waits for its input has time to spare. */
static bool earn(Dashboard *dashboard, const Run *run) {
    follow_progress(dashboard, run);
    const Display *display = &dashboard->display;
    bool reports = run->call->dashboard.report, watched = display_is_watched(display);
    double now = clock_seconds(), busy = busy_seconds(), passed = now - dashboard->earned_at;
    double credit = passed * (watched || reports ? WATCHED_SHARE : UNWATCHED_SHARE);
    if (run->live || !run->input_count)
        credit += (watched ? WATCHED_IDLE_SHARE : UNWATCHED_IDLE_SHARE) *
                  fmax(passed - (busy - dashboard->busy_at), 0);

    double allowance = reports ? REPORT_ALLOWANCE : SERVER_ALLOWANCE;
    double allowed = fmax(isnan(display->progress) ? 1 : display->progress, dashboard->allowed);
    credit += allowance * (allowed - dashboard->allowed);
    dashboard->credit = fmin(dashboard->credit + credit, allowance);
    dashboard->allowed = allowed, dashboard->earned_at = now, dashboard->busy_at = busy;
    return dashboard->credit > 0;
}

static bool has_histograms(const Run *run) {
    const char *stats = run->call->settings.stats;
    return stats && strstr(stats, "histogram");
}

/* The result with each site's view of the clusters, where there are several. */
static bool describe(Run *run, Arena *arena, Value **result, Error *error) {
    Settings *settings = &run->engine->context.settings;
    bool asked = settings->per_site;
    settings->per_site |= engine_feed_count(run->engine) > 1 || settings->sites > 1;
    bool done = run_describe(run, arena, result, error);
    settings->per_site = asked;
    return done;
}

/* `given` is a result that the run has made anyway, or NULL. */
static bool take_frame(Dashboard *dashboard, Run *run, const Value *given, Error *error) {
    double start = clock_seconds();
    Arena arena = {0};
    Value *own = NULL;
    buffer_clear(&dashboard->points);
    bool done = (given && !run->method->label) || describe(run, &arena, &own, error);
    const Value *result = own ? own : given;
    done = done &&
           drawn_rows_write(&dashboard->drawn, run->engine,
                            value_find_number(result, "window/rows"), &dashboard->points, error) &&
           display_show(&dashboard->display, result, &dashboard->points, error);
    arena_free(&arena);
    dashboard->frame_rows = run->engine->rows;
    dashboard->frame_time = clock_seconds();
    dashboard->credit -= dashboard->frame_time - start;
    return done;
}

/* The first part of a file misleads where there is an estimate, and part of a tumbling window
 * where there are whole ones. */
static bool wants_own_frames(const Dashboard *dashboard, const Run *run) {
    return run->engine && run->engine->rows && !dashboard->estimating &&
           (!run->call->settings.tumble || run->live || !run->input_count);
}

/* Frames also fall due by rows, evenly over a file, so that a quick run has some. */
static void plan_next_frame(Dashboard *dashboard, Run *run) {
    double rows = (double)run->engine->rows, progress = dashboard->display.progress;
    double step = progress > 0 ? rows / progress / FRAMES_OF_A_FILE : rows / FRAMES_TO_DOUBLE;
    uint64_t stride = MAX((uint64_t)step, epoch_rows(run->engine));
    dashboard->due_rows = run->engine->rows + stride;
    run->stride = stride;
}

static bool on_rows(void *self, Run *run, size_t input, const ShoalRows *rows, Error *error) {
    Dashboard *dashboard = self;
    if (!dashboard->begun)
        dashboard->display.first_rows = (double)(run->engine->rows - rows->count);
    dashboard->begun = true;
    if (!has_histograms(run) &&
        !drawn_rows_take(&dashboard->drawn, run->engine, input, rows, run->live))
        return FAIL_MEMORY(error);
    if (run->engine->rows < dashboard->due_rows) return true;
    bool affordable = earn(dashboard, run);
    plan_next_frame(dashboard, run);
    return !affordable || !wants_own_frames(dashboard, run) ||
           take_frame(dashboard, run, NULL, error);
}

static bool on_tick(void *self, Run *run, Error *error) {
    Dashboard *dashboard = self;
    Display *display = &dashboard->display;
    run->stopping |= display_asked_to_stop(display);
    double gap = !display_is_watched(display) ? UNWATCHED_GAP : run->live ? LIVE_GAP : WATCHED_GAP;
    /* A coordinator's sites can change state without any new rows. */
    bool due = earn(dashboard, run) && wants_own_frames(dashboard, run) &&
               (run->engine->rows != dashboard->frame_rows || !run->input_count) &&
               clock_seconds() - dashboard->frame_time >= gap;
    return (!due || take_frame(dashboard, run, NULL, error)) && display_tick(display, error);
}

static bool on_result(void *self, Run *run, const Value *result, bool final, Error *error) {
    Dashboard *dashboard = self;
    bool estimate = value_find_number(result, "estimate") == 1;
    dashboard->estimating |= estimate;
    if (estimate && !run->engine->rows) {
        dashboard->display.rows = value_find_number(result, "rows");
        dashboard->display.progress = value_find_number(result, "share");
    }
    bool wanted = earn(dashboard, run) || estimate || final;
    return !wanted || take_frame(dashboard, run, result, error);
}

static bool on_close(void *self, Run *run, bool succeeded, Error *error) {
    Dashboard *dashboard = self;
    Ending ending = run->stopping || atomic_load(&interrupted) ? ENDING_STOPPED : ENDING_FINISHED;
    drawn_rows_free(&dashboard->drawn);
    buffer_free(&dashboard->points);
    return display_close(&dashboard->display, succeeded ? ending : ENDING_FAILED, error);
}

bool dashboard_attach(Run *run, Error *error) {
    const DashboardOptions *options = &run->call->dashboard;
    if (!options->serve &&
        (options->token || options->hosts || options->certificate || options->key))
        return FAIL(error, SHOAL_BAD_CALL, "the --serve-... options need --serve PORT");
    if (!options->serve && !options->report) return true;
    Dashboard *dashboard = ARENA_NEW(&run->arena, Dashboard, 1);
    if (!dashboard) return FAIL_MEMORY(error);
    if (!display_open(&dashboard->display, run->call, error)) return false;
    dashboard->earned_at = clock_seconds();
    run->stride =
        run->call->settings.batch ? run->call->settings.batch : run->method->default_batch;
    run_watch(run, (Watcher){dashboard, .rows = on_rows, .tick = on_tick, .result = on_result,
                             .close = on_close});
    return true;
}
