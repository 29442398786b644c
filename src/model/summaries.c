#include "model/summaries.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void summaries_free(Summaries *set) {
    free(set->weights);
    free(set->means);
    free(set->errors);
    free(set->exemplars);
    *set = (Summaries){.width = set->width};
}

static bool resize(double **array, size_t count, size_t width) {
    double *moved = reallocarray(*array, count, MAX(width, 1) * sizeof *moved);
    if (moved) *array = moved;
    return moved != NULL;
}

bool summaries_reserve(Summaries *set, size_t count) {
    if (count <= set->capacity) return true;
    size_t capacity = MAX(count, set->capacity + set->capacity / 2);
    if (capacity >= NO_GROUP || !resize(&set->weights, capacity, 1) ||
        !resize(&set->means, capacity, set->width) || !resize(&set->errors, capacity, set->width) ||
        !resize(&set->exemplars, capacity, set->width))
        return false;
    set->capacity = capacity;
    return true;
}

double summaries_weight(const Summaries *set) {
    double total = 0;
    for (size_t i = 0; i < set->count; i++) total += set->weights[i];
    return total;
}

bool row_is_complete(const double *row, size_t width) {
    bool complete = true;
    for (size_t column = 0; column < width; column++) complete &= !isnan(row[column]);
    return complete;
}

bool summaries_add_row(Summaries *set, const double *row, double weight) {
    if (!summaries_reserve(set, set->count + 1)) return false;
    size_t index = set->count++, bytes = set->width * sizeof *row;
    set->weights[index] = weight;
    memcpy(summary_mean(set, index), row, bytes);
    memset(summary_errors(set, index), 0, bytes);
    memcpy(summary_exemplar(set, index), row, bytes);
    return true;
}

bool summaries_add_rows(Summaries *set, const double *rows, size_t count) {
    if (!summaries_reserve(set, set->count + count)) return false;
    for (size_t i = 0; i < count; i++) {
        const double *row = rows + i * set->width;
        if (row_is_complete(row, set->width) && !summaries_add_row(set, row, 1)) return false;
    }
    return true;
}

/* The two places may be the same. */
static void put_scaled(Summaries *set, size_t place, const Summaries *other, size_t index,
                       double factor) {
    size_t bytes = set->width * sizeof(double);
    set->weights[place] = other->weights[index] * factor;
    memmove(summary_mean(set, place), summary_mean(other, index), bytes);
    memmove(summary_exemplar(set, place), summary_exemplar(other, index), bytes);
    for (size_t column = 0; column < set->width; column++)
        summary_errors(set, place)[column] = summary_errors(other, index)[column] * factor;
}

bool summaries_add_one(Summaries *set, const Summaries *other, size_t index, double factor) {
    if (other->weights[index] * factor < LEAST_WEIGHT) return true;
    if (!summaries_reserve(set, set->count + 1)) return false;
    put_scaled(set, set->count++, other, index, factor);
    return true;
}

bool summaries_add_all(Summaries *set, const Summaries *other, double factor) {
    if (!summaries_reserve(set, set->count + other->count)) return false;
    for (size_t i = 0; i < other->count; i++)
        if (!summaries_add_one(set, other, i, factor)) return false;
    return true;
}

bool summaries_gather(Summaries *set, const Part *parts, size_t count, SummariesOf *summaries_of) {
    for (size_t i = 0; i < count; i++)
        if (!summaries_add_all(set, summaries_of(parts[i].summary), parts[i].weight)) return false;
    return true;
}

void summaries_decay(Summaries *set, double factor, double least) {
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++)
        if (set->weights[i] * factor >= MAX(least, LEAST_WEIGHT))
            put_scaled(set, kept++, set, i, factor);
    set->count = kept;
}

/* Chan, Golub and LeVeque's update, which leaves the mean of equal rows exact. */
static void fold(Summaries *set, size_t place, const Summaries *other, size_t index) {
    double share = other->weights[index] / (set->weights[place] + other->weights[index]);
    double cross = set->weights[place] * share;
    double *mean = summary_mean(set, place), *errors = summary_errors(set, place);
    const double *other_mean = summary_mean(other, index);
    const double *other_errors = summary_errors(other, index);
    for (size_t column = 0; column < set->width; column++) {
        double gap = other_mean[column] - mean[column];
        mean[column] += gap * share;
        errors[column] += other_errors[column] + gap * gap * cross;
    }
    set->weights[place] += other->weights[index];
}

size_t number_groups(const uint32_t *groups, size_t count, size_t group_count, uint32_t *places) {
    for (size_t group = 0; group < group_count; group++) places[group] = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t group = groups ? groups[i] : 0;
        if (group != NO_GROUP) places[group] = 1;
    }
    uint32_t used = 0;
    for (size_t group = 0; group < group_count; group++)
        places[group] = places[group] ? used++ : NO_GROUP;
    return used;
}

static void pool_into(const Summaries *set, const uint32_t *groups, const uint32_t *places,
                      const double *factors, double *nearest, Summaries *pooled) {
    for (size_t place = 0; place < pooled->count; place++) {
        pooled->weights[place] = 0;
        nearest[place] = INFINITY;
    }
    for (size_t i = 0; i < set->count; i++) {
        if (groups && groups[i] == NO_GROUP) continue;
        size_t place = places[groups ? groups[i] : 0];
        if (pooled->weights[place] == 0) put_scaled(pooled, place, set, i, 1);
        else fold(pooled, place, set, i);
    }
    for (size_t i = 0; i < set->count; i++) {
        if (groups && groups[i] == NO_GROUP) continue;
        size_t place = places[groups ? groups[i] : 0];
        const double *row = summary_exemplar(set, i);
        double distance = squared_distance(row, summary_mean(pooled, place), factors, set->width);
        if (distance >= nearest[place]) continue;
        nearest[place] = distance;
        memcpy(summary_exemplar(pooled, place), row, set->width * sizeof *row);
    }
}

bool summaries_pool(const Summaries *set, const uint32_t *groups, size_t group_count,
                    const double *factors, Summaries *pooled) {
    if (!groups) group_count = 1;
    uint32_t *places = NEW(uint32_t, group_count);
    double *nearest = NEW(double, group_count);
    size_t used = places ? number_groups(groups, set->count, group_count, places) : 0;
    bool ok = places && nearest && summaries_reserve(pooled, used);
    if (ok) {
        pooled->count = used;
        if (used > 0) pool_into(set, groups, places, factors, nearest, pooled);
    }
    free(places);
    free(nearest);
    return ok;
}

bool summaries_regroup(Summaries *set, const uint32_t *groups, size_t group_count,
                       const double *factors) {
    Summaries pooled = {.width = set->width};
    bool ok = summaries_pool(set, groups, group_count, factors, &pooled);
    summaries_free(ok ? set : &pooled);
    if (ok) *set = pooled;
    return ok;
}
