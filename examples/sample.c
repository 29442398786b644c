/* Draws five of 100,000 log lines, each with the same chance. */
#include "example.h"

enum { BLOCKS = 100, ROWS = 1000 };

int main(void) {
    const char *options[] = {"method=sample", "size=5", "seed=7", NULL};
    ShoalError error;
    ShoalJob *job;
    size_t feed;
    check(shoal_job_new(options, &(ShoalColumns){0}, &job, &error), &error);
    check(shoal_feed(job, "log", &feed, &error), &error);

    static char lines[ROWS][32];
    ShoalText records[ROWS];
    for (int block = 0; block < BLOCKS; block++) {
        for (int row = 0; row < ROWS; row++) {
            int length =
                snprintf(lines[row], sizeof lines[row], "request %d\n", block * ROWS + row);
            records[row] = (ShoalText){lines[row], (size_t)length};
        }
        check(shoal_push(job, feed, &(ShoalRows){.count = ROWS, .records = records}, &error),
              &error);
    }

    ShoalResult *result;
    check(shoal_result(job, &result, &error), &error);
    for (size_t i = 0; i < shoal_result_count(result, "sample"); i++) {
        ShoalText line = shoal_result_text(result, "sample/%zu/record", i);
        fwrite(line.bytes, 1, line.length, stdout);
    }
    shoal_result_free(result);
    shoal_job_free(job);
    return 0;
}
