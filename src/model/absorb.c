/* Folding rows into the summaries they belong to: the step that every row of a stream takes. */
#include "model/summaries.h"

#include "base/memory.h"

#include <string.h>

/* What one summary has taken in. Sums are about its old mean, so they do not cancel. */
typedef struct Intake {
    size_t count, closest_row;
    double closest;
} Intake;

typedef struct Absorption {
    Summaries *set;
    const double *rows;
    size_t count;
    const uint32_t *targets;
    const double *distances, *factors;
    Intake *intakes;
    double *sums;
} Absorption;

ALWAYS_INLINE void accumulate(const Absorption *job) {
    size_t width = job->set->width;
    for (size_t i = 0; i < job->count; i++) {
        size_t target = job->targets[i];
        if (target == NO_GROUP) continue;
        Intake *intake = &job->intakes[target];
        const double *row = job->rows + i * width, *mean = summary_mean(job->set, target);
        double distance =
            job->distances ? job->distances[i] : squared_distance(row, mean, job->factors, width);
        bool closer = (intake->count++ == 0) | (distance < intake->closest);
        intake->closest = closer ? distance : intake->closest;
        intake->closest_row = closer ? i : intake->closest_row;

        double *sums = job->sums + target * width, *errors = summary_errors(job->set, target);
#pragma omp simd
        for (size_t column = 0; column < width; column++) {
            double gap = row[column] - mean[column];
            sums[column] += gap;
            errors[column] += gap * gap;
        }
    }
}

TARGET_AVX2 static void accumulate_avx2(const Absorption *job) {
    accumulate(job);
}

static void settle(const Absorption *job, size_t index, const double *factors) {
    Summaries *set = job->set;
    double *mean = summary_mean(set, index), *errors = summary_errors(set, index);
    set->weights[index] += (double)job->intakes[index].count;
    double inverse = 1 / set->weights[index];
    for (size_t column = 0; column < set->width; column++) {
        double sum = job->sums[index * set->width + column], shift = sum * inverse;
        mean[column] += shift;
        errors[column] = MAX(errors[column] - sum * shift, 0);
    }
    const double *row = job->rows + job->intakes[index].closest_row * set->width;
    double *exemplar = summary_exemplar(set, index);
    if (squared_distance(row, mean, factors, set->width) <
        squared_distance(exemplar, mean, factors, set->width))
        memcpy(exemplar, row, set->width * sizeof *row);
}

bool summaries_absorb(Summaries *set, const Context *context, const double *rows, size_t count,
                      const uint32_t *targets, const double *distances, const double *factors) {
    Arena arena = {0};
    Absorption job = {set,
                      rows,
                      count,
                      targets,
                      distances,
                      factors,
                      ARENA_NEW(&arena, Intake, set->count),
                      ARENA_NEW(&arena, double, set->count * set->width)};
    bool ok = !arena.failed;
    if (ok) {
        if (context->simd >= SIMD_AVX2) accumulate_avx2(&job);
        else accumulate(&job);
        for (size_t i = 0; i < set->count; i++)
            if (job.intakes[i].count) settle(&job, i, factors);
    }
    arena_free(&arena);
    return ok;
}
