/* Separates two nested squares, then labels new rows by the square that they lie on. */
#include "example.h"

enum { ROWS = 2000 };

int main(void) {
    const char *options[] = {"method=spectral", "k=2", NULL}, *names[] = {"x", "y"};
    ShoalError error;
    ShoalJob *job;
    size_t feed;
    check(
        shoal_job_new(options, &(ShoalColumns){.numbers = names, .number_count = 2}, &job, &error),
        &error);
    check(shoal_feed(job, "shapes", &feed, &error), &error);

    static double points[ROWS][2];
    for (int row = 0; row < ROWS; row++) {
        double size = row % 2 ? 30 : 10, along = 2.0 * row / ROWS - 1;
        int side = row / 2 % 4;
        points[row][side % 2] = (side < 2 ? size : -size) + noise() / 2;
        points[row][1 - side % 2] = along * size + noise() / 2;
    }
    check(shoal_push(job, feed, &(ShoalRows){.count = ROWS, .numbers = points[0]}, &error), &error);

    const double new_rows[3][2] = {{10, 0}, {-10, 5}, {30, 0}};
    ShoalLabel labels[3];
    check(shoal_assign(job, &(ShoalRows){.count = 3, .numbers = new_rows[0]}, labels, &error),
          &error);
    for (int row = 0; row < 3; row++)
        printf("(%g, %g) is in cluster %d\n", new_rows[row][0], new_rows[row][1],
               (int)labels[row].cluster);
    shoal_job_free(job);
    return 0;
}
