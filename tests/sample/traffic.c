/* The candidates that sites send. Run with --verbose, this prints the table in docs/sample.md. */
#include "tests/sample/support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SITES = 8, SIZE = 100, STEP_ROWS = 125 };

#define RECORD "a record that can be counted"

static size_t records_in(ShoalBytes report) {
    size_t count = 0;
    const uint8_t *end = report.data + report.length;
    for (const uint8_t *at = report.data; (at = memmem(at, end - at, RECORD, strlen(RECORD))); at++)
        count++;
    return count;
}

typedef struct Fleet {
    ShoalJob *sites[SITES], *coordinator;
    size_t rows, candidates;
} Fleet;

static void run_site(Fleet *fleet, size_t site, size_t count) {
    ShoalText records[STEP_ROWS];
    for (size_t i = 0; i < STEP_ROWS; i++) records[i] = (ShoalText){RECORD, strlen(RECORD)};
    const char name[] = {(char)('a' + site), '\0'};
    size_t feed;
    ASSERT_OK(shoal_feed(fleet->sites[site], name, &feed, &error));
    for (size_t done = 0; done < count; done += STEP_ROWS) {
        ShoalRows rows = {STEP_ROWS, .records = records};
        ASSERT_OK(shoal_push(fleet->sites[site], feed, &rows, &error));
        fleet->rows += STEP_ROWS;
    }
    ShoalBytes report;
    ASSERT_OK(shoal_report(fleet->sites[site], name, SHOAL_REPORT_NEWS, &report, &error));
    receive(fleet->coordinator, report);
    fleet->candidates += records_in(report);
    shoal_bytes_free(&report);
}

/* Sites report each time the stream has grown by a tenth, or by a step each. */
static void run_until(Fleet *fleet, size_t rows, bool with_feedback) {
    while (fleet->rows < rows) {
        size_t each = (size_t)fmin((double)fleet->rows / 10, (double)(rows - fleet->rows)) / SITES;
        for (size_t i = 0; i < SITES; i++) run_site(fleet, i, each ? each : STEP_ROWS);
        if (!with_feedback) continue;
        ShoalBytes feedback;
        ASSERT_OK(shoal_feedback(fleet->coordinator, &feedback, &error));
        for (size_t i = 0; i < SITES; i++) receive(fleet->sites[i], feedback);
        shoal_bytes_free(&feedback);
    }
}

/* Each tenfold growth brings about ln(10) candidates for each place in a sample: in the one sample
 * with feedback, and in each site's own without. */
static void check_growth(bool with_feedback) {
    Fleet fleet = {.coordinator = new_job("size=100", 1)};
    for (size_t i = 0; i < SITES; i++) fleet.sites[i] = new_job("size=100", 1);
    double expected = log(10) * (SIZE + 1) * (with_feedback ? 1 : SITES);
    for (size_t rows = 1000; rows <= 10000000; rows *= 10) {
        size_t before = fleet.candidates;
        run_until(&fleet, rows, with_feedback);
        cr_log_info("feedback %d: %zu rows, %zu candidates", with_feedback, fleet.rows,
                    fleet.candidates);
        if (rows > 10000)
            cr_expect_float_eq((double)(fleet.candidates - before), expected, expected / 3);
    }
    for (size_t i = 0; i < SITES; i++) shoal_job_free(fleet.sites[i]);
    shoal_job_free(fleet.coordinator);
}

Test(traffic, grows_with_the_logarithm_of_the_stream) {
    check_growth(true);
}

Test(traffic, does_so_without_feedback_too) {
    check_growth(false);
}
