/* Finds the groups in two stations' readings without being told how many there are.
 *
 *     cc cluster.c $(pkg-config --cflags --libs shoal) && ./a.out
 */
#include <shoal/shoal.h>
#include <stdio.h>

enum { ROWS = 3000 };

static double readings[ROWS][2];

/* Three kinds of weather, with some scatter. */
static void read_station(unsigned seed) {
    static const double kinds[3][2] = {{5, 80}, {18, 55}, {31, 30}};
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t column = 0; column < 2; column++) {
            readings[row][column] = kinds[row % 3][column];
            for (int draw = 0; draw < 4; draw++) {
                seed = seed * 1664525 + 1013904223;
                readings[row][column] += (seed >> 16) / 32768.0 - 1;
            }
        }
    }
}

static ShoalStatus cluster_stations(ShoalJob **job, ShoalResult **result, ShoalError *error) {
    static const char *const names[] = {"temperature", "humidity"};
    static const char *const stations[] = {"north", "south"};
    ShoalColumns columns = {.numbers = names, .number_count = 2};
    ShoalStatus status = shoal_job_new(NULL, &columns, job, error);
    for (unsigned station = 0; station < 2 && status == SHOAL_OK; station++) {
        size_t feed;
        read_station(station);
        ShoalRows rows = {.count = ROWS, .numbers = readings[0]};
        status = shoal_feed(*job, stations[station], &feed, error);
        if (status == SHOAL_OK) status = shoal_push(*job, feed, &rows, error);
    }
    return status == SHOAL_OK ? shoal_result(*job, result, error) : status;
}

int main(void) {
    ShoalJob *job = NULL;
    ShoalResult *result = NULL;
    ShoalError error;
    ShoalStatus status = cluster_stations(&job, &result, &error);
    if (status != SHOAL_OK) fprintf(stderr, "%s\n", error.message);
    for (size_t i = 0; i < shoal_result_count(result, "clusters"); i++)
        printf("%.0f readings near %.0f degrees and %.0f%% humidity\n",
               shoal_result_number(result, "clusters/%zu/weight", i),
               shoal_result_number(result, "clusters/%zu/center/0", i),
               shoal_result_number(result, "clusters/%zu/center/1", i));
    shoal_result_free(result);
    shoal_job_free(job);
    return status != SHOAL_OK;
}
