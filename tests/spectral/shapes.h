/* Generated rows with known classes, and a score for labels. */
#pragma once

#include "base/memory.h"
#include "base/random.h"

/* Two columns. Start from (Shapes){.random = {seed}}. */
typedef struct Shapes {
    Random random;
    size_t count, capacity, class_capacity;
    double *rows;
    int *classes; /* -1 for an outlier */
} Shapes;

void shapes_free(Shapes *shapes);
void shapes_add(Shapes *shapes, double x, double y, int class);
void shapes_blob(Shapes *shapes, size_t count, double x, double y, double spread, int class);

/* Rings about the origin, of radius class + 1; each row draws a class from `first` to `last`. */
void shapes_rings(Shapes *shapes, size_t count, int first, int last);

/* Outliers, spread evenly over a square about the origin. */
void shapes_noise(Shapes *shapes, size_t count, double reach);
void shapes_shuffle(Shapes *shapes);

/* Writes the rows, with the columns x and y, to a file in the test's folder. */
void shapes_write(const Shapes *shapes, const char *name);

/* The share of rows, outliers aside, whose label is their class under the best matching. */
double shapes_accuracy(const Shapes *shapes, const uint32_t *labels);
