/* Two sites summarise their own readings, and a coordinator merges their reports. */
#include "example.h"

enum { ROWS = 5000 };

static ShoalJob *new_job(void) {
    const char *options[] = {"method=stats", "stats=count,mean,p99", NULL}, *names[] = {"ozone"};
    ShoalError error;
    ShoalJob *job;
    check(
        shoal_job_new(options, &(ShoalColumns){.numbers = names, .number_count = 1}, &job, &error),
        &error);
    return job;
}

/* The bytes could travel over any network. */
static ShoalBytes run_site(const char *name, double level) {
    static double readings[ROWS];
    for (int row = 0; row < ROWS; row++) readings[row] = level + 5 * noise();
    ShoalJob *site = new_job();
    ShoalError error;
    ShoalBytes report;
    size_t feed;
    check(shoal_feed(site, name, &feed, &error), &error);
    check(shoal_push(site, feed, &(ShoalRows){.count = ROWS, .numbers = readings}, &error), &error);
    check(shoal_report(site, name, SHOAL_REPORT_ENDED, &report, &error), &error);
    shoal_job_free(site);
    return report;
}

int main(void) {
    ShoalJob *coordinator = new_job();
    ShoalBytes reports[] = {run_site("north", 40), run_site("south", 60)};
    ShoalError error;
    for (int i = 0; i < 2; i++) {
        check(shoal_receive(coordinator, reports[i].data, reports[i].length, &error), &error);
        shoal_bytes_free(&reports[i]);
    }
    ShoalResult *result;
    check(shoal_result(coordinator, &result, &error), &error);
    puts(shoal_result_json(result));
    shoal_result_free(result);
    shoal_job_free(coordinator);
    return 0;
}
