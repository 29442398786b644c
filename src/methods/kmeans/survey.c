#include "methods/kmeans/survey.h"

#include "numeric/nearest.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { LANES = 8, LEAST_PATCHES = 16 };

typedef struct Surveying {
    Survey *survey;
    Covered covered;
    size_t seed_count;
    pthread_mutex_t lock; /* of the first rows */
} Surveying;

/* The distance of an incomplete row is NaN, and counts as 0. */
static void sum_patch(const double *distances, size_t count, Patch *patch) {
    double sums[LANES] = {0}, mosts[LANES] = {0}, padded[SURVEY_ROWS];
    if (count < SURVEY_ROWS) {
        memset(padded, 0, sizeof padded);
        distances = memcpy(padded, distances, count * sizeof *distances);
    }
    for (size_t row = 0; row < SURVEY_ROWS; row += LANES) {
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++) {
            double distance = distances[row + lane];
            sums[lane] += distance > 0 ? distance : 0;
            mosts[lane] = distance > mosts[lane] ? distance : mosts[lane];
        }
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        patch->cost += sums[lane];
        patch->farthest = MAX(mosts[lane], patch->farthest);
    }
}

static bool survey_patches(void *argument, size_t first, size_t end) {
    Surveying *job = argument;
    const Covered covered = job->covered;
    uint32_t *first_rows = NEW(uint32_t, job->seed_count);
    if (!first_rows) return false;
    memset(first_rows, 0xff, job->seed_count * sizeof *first_rows);
    for (size_t at = end; at-- > first;) {
        size_t start = at * SURVEY_ROWS, count = MIN((size_t)SURVEY_ROWS, covered.count - start);
        Patch patch = {.complete = count};
        sum_patch(covered.distances + start, count, &patch);
#pragma GCC unroll 4
        for (size_t row = start + count; row-- > start;) {
            if (covered.seeds[row] == NO_CENTER) patch.complete--;
            else first_rows[covered.seeds[row]] = (uint32_t)row;
        }
        job->survey->patches[at] = patch;
    }
    pthread_mutex_lock(&job->lock);
    for (size_t seed = 0; seed < job->seed_count; seed++)
        job->survey->first_rows[seed] = MIN(job->survey->first_rows[seed], first_rows[seed]);
    pthread_mutex_unlock(&job->lock);
    free(first_rows);
    return true;
}

bool survey_take(Survey *survey, Covered covered, size_t seed_count, Pool *pool) {
    size_t patches = (covered.count + SURVEY_ROWS - 1) / SURVEY_ROWS;
    if (!RESERVE(survey->patches, survey->patch_capacity, patches) ||
        !RESERVE(survey->first_rows, survey->seed_capacity, seed_count))
        return false;
    for (size_t seed = 0; seed < seed_count; seed++) survey->first_rows[seed] = NO_ROW;
    Surveying job = {survey, covered, seed_count, PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
    if (!pool_split(pool, patches, LEAST_PATCHES, survey_patches, &job)) return false;
    survey->cost = 0;
    survey->complete = 0;
    for (size_t at = 0; at < patches; at++) {
        survey->cost += survey->patches[at].cost;
        survey->complete += survey->patches[at].complete;
    }
    return true;
}

void survey_free(Survey *survey) {
    free(survey->patches);
    free(survey->first_rows);
}
