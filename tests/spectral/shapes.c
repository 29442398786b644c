#include "tests/spectral/shapes.h"

#include "numeric/matching.h"
#include "tests/support/shell.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_LABELS = 64 };

void shapes_free(Shapes *shapes) {
    free(shapes->rows);
    free(shapes->classes);
}

void shapes_add(Shapes *shapes, double x, double y, int class) {
    if (!RESERVE(shapes->rows, shapes->capacity, 2 * shapes->count + 2) ||
        !RESERVE(shapes->classes, shapes->class_capacity, shapes->count + 1))
        abort();
    shapes->rows[2 * shapes->count] = x;
    shapes->rows[2 * shapes->count + 1] = y;
    shapes->classes[shapes->count++] = class;
}

void shapes_blob(Shapes *shapes, size_t count, double x, double y, double spread, int class) {
    for (size_t row = 0; row < count; row++) {
        double across = spread * random_normal(&shapes->random);
        shapes_add(shapes, x + across, y + spread * random_normal(&shapes->random), class);
    }
}

void shapes_rings(Shapes *shapes, size_t count, int first, int last) {
    for (size_t row = 0; row < count; row++) {
        int class = first + (int)random_below(&shapes->random, last - first + 1);
        double angle = 2 * M_PI * random_unit(&shapes->random);
        double radius = class + 1 + 0.1 * random_normal(&shapes->random);
        shapes_add(shapes, radius * cos(angle), radius * sin(angle), class);
    }
}

void shapes_noise(Shapes *shapes, size_t count, double reach) {
    for (size_t row = 0; row < count; row++) {
        double x = reach * (2 * random_unit(&shapes->random) - 1);
        shapes_add(shapes, x, reach * (2 * random_unit(&shapes->random) - 1), -1);
    }
}

void shapes_shuffle(Shapes *shapes) {
    Shapes mixed = {.random = shapes->random};
    for (size_t left = shapes->count; left > 0; left--) {
        size_t row = random_below(&mixed.random, left);
        shapes_add(&mixed, shapes->rows[2 * row], shapes->rows[2 * row + 1], shapes->classes[row]);
        shapes->rows[2 * row] = shapes->rows[2 * left - 2];
        shapes->rows[2 * row + 1] = shapes->rows[2 * left - 1];
        shapes->classes[row] = shapes->classes[left - 1];
    }
    shapes_free(shapes);
    *shapes = mixed;
}

void shapes_write(const Shapes *shapes, const char *name) {
    FILE *file = fopen(scratch_path(name), "w");
    cr_assert_not_null(file);
    fprintf(file, "x,y\n");
    for (size_t row = 0; row < shapes->count; row++)
        fprintf(file, "%.17g,%.17g\n", shapes->rows[2 * row], shapes->rows[2 * row + 1]);
    cr_assert_eq(fclose(file), 0);
}

double shapes_accuracy(const Shapes *shapes, const uint32_t *labels) {
    double table[MOST_LABELS][MOST_LABELS] = {0}, total = 0, right = 0;
    for (size_t row = 0; row < shapes->count; row++) {
        if (shapes->classes[row] < 0) continue;
        if (labels[row] < MOST_LABELS) table[shapes->classes[row]][labels[row]]++;
        total++;
    }
    uint32_t partners[MOST_LABELS];
    cr_assert(match_best(&table[0][0], MOST_LABELS, MOST_LABELS, partners));
    for (size_t class = 0; class < MOST_LABELS; class ++) right += table[class][partners[class]];
    return right / total;
}
