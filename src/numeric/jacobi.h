/* Eigenvectors of a small dense symmetric matrix, by Jacobi rotations. It costs O(size^3). */
#pragma once

#include <stddef.h>

/* Destroys `matrix`. The values come in rising order, and row i of `vectors` goes with value i. */
void jacobi_eigen(double *matrix, size_t size, double *values, double *vectors);
