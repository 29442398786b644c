#include "numeric/panel.h"

/* A row is held as PANEL / LANES vectors of the level's own width: wider ones compile badly. */
#define DEFINE_KERNELS(level, LANES)                                                               \
    typedef double Lanes_##level __attribute__((vector_size(8 * (LANES)), aligned(8), may_alias)); \
    typedef struct Row_##level {                                                                   \
        Lanes_##level part[PANEL / (LANES)];                                                       \
    } __attribute__((may_alias)) Row_##level;                                                      \
                                                                                                   \
    TARGET_##level ALWAYS_INLINE void add_##level(Row_##level *sum, double factor,                 \
                                                  const double *row) {                             \
        for (size_t at = 0; at < PANEL / (LANES); at++)                                            \
            sum->part[at] += factor * ((const Lanes_##level *)row)[at];                            \
    }                                                                                              \
                                                                                                   \
    TARGET_##level ALWAYS_INLINE void put_##level(const Row_##level *sum, double *row) {           \
        for (size_t at = 0; at < PANEL / (LANES); at++)                                            \
            ((Lanes_##level *)row)[at] = sum->part[at];                                            \
    }                                                                                              \
                                                                                                   \
    TARGET_##level static void step_##level(const Graph *shared, const PanelStep *given,           \
                                            size_t first, size_t end) {                            \
        const Graph graph = *shared;                                                               \
        const PanelStep step = *given;                                                             \
        for (size_t node = first; node < end; node++) {                                            \
            Row_##level product = {0}, sum = {0};                                                  \
            FOR_EACH_EDGE(edge, &graph, node)                                                      \
            add_##level(&product, graph.weight[edge],                                              \
                        step.in + (size_t)graph.target[edge] * PANEL);                             \
            add_##level(&sum, step.of_out, step.out + node * PANEL);                               \
            add_##level(&sum, step.of_in + step.of_product * graph.inner[node],                    \
                        step.in + node * PANEL);                                                   \
            add_##level(&sum, step.of_product, (const double *)&product);                          \
            put_##level(&sum, step.out + node * PANEL);                                            \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    TARGET_##level static void products_##level(const double *left, const double *right,           \
                                                size_t count, double *out, size_t stride) {        \
        Row_##level sums[PANEL] = {0};                                                             \
        for (size_t node = 0; node < count; node++)                                                \
            for (size_t row = 0; row < PANEL; row++)                                               \
                add_##level(&sums[row], left[node * PANEL + row], right + node * PANEL);           \
        for (size_t row = 0; row < PANEL; row++) put_##level(&sums[row], out + row * stride);      \
    }                                                                                              \
                                                                                                   \
    TARGET_##level static void combine_##level(const double *block, size_t panels, size_t count,   \
                                               const double *mix, double *out) {                   \
        for (size_t node = 0; node < count; node++) {                                              \
            Row_##level sum = {0};                                                                 \
            for (size_t panel = 0; panel < panels; panel++)                                        \
                for (size_t lane = 0; lane < PANEL; lane++)                                        \
                    add_##level(&sum, block[(panel * count + node) * PANEL + lane],                \
                                mix + (panel * PANEL + lane) * panels * PANEL);                    \
            put_##level(&sum, out + node * PANEL);                                                 \
        }                                                                                          \
    }

#define TARGET_BASELINE
DEFINE_KERNELS(BASELINE, 2)
DEFINE_KERNELS(AVX2, 4)
DEFINE_KERNELS(AVX512, 8)

const PanelKernels *panel_kernels(SimdLevel level) {
    static const PanelKernels kernels[] = {
        [SIMD_BASELINE] = {step_BASELINE, products_BASELINE, combine_BASELINE},
        [SIMD_AVX2] = {step_AVX2, products_AVX2, combine_AVX2},
        [SIMD_AVX512] = {step_AVX512, products_AVX512, combine_AVX512},
    };
    return &kernels[level];
}
