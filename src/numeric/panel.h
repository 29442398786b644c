/* The eigensolver's inner loops. A panel is PANEL vectors side by side, so that each node's row is
 * one cache line. Every SIMD level adds in the same order, and so gives the same bits. */
#pragma once

#include "base/simd.h"
#include "numeric/graph.h"

enum { PANEL = 8 };

/* out = of_product x (graph x in) + of_in x in + of_out x out */
typedef struct PanelStep {
    const double *in;
    double *out;
    double of_product, of_in, of_out;
} PanelStep;

typedef struct PanelKernels {
    /* For the nodes from `first` up to `end`. The graph's `inner` is its diagonal. */
    void (*step)(const Graph *graph, const PanelStep *step, size_t first, size_t end);

    /* out = left' x right, a square of PANEL whose rows are `stride` apart. */
    void (*products)(const double *left, const double *right, size_t count, double *out,
                     size_t stride);

    /* out = block x mix, where mix has PANEL columns of a square matrix as wide as the block. */
    void (*combine)(const double *block, size_t panels, size_t count, const double *mix,
                    double *out);
} PanelKernels;

const PanelKernels *panel_kernels(SimdLevel level);
