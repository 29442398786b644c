/* Spectral clustering of one set of distinct rows. */
#pragma once

#include "base/context.h"
#include "numeric/graph.h"

/* The most groups that an answer has. */
enum { MOST_PIECES = 10000 };

typedef struct Problem {
    const double *points; /* count x the context's columns; scaled, finite and distinct */
    const double *copies; /* how many rows each stands for exactly */
    size_t count;
    size_t k;                /* 0 to estimate it */
    const uint32_t *carried; /* groups from an earlier answer, NO_NODE where new; or NULL */
    double last_scale;       /* the earlier answer's `scale`, or 0 */
} Problem;

typedef struct Answer {
    uint32_t *labels; /* every point has one */
    size_t k;         /* fewer than asked for only if there are fewer points */
    double scale;     /* the mean neighbour scale, epsilon, after smoothing */
    bool warm;        /* the carried groups started the eigensolver */
} Answer;

/* The answer lives in the arena. False when memory runs out. */
bool spectral_solve(const Context *context, const Problem *problem, Arena *arena, Answer *answer);
