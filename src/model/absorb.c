/* Folding rows into the summaries they belong to: the step that every row of a stream takes. */
#include "model/summaries.h"

#include "base/memory.h"

#include <string.h>

/* Shares are added up on one thread, so they are few: n of them take n x n x SHARE_VALUES values,
 * and SHARE_ROWS rows each for every summary. */
enum { SHARE_VALUES = 1 << 13, SHARE_ROWS = 8, MOST_SHARES = 16 };

/* What one summary has taken in. */
typedef struct Intake {
    size_t count, closest_row;
    double closest;
} Intake;

/* What a stretch of the rows adds to each summary. Sums are about its old mean, so they do not
 * cancel. */
typedef struct Share {
    Intake *intakes;
    double *sums, *squares;
} Share;

typedef struct Absorption {
    Summaries *set;
    SimdLevel simd;
    const double *rows;
    size_t count;
    const uint32_t *targets;
    const double *distances, *factors;
    size_t share_count;
    Share shares[MOST_SHARES];
} Absorption;

ALWAYS_INLINE void accumulate(const Absorption *job, size_t item) {
    const Absorption own = *job;
    const Share share = job->shares[item];
    const double *means = own.set->means;
    size_t width = own.set->width, end = own.count * (item + 1) / own.share_count;
    for (size_t i = own.count * item / own.share_count; i < end; i++) {
        size_t target = own.targets[i];
        if (target == NO_GROUP) continue;
        Intake *intake = &share.intakes[target];
        const double *row = own.rows + i * width, *mean = means + target * width;
        double distance =
            own.distances ? own.distances[i] : squared_distance(row, mean, own.factors, width);
        if (intake->count++ == 0 || distance < intake->closest) {
            intake->closest = distance;
            intake->closest_row = i;
        }
        double *sums = share.sums + target * width, *squares = share.squares + target * width;
#pragma omp simd
        for (size_t column = 0; column < width; column++) {
            double gap = row[column] - mean[column];
            sums[column] += gap;
            squares[column] += gap * gap;
        }
    }
}

TARGET_AVX512 static void accumulate_avx512(const Absorption *job, size_t item) {
    accumulate(job, item);
}

TARGET_AVX2 static void accumulate_avx2(const Absorption *job, size_t item) {
    accumulate(job, item);
}

static void take_share(void *argument, size_t item) {
    const Absorption *job = argument;
    if (job->simd == SIMD_AVX512 && job->set->width % 8 == 0) accumulate_avx512(job, item);
    else if (job->simd >= SIMD_AVX2) accumulate_avx2(job, item);
    else accumulate(job, item);
}

static void add_share(const Share *total, const Share *share, const Summaries *set) {
    for (size_t i = 0; i < set->count * set->width; i++) {
        total->sums[i] += share->sums[i];
        total->squares[i] += share->squares[i];
    }
    for (size_t i = 0; i < set->count; i++) {
        Intake *into = &total->intakes[i], more = share->intakes[i];
        size_t count = into->count + more.count;
        if (more.count && (!into->count || more.closest < into->closest)) *into = more;
        into->count = count;
    }
}

static void settle(const Absorption *job, size_t index) {
    Summaries *set = job->set;
    const Share *total = job->shares;
    double *mean = summary_mean(set, index), *errors = summary_errors(set, index);
    set->weights[index] += (double)total->intakes[index].count;
    double inverse = 1 / set->weights[index];
    for (size_t column = 0; column < set->width; column++) {
        double sum = total->sums[index * set->width + column], shift = sum * inverse;
        mean[column] += shift;
        errors[column] = MAX(errors[column] - sum * shift, 0);
    }
    const double *row = job->rows + total->intakes[index].closest_row * set->width;
    double *exemplar = summary_exemplar(set, index);
    if (squared_distance(row, mean, job->factors, set->width) <
        squared_distance(exemplar, mean, job->factors, set->width))
        memcpy(exemplar, row, set->width * sizeof *row);
}

bool summaries_absorb(Summaries *set, const Context *context, const double *rows, size_t count,
                      const uint32_t *targets, const double *distances, const double *factors) {
    Arena arena = {0};
    size_t values = set->count * set->width;
    size_t shares = 1;
    for (size_t more = 2; more <= MOST_SHARES; more *= 2)
        if (count * set->width >= more * more * SHARE_VALUES &&
            count >= more * SHARE_ROWS * set->count)
            shares = more;
    Absorption job = {set,     context->simd, rows,    count,
                      targets, distances,     factors, .share_count = shares};
    for (size_t i = 0; i < job.share_count; i++)
        job.shares[i] =
            (Share){ARENA_NEW(&arena, Intake, set->count), ARENA_NEW(&arena, double, values),
                    i ? ARENA_NEW(&arena, double, values) : set->errors};
    bool ok = !arena.failed;
    if (ok) pool_run(context->pool, job.share_count, take_share, &job);
    for (size_t i = 1; ok && i < job.share_count; i++) add_share(job.shares, &job.shares[i], set);
    for (size_t i = 0; ok && i < set->count; i++)
        if (job.shares->intakes[i].count) settle(&job, i);
    arena_free(&arena);
    return ok;
}
