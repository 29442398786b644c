#include "numeric/jacobi.h"

#include <math.h>
#include <stdbool.h>

enum { MOST_SWEEPS = 30 };

static void rotate(double *restrict a, double *restrict b, size_t size, double cosine,
                   double sine) {
    for (size_t at = 0; at < size; at++) {
        double first = a[at], second = b[at];
        a[at] = cosine * first - sine * second;
        b[at] = sine * first + cosine * second;
    }
}

static void annihilate(double *matrix, size_t size, size_t p, size_t q, double *vectors) {
    double *row_p = matrix + p * size, *row_q = matrix + q * size;
    double off = row_p[q], at_p = row_p[p], at_q = row_q[q], angle = (at_q - at_p) / (2 * off);
    double tangent = copysign(1, angle) / (fabs(angle) + sqrt(angle * angle + 1));
    double cosine = 1 / sqrt(tangent * tangent + 1), sine = tangent * cosine;
    rotate(row_p, row_q, size, cosine, sine);
    rotate(vectors + p * size, vectors + q * size, size, cosine, sine);
    row_p[p] = at_p - tangent * off;
    row_q[q] = at_q + tangent * off;
    row_p[q] = row_q[p] = 0;
    for (size_t at = 0; at < size; at++) {
        matrix[at * size + p] = row_p[at];
        matrix[at * size + q] = row_q[at];
    }
}

static void sort_pairs(double *values, double *vectors, size_t size) {
    for (size_t place = 0; place < size; place++) {
        size_t lowest = place;
        for (size_t at = place + 1; at < size; at++)
            if (values[at] < values[lowest]) lowest = at;
        if (lowest == place) continue;
        double value = values[lowest];
        values[lowest] = values[place];
        values[place] = value;
        /* A quarter turn swaps two vectors, but for a sign. */
        rotate(vectors + place * size, vectors + lowest * size, size, 0, 1);
    }
}

void jacobi_eigen(double *matrix, size_t size, double *values, double *vectors) {
    double largest = 0;
    for (size_t at = 0; at < size * size; at++) {
        vectors[at] = at % (size + 1) == 0;
        largest = fmax(largest, fabs(matrix[at]));
    }
    bool rotated = true;
    for (int sweep = 0; rotated && sweep < MOST_SWEEPS; sweep++) {
        rotated = false;
        for (size_t p = 0; p < size; p++) {
            for (size_t q = p + 1; q < size; q++) {
                if (fabs(matrix[p * size + q]) <= 1e-7 * largest) continue;
                annihilate(matrix, size, p, q, vectors);
                rotated = true;
            }
        }
    }
    for (size_t at = 0; at < size; at++) values[at] = matrix[at * (size + 1)];
    sort_pairs(values, vectors, size);
}
