/* What must never change a result. */
#include "tests/conformance/trial.h"

#include "base/random.h"

/* Two feeds take turns, so the order of their rows is the same however the turns are cut. */
enum { TURN = 250 };

typedef void Interruption(ShoalJob **job);

static const char *run_cut(Trial trial, const char *more, size_t feeds, uint64_t longest,
                           Interruption *interrupt) {
    ShoalJob *job = trial_job(trial, more);
    Random random = {longest};
    for (size_t row = 0, count; row < TRIAL_ROWS; row += count) {
        count = 1 + random_below(&random, longest);
        count = MIN(count, TURN - row % TURN);
        trial_push(job, row / TURN % feeds ? "second" : "first", trial_rows(row, count));
        if (interrupt) interrupt(&job);
    }
    const char *json = trial_json(job);
    shoal_job_free(job);
    return json;
}

static void compare(Trial trial, const char *more, uint64_t longest, Interruption *interrupt) {
    for (size_t feeds = 1; feeds <= 2; feeds++)
        ASSERT_SAME(trial, run_cut(trial, "threads=1", feeds, UINT32_MAX, NULL),
                    run_cut(trial, more, feeds, longest, interrupt));
}

static void threads_and_cuts(Trial trial) {
    compare(trial, "threads=4", 40, NULL);
}

Test(conformance, thread_count_and_block_size_change_nothing) {
    for_each_trial(threads_and_cuts);
}

static void ask(ShoalJob **job) {
    ShoalBytes bytes;
    trial_json(*job);
    ASSERT_OK(shoal_report(*job, "site", SHOAL_REPORT_NEWS, &bytes, &error));
    shoal_bytes_free(&bytes);
}

static void asking(Trial trial) {
    compare(trial, "threads=1", 400, ask);
}

Test(conformance, asking_for_a_result_changes_nothing) {
    for_each_trial(asking);
}

static void restart(ShoalJob **job) {
    ShoalBytes bytes;
    ASSERT_OK(shoal_save_checkpoint(*job, &bytes, &error));
    shoal_job_free(*job);
    ASSERT_OK(shoal_load(bytes.data, bytes.length, 1, job, &error));
    shoal_bytes_free(&bytes);
}

static void resuming(Trial trial) {
    compare(trial, "threads=1", 300, restart);
}

Test(conformance, resuming_equals_an_unbroken_run) {
    for_each_trial(resuming);
}

enum { SITES = 3, REPORTS_EACH = 3, REPORTS = SITES * REPORTS_EACH, STEP = 170 };

static const char *coordinate(Trial trial, const ShoalBytes *reports, uint64_t seed) {
    ShoalJob *coordinator = trial_job(trial, "");
    Random random = {seed};
    size_t offset = seed ? random_below(&random, REPORTS) : 0;
    for (size_t i = 0; i < REPORTS; i++) {
        const ShoalBytes *report = &reports[seed ? (offset + REPORTS - i) % REPORTS : i];
        const ShoalBytes *repeat = seed ? &reports[random_below(&random, REPORTS)] : report;
        ASSERT_OK(shoal_receive(coordinator, report->data, report->length, &error));
        if (seed) ASSERT_OK(shoal_receive(coordinator, repeat->data, repeat->length, &error));
    }
    cr_assert_eq(trial_number(coordinator, "rows"), REPORTS * STEP);
    const char *json = trial_json(coordinator);
    shoal_job_free(coordinator);
    return json;
}

static void reordering(Trial trial) {
    ShoalBytes reports[REPORTS];
    for (size_t site = 0; site < SITES; site++) {
        const char name[] = {(char)('a' + site), '\0'};
        ShoalJob *job = trial_job(trial, "");
        for (size_t i = 0; i < REPORTS_EACH; i++) {
            trial_push(job, name, trial_rows((i * SITES + site) * STEP, STEP));
            ShoalReportKind kind = i + 1 < REPORTS_EACH ? SHOAL_REPORT_NEWS : SHOAL_REPORT_ENDED;
            ASSERT_OK(shoal_report(job, name, kind, &reports[i * SITES + site], &error));
        }
        shoal_job_free(job);
    }
    const char *in_order = coordinate(trial, reports, 0);
    for (uint64_t seed = 1; seed <= 3; seed++)
        ASSERT_SAME(trial, in_order, coordinate(trial, reports, seed));
    for (size_t i = 0; i < REPORTS; i++) shoal_bytes_free(&reports[i]);
}

Test(conformance, repeated_and_reordered_reports_change_nothing) {
    for_each_trial(reordering);
}
