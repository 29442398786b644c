/* Weighted values in order: what a quantile sketch is made of, and what is read from it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Point {
    double value, weight;
} Point;

/* Start from {0}. */
typedef struct Points {
    Point *items;
    size_t count, capacity;
} Points;

/* These fail only when memory runs out. */
bool points_append(Points *points, Point point);
bool points_sort(Points *points);
/* Both are sorted, and `into` stays so. */
bool points_merge(Points *into, const Points *from);

double points_weight(const Points *points);
void points_scale(Points *points, double factor);
void points_free(Points *points);

/* The value at a level from 0 to 1 of sorted points; NaN if there are none. Where all weigh the
 * same it is interpolated, as by numpy's default; otherwise it is the first value that brings the
 * weight up to that level. */
double points_quantile(const Points *points, double level);

/* The weight of sorted points in each of `bins` bars, each from its edge up to the next. The first
 * and last bars also take what lies beyond them. */
void points_histogram(const Points *points, const double *edges, size_t bins, double *counts);
