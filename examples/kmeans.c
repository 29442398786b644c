/* The two centres of the last 1,000 rows, before and after the stream jumps. */
#include "example.h"

enum { ROWS = 2000 };

int main(void) {
    const char *options[] = {"method=kmeans", "k=2", "window=1000", NULL}, *names[] = {"x", "y"};
    ShoalError error;
    ShoalJob *job;
    size_t feed;
    check(
        shoal_job_new(options, &(ShoalColumns){.numbers = names, .number_count = 2}, &job, &error),
        &error);
    check(shoal_feed(job, "sensor", &feed, &error), &error);

    static double points[ROWS][2];
    for (int height = 0; height <= 100; height += 100) {
        for (int row = 0; row < ROWS; row++) {
            points[row][0] = row % 2 * 50 + noise();
            points[row][1] = height + noise();
        }
        check(shoal_push(job, feed, &(ShoalRows){.count = ROWS, .numbers = points[0]}, &error),
              &error);
        print_centres(job);
    }
    shoal_job_free(job);
    return 0;
}
