#include "numeric/kmeans.h"
#include "base/random.h"

#include <criterion/criterion.h>
#include <math.h>

enum { SIDE = 7, BLOBS = SIDE * SIDE, COUNT = 20 * BLOBS };

/* Blobs of unit variance on a grid, whose best cost is a little under 2 a point. */
static KmeansTask grid_task(double *values, double offset) {
    Random random = {5};
    for (size_t point = 0; point < COUNT; point++) {
        size_t across = point % SIDE, down = point / SIDE % SIDE;
        values[2 * point] = offset + 12.0 * (double)across + random_normal(&random);
        values[2 * point + 1] = offset + 12.0 * (double)down + random_normal(&random);
    }
    return (KmeansTask){{values, COUNT, 2, NULL}, .k = BLOBS, .patience = 4, .simd = simd_level()};
}

Test(kmeans, finds_every_blob_from_any_seed_far_from_the_origin) {
    double values[2 * COUNT], centers[2 * BLOBS];
    KmeansTask task = grid_task(values, 1e12);
    for (task.seed = 0; task.seed < 20; task.seed++) {
        KmeansFit fit = {.centers = centers};
        cr_assert(kmeans_fit(&task, &fit));
        cr_assert_eq(fit.count, BLOBS);
        cr_assert(fit.cost > 1.7 * COUNT && fit.cost < 2.05 * COUNT, "%g", fit.cost / COUNT);
    }
}

Test(kmeans, swaps_leave_a_stale_start_that_lloyd_cannot) {
    double values[2 * COUNT], centers[2 * BLOBS];
    KmeansTask task = grid_task(values, 0);
    for (task.patience = 0; task.patience <= 4; task.patience += 4) {
        for (size_t at = 0; at < COUNT_OF(centers); at++)
            centers[at] = values[at / 2 * 2 * SIDE + at % 2];
        KmeansFit fit = {BLOBS, .centers = centers};
        cr_assert(kmeans_fit(&task, &fit));
        cr_assert_eq(fit.cost<2.05 * COUNT, task.patience> 0, "%g", fit.cost / COUNT);
    }
}

Test(kmeans, gives_the_same_bits_at_every_simd_level) {
    double values[2 * COUNT], centers[2][2 * BLOBS] = {0};
    KmeansTask task = grid_task(values, 0);
    task.k = 30;
    cr_assert(kmeans_fit(&task, &(KmeansFit){.centers = centers[0]}));
    task.simd = SIMD_BASELINE;
    cr_assert(kmeans_fit(&task, &(KmeansFit){.centers = centers[1]}));
    cr_assert_arr_eq(centers[0], centers[1], sizeof centers[0]);
}

Test(kmeans, weighs_points_and_stops_at_the_distinct_ones) {
    const double values[] = {0.1, 0.1, 0.1, 10.1}, weights[] = {1, 1, 1, 6};
    double centers[3], totals[3];
    uint32_t labels[4];
    KmeansTask task = {{values, 4, 1, NULL}, weights, .k = 3, .patience = 2};
    KmeansFit fit = {0, centers, totals, labels, 0};
    cr_assert(kmeans_fit(&task, &fit));
    cr_assert(fit.count == 2 && fit.cost == 0 && centers[labels[0]] == 0.1 &&
              totals[labels[3]] == 6);
    task.k = 1;
    cr_assert(kmeans_fit(&task, &fit));
    cr_assert(fabs(centers[0] - 0.1 - 20.0 / 3) < 1e-12 && fabs(fit.cost - 200) < 1e-9);
}
