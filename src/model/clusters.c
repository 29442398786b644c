#include "model/clusters.h"

#include "model/fences.h"
#include "model/tracking.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LABEL_BLOCK = 4096 };

bool clusters_init(Clusters *clusters, size_t width) {
    *clusters = (Clusters){.groups.width = width, .fence_factors = NEW(double, width)};
    return scale_init(&clusters->scale, width) && clusters->fence_factors;
}

void clusters_free(Clusters *clusters) {
    scale_free(&clusters->scale);
    summaries_free(&clusters->groups);
    free(clusters->ids);
    free(clusters->fences);
    free(clusters->fence_factors);
    free(clusters->events);
    *clusters = (Clusters){0};
}

/* The clusters that are about to replace a model's. */
typedef struct Successors {
    Summaries groups;
    uint64_t *ids;
    double *fences;
    uint32_t *renumbered; /* each given group's index, now that the empty ones are gone */
    uint32_t *places;     /* each piece's */
    double outliers;
} Successors;

static bool pool_successors(const Grouping *grouping, const double *factors, Arena *arena,
                            Successors *next) {
    const Summaries *pieces = grouping->pieces;
    next->renumbered = ARENA_NEW(arena, uint32_t, grouping->group_count);
    next->places = ARENA_NEW(arena, uint32_t, pieces->count);
    if (arena->failed) return false;
    size_t count =
        number_groups(grouping->groups, pieces->count, grouping->group_count, next->renumbered);
    for (size_t i = 0; i < pieces->count; i++) {
        uint32_t group = grouping->groups[i];
        next->places[i] = group == NO_GROUP ? NO_GROUP : next->renumbered[group];
        if (group == NO_GROUP) next->outliers += pieces->weights[i];
    }
    next->ids = NEW(uint64_t, count);
    next->fences = NEW(double, count);
    return next->ids && next->fences &&
           summaries_pool(pieces, next->places, count, factors, &next->groups) &&
           place_fences(pieces, next->places, &next->groups, factors, next->fences);
}

static bool copy_overlaps(const Grouping *grouping, const Successors *next, Arena *arena,
                          Succession *succession) {
    succession->overlaps = ARENA_NEW(arena, Overlap, grouping->overlap_count);
    for (size_t i = 0; succession->overlaps && i < grouping->overlap_count; i++) {
        Overlap pair = grouping->overlaps[i];
        pair.after = next->renumbered[pair.after];
        if (pair.after != NO_GROUP) succession->overlaps[succession->overlap_count++] = pair;
    }
    return !arena->failed;
}

/* The scale may have changed since the old fences were placed, so this measures in the old one. */
static bool was_inside(const Clusters *clusters, size_t index, const double *row) {
    const Summaries *groups = &clusters->groups;
    return sqrt(squared_distance(row, summary_mean(groups, index), clusters->fence_factors,
                                 groups->width)) <= clusters->fences[index];
}

static bool find_overlaps(const Clusters *clusters, const Context *context, const Summaries *pieces,
                          const Successors *next, Arena *arena, Succession *succession) {
    const double *factors = clusters->scale.factors;
    uint32_t *before = ARENA_NEW(arena, uint32_t, pieces->count);
    succession->overlaps = ARENA_NEW(arena, Overlap, pieces->count);
    if (arena->failed || !nearest_once(summary_points(&clusters->groups, factors), context->simd,
                                       context->pool, pieces->means, pieces->count, before, NULL))
        return false;
    for (size_t i = 0; i < pieces->count; i++) {
        uint32_t after = next->places[i];
        if (before[i] == NO_GROUP || after == NO_GROUP) continue;
        double now = squared_distance(summary_mean(pieces, i), summary_mean(&next->groups, after),
                                      factors, pieces->width);
        if (was_inside(clusters, before[i], summary_mean(pieces, i)) &&
            sqrt(now) <= next->fences[after])
            succession->overlaps[succession->overlap_count++] =
                (Overlap){before[i], after, pieces->weights[i]};
    }
    return true;
}

bool clusters_update(Clusters *clusters, const Context *context, const Grouping *grouping,
                     uint64_t rows, Error *error) {
    Arena arena = {0};
    Successors next = {.groups.width = clusters->groups.width};
    Succession succession = {.groups = &next.groups, .rows = rows};
    bool ok = pool_successors(grouping, clusters->scale.factors, &arena, &next) &&
              (grouping->overlaps ? copy_overlaps(grouping, &next, &arena, &succession)
                                  : find_overlaps(clusters, context, grouping->pieces, &next,
                                                  &arena, &succession)) &&
              track_ids(clusters, succession, next.ids);
    if (ok) {
        Successors old = {
            .groups = clusters->groups, .ids = clusters->ids, .fences = clusters->fences};
        clusters->groups = next.groups;
        clusters->ids = next.ids;
        clusters->fences = next.fences;
        clusters->outliers = next.outliers;
        memcpy(clusters->fence_factors, clusters->scale.factors,
               next.groups.width * sizeof(double));
        next = old;
    }
    summaries_free(&next.groups);
    free(next.ids);
    free(next.fences);
    arena_free(&arena);
    return ok || FAIL_MEMORY(error);
}

bool clusters_nearest(const Clusters *clusters, const Context *context, const double *rows,
                      size_t count, uint32_t *nearest) {
    return nearest_once(summary_points(&clusters->groups, clusters->scale.factors), context->simd,
                        context->pool, rows, count, nearest, NULL);
}

void clusters_label_row(const Clusters *clusters, uint32_t index, const double *row,
                        const double *anchor, double fence, ShoalLabel *label) {
    *label = (ShoalLabel){.cluster = -1, .distance = NAN, .column = -1, .node = label->node};
    if (index == NO_GROUP) return;
    double sum = 0, largest = 0;
    for (size_t column = 0; column < clusters->groups.width; column++) {
        double gap = (row[column] - anchor[column]) * clusters->scale.factors[column];
        sum += gap * gap;
        label->column = gap * gap > largest ? (int32_t)column : label->column;
        largest = MAX(largest, gap * gap);
    }
    label->cluster = (int64_t)clusters->ids[index];
    label->distance = sqrt(sum);
    label->outlier = label->distance > fence;
}

typedef struct Labelling {
    const Clusters *clusters;
    const Nearest *nearest;
    const ShoalRows *rows;
    ShoalLabel *labels;
    atomic_bool failed;
} Labelling;

static void label_block(void *argument, size_t item) {
    Labelling *job = argument;
    const Summaries *groups = &job->clusters->groups;
    size_t first = item * LABEL_BLOCK, count = MIN(LABEL_BLOCK, job->rows->count - first);
    const double *rows = job->rows->numbers + first * groups->width;
    uint32_t found[LABEL_BLOCK];
    if (!nearest_find(job->nearest, NULL, rows, count, found, NULL)) {
        job->failed = true;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        bool placed = found[i] != NO_GROUP;
        clusters_label_row(job->clusters, found[i], rows + i * groups->width,
                           placed ? summary_mean(groups, found[i]) : NULL,
                           placed ? job->clusters->fences[found[i]] : 0, &job->labels[first + i]);
    }
}

bool clusters_label(const Clusters *clusters, const Context *context, const ShoalRows *rows,
                    ShoalLabel *labels, Error *error) {
    Nearest *nearest =
        nearest_new(summary_points(&clusters->groups, clusters->scale.factors), context->simd);
    if (!nearest) return FAIL_MEMORY(error);
    Labelling job = {clusters, nearest, rows, labels, false};
    pool_run(context->pool, (rows->count + LABEL_BLOCK - 1) / LABEL_BLOCK, label_block, &job);
    nearest_free(nearest);
    return !job.failed || FAIL_MEMORY(error);
}
