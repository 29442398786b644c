#include "sketch/quantiles.h"

#include "base/random.h"

#include <criterion/criterion.h>
#include <math.h>

enum { COUNT = 300000, LIMIT = 4096 };
typedef enum Order { SHUFFLED, RISING, FALLING, INWARD, NARROWING, SAWTOOTH, ORDERS } Order;

/* The ranks 0 to COUNT - 1, each once. */
static double *ranks_in(Order order, Random *random) {
    double *ranks = NEW(double, COUNT);
    cr_assert(ranks);
    for (size_t i = 0; i < COUNT; i++) {
        size_t inward = i % 2 ? COUNT - 1 - i / 2 : i / 2,
               tooth = i % 100 * (COUNT / 100) + i / 100;
        size_t choices[ORDERS] = {i, i, COUNT - 1 - i, inward, inward, tooth};
        ranks[i] = (double)choices[order];
    }
    size_t span = order == SHUFFLED ? COUNT : order == NARROWING ? COUNT / 10 : 1;
    for (size_t i = 0; i < COUNT; i++) {
        size_t other = i - random_below(random, i % span + 1);
        double moved = ranks[other];
        ranks[other] = ranks[i];
        ranks[i] = moved;
    }
    return ranks;
}

static Points read_and_free(Quantiles *sketch) {
    Points sorted = {0};
    cr_assert(quantiles_read(sketch, &sorted));
    quantiles_free(sketch);
    return sorted;
}

typedef enum Way { DECAYING, STEADY, SINGLY, WAYS } Way;

static void add_singly(Quantiles *sketch, const double *values, size_t count) {
    bool any_due = false;
    for (size_t i = 0; i < count; i++) {
        bool due = false;
        if (sketch->waiting.count >= sketch->waiting.room && !quantiles_make_room(sketch, &due))
            cr_assert_fail();
        if (due && any_due) cr_assert_fail("two threads would settle one sketch");
        any_due |= due;
        waiting_put(&sketch->waiting, values[i]);
    }
    if (any_due && !quantiles_settle(sketch, LIMIT, simd_level())) cr_assert_fail();
}

static void add(Quantiles *sketch, const double *values, size_t count, Way way) {
    enum { BATCH = 700 };
    for (size_t first = 0; first < count; first += BATCH) {
        size_t some = MIN(count - first, BATCH);
        if (way == SINGLY) add_singly(sketch, values + first, some);
        else if (!(way == STEADY ? quantiles_add_steady : quantiles_add)(
                     sketch, values + first, some, 1, LIMIT, simd_level()))
            cr_assert_fail();
    }
}

static Points sketched(const double *values, size_t parts, Way way) {
    Quantiles whole = {0};
    for (size_t part = 0; part < parts; part++) {
        Quantiles sketch = {0};
        add(&sketch, values + COUNT / parts * part, COUNT / parts, way);
        cr_assert(quantiles_merge(&whole, &sketch, 1, LIMIT));
        quantiles_free(&sketch);
    }
    return read_and_free(&whole);
}

static void check_ranks(Points sorted, Order order, size_t parts, Way way) {
    const double levels[] = {0.0001, 0.001, 0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 0.999, 0.9999};
    cr_assert_eq(points_weight(&sorted), COUNT);
    cr_assert_lt(sorted.count, 20000);
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        double q = levels[i], rank = points_quantile(&sorted, q) / COUNT;
        cr_assert_leq(fabs(rank - q), 0.005 * sqrt(q * (1 - q)),
                      "order %d, %zu parts, way %d: %g for %g", order, parts, way, rank, q);
    }
    points_free(&sorted);
}

Test(quantiles, rank_error_is_bounded_in_any_order_and_split) {
    Random random = {1};
    for (Order order = 0; order < ORDERS; order++) {
        double *ranks = ranks_in(order, &random);
        for (size_t parts = 1; parts <= 2500; parts *= 50)
            for (Way way = 0; way < WAYS; way++)
                check_ranks(sketched(ranks, parts, way), order, parts, way);
        free(ranks);
    }
}

Test(quantiles, offset_and_scale_do_not_matter) {
    Random random = {2};
    double *values = ranks_in(SHUFFLED, &random);
    for (size_t i = 0; i < COUNT; i++) values[i] += 1e15;
    Points sorted = sketched(values, 1, STEADY);
    cr_assert_float_eq((points_quantile(&sorted, 0.3) - 1e15) / COUNT, 0.3, 0.0025);
    points_free(&sorted);
    for (size_t i = 0; i < COUNT; i++) values[i] = -exp2((values[i] - 1e15) / COUNT * 400 - 200);
    sorted = sketched(values, 1, STEADY);
    cr_assert_float_eq((log2(-points_quantile(&sorted, 0.3)) + 200) / 400, 0.7, 0.0025);
    points_free(&sorted);
    free(values);
}

Test(quantiles, a_few_common_values_are_counted_exactly) {
    Random random = {3};
    double *values = ranks_in(SHUFFLED, &random), counts[5];
    for (size_t i = 0; i < COUNT; i++) values[i] = fmod(values[i], 5);
    for (Way way = 0; way < WAYS; way++) {
        Points sorted = sketched(values, 3, way);
        points_histogram(&sorted, (double[]){0, 1, 2, 3, 4, 5}, 5, counts);
        for (size_t i = 0; i < 5; i++) cr_assert_eq(counts[i], COUNT / 5.0);
        points_free(&sorted);
    }
    free(values);
}

Test(quantiles, few_values_are_interpolated_as_by_numpy) {
    Quantiles sketch = {0};
    cr_assert(quantiles_add(&sketch, (double[]){10, NAN, 1, 3, 2}, 5, 1, LIMIT, simd_level()));
    Points sorted = read_and_free(&sketch);
    cr_assert_eq(points_quantile(&sorted, 0), 1);
    cr_assert_eq(points_quantile(&sorted, 0.25), 1.75);
    cr_assert_eq(points_quantile(&sorted, 0.5), 2.5);
    cr_assert_eq(points_quantile(&sorted, 1), 10);
    points_free(&sorted);
}

/* Epoch e holds values from e to e + 1, and weighs as much as all those before it together. */
Test(quantiles, decay_moves_the_ranks) {
    Quantiles sketch = {0};
    Random random = {4};
    for (int epoch = 0; epoch < 300; epoch++) {
        double values[1000];
        for (size_t i = 0; i < 1000; i++) values[i] = epoch + random_unit(&random);
        quantiles_scale(&sketch, 0.5);
        cr_assert(quantiles_add(&sketch, values, 1000, 1, LIMIT, simd_level()));
    }
    Points sorted = read_and_free(&sketch);
    cr_assert_float_eq(points_weight(&sorted), 2000, 1e-6);
    cr_assert_float_eq(points_quantile(&sorted, 0.5), 299, 0.02);
    cr_assert_float_eq(points_quantile(&sorted, 0.25), 298, 0.02);
    points_free(&sorted);
}

Test(quantiles, a_restored_sketch_goes_on_the_same_at_any_simd_level) {
    Random random = {5};
    double *values = ranks_in(SHUFFLED, &random);
    Quantiles sketches[2] = {0};
    Arena arena = {0};
    Error error;
    cr_assert(quantiles_add(&sketches[0], values, COUNT / 2, 1, LIMIT, simd_level()));
    quantiles_scale(&sketches[0], 0.9);
    cr_assert(quantiles_unpack(&sketches[1], quantiles_pack(&sketches[0], &arena), &error));
    Points sorted[2];
    for (size_t i = 0; i < 2; i++) {
        cr_assert(quantiles_add(&sketches[i], values + COUNT / 2, COUNT / 2, 1, LIMIT,
                                i ? SIMD_BASELINE : simd_level()));
        sorted[i] = read_and_free(&sketches[i]);
    }
    cr_assert_eq(sorted[0].count, sorted[1].count);
    cr_assert_arr_eq(sorted[0].items, sorted[1].items, sorted[0].count * sizeof(Point));
    for (size_t i = 0; i < 2; i++) points_free(&sorted[i]);
    arena_free(&arena);
    free(values);
}

Test(quantiles, waiting_values_stay_exact_longer) {
    enum { YOUNG = 16384 };
    Random random = {6};
    double *values = ranks_in(SHUFFLED, &random);
    for (Way way = STEADY; way < WAYS; way++) {
        Quantiles sketch = {0}, merged = {0};
        add(&sketch, values, YOUNG, way);
        cr_assert(quantiles_merge(&merged, &sketch, 1, LIMIT));
        Points sorted = read_and_free(&merged);
        cr_assert_eq(sorted.count, YOUNG);
        points_free(&sorted);
        quantiles_free(&sketch);
    }
    free(values);
}

Test(quantiles, saving_never_changes_when_waiting_values_are_taken_in) {
    enum { STEP = 3000 };
    Random random = {7};
    double *values = ranks_in(SHUFFLED, &random);
    for (size_t i = 0; i < COUNT; i += 10) values[i] = NAN;
    for (Way way = STEADY; way < WAYS; way++) {
        Quantiles unbroken = {0}, restored = {0};
        for (size_t first = 0; first < COUNT; first += STEP) {
            Quantiles saved = restored;
            Arena arena = {0};
            Error error;
            restored = (Quantiles){0};
            cr_assert(quantiles_unpack(&restored, quantiles_pack(&saved, &arena), &error));
            quantiles_free(&saved);
            arena_free(&arena);
            add(&unbroken, values + first, STEP, way);
            add(&restored, values + first, STEP, way);
        }
        Points sorted[2] = {read_and_free(&unbroken), read_and_free(&restored)};
        cr_assert_eq(points_weight(&sorted[0]), COUNT - COUNT / 10.0);
        cr_assert_eq(sorted[0].count, sorted[1].count);
        cr_assert_arr_eq(sorted[0].items, sorted[1].items, sorted[0].count * sizeof(Point));
        for (size_t at = 0; at < 2; at++) points_free(&sorted[at]);
    }
    free(values);
}

/* Each point's weight is its place, to show that none is lost and that ties keep their order. */
Test(quantiles, points_sort_at_any_size_scale_and_crowding) {
    Random random = {8};
    for (size_t count = 1; count < 50000; count += count / 2 + 1) {
        for (int kind = 0; kind < 4; kind++) {
            Points points = {0};
            for (size_t i = 0; i < count; i++) {
                double x = random_normal(&random);
                double values[] = {x, round(10 * x) + 0.0, i % 300 ? 1e12 + x : -1e60,
                                   x * exp(30 * x)};
                if (!points_append(&points, (Point){values[kind], (double)i})) cr_assert_fail();
            }
            cr_assert(points_sort(&points));
            cr_assert_eq(points_weight(&points), (double)count * (double)(count - 1) / 2);
            for (const Point *at = points.items; at + 1 < points.items + count; at++)
                if (at[0].value > at[1].value ||
                    (at[0].value == at[1].value && at[0].weight >= at[1].weight))
                    cr_assert_fail("%zu points of kind %d", count, kind);
            points_free(&points);
        }
    }
}
