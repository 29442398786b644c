/* Times a job through the public API, on rows that are already in memory.
 * Usage: bench_api ARRAY.npy WIDTH [OPTION...], for an array of doubles. It prints seconds. */
#include "base/clock.h"
#include "base/memory.h"
#include "shoal/shoal.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { ARRAY_HEADER = 128, BLOCK = 8192 };

static ShoalRows read_rows(const char *path, size_t width, Arena *arena) {
    struct stat status;
    FILE *file = stat(path, &status) == 0 ? fopen(path, "rb") : NULL;
    if (!file) return (ShoalRows){0};
    size_t size = width * sizeof(double), count = (size_t)(status.st_size - ARRAY_HEADER) / size;
    double *numbers = arena_take(arena, count, size);
    ShoalText *records = ARENA_NEW(arena, ShoalText, count);
    count = !arena->failed && fseek(file, ARRAY_HEADER, SEEK_SET) == 0
                ? fread(numbers, size, count, file)
                : 0;
    fclose(file);
    for (size_t row = 0; row < count; row++)
        records[row] = (ShoalText){(const char *)&numbers[row * width], size};
    return (ShoalRows){.count = count, .numbers = numbers, .records = records};
}

static bool run_job(const char *const *options, const ShoalColumns *columns, ShoalRows rows,
                    ShoalError *error) {
    ShoalJob *job;
    ShoalResult *result = NULL;
    size_t feed;
    bool done =
        !shoal_job_new(options, columns, &job, error) && !shoal_feed(job, "array", &feed, error);
    for (size_t first = 0; done && first < rows.count; first += BLOCK) {
        ShoalRows block = {MIN(BLOCK, rows.count - first),
                           rows.numbers + first * columns->number_count,
                           .records = rows.records + first};
        done = !shoal_push(job, feed, &block, error);
    }
    done = done && !shoal_result(job, &result, error);
    shoal_result_free(result);
    shoal_job_free(job);
    return done;
}

int main(int count, char **arguments) {
    size_t width = count > 2 ? strtoul(arguments[2], NULL, 10) : 0;
    if (!width) return EXIT_FAILURE;
    Arena arena = {0};
    const char **names = ARENA_NEW(&arena, const char *, width);
    for (size_t i = 0; names && i < width; i++) names[i] = "x";
    ShoalRows rows = read_rows(arguments[1], width, &arena);
    ShoalError error = {.message = "cannot read the array"};
    double start = clock_seconds();
    bool done = rows.count &&
                run_job((const char *const *)arguments + 3,
                        &(ShoalColumns){.numbers = names, .number_count = width}, rows, &error);
    if (done) printf("%.6f\n", clock_seconds() - start);
    else fprintf(stderr, "%s\n", error.message);
    arena_free(&arena);
    return !done;
}
