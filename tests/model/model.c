#include "base/random.h"
#include "base/wire.h"
#include "model/clusters.h"

#include <criterion/criterion.h>
#include <math.h>

static const double ONES[] = {1, 1};
static Context context;
static Summaries set;
static Clusters clusters;
static Random generator;
static Error error;

static void begin(void) {
    context = (Context){.pool = pool_new(2), .simd = simd_level()};
    set = (Summaries){.width = 2};
    cr_assert(clusters_init(&clusters, 2));
}

static void end(void) {
    summaries_free(&set);
    clusters_free(&clusters);
    pool_free(context.pool);
}

TestSuite(model, .init = begin, .fini = end);

static void add_blob(size_t count, double x, double x_spread) {
    for (size_t i = 0; i < count; i++) {
        double row[2] = {x + x_spread * random_normal(&generator)};
        row[1] = random_normal(&generator);
        if (!summaries_add_row(&set, row, 1)) cr_assert_fail("out of memory");
    }
}

Test(model, absorbing_and_pooling_agree_far_from_the_origin) {
    const double rows[][2] = {{1700000000.25, 1}, {1700000000.75, 2}, {1700000001.25, 3}, {NAN, 9}};
    cr_assert(summaries_add_rows(&set, rows[0], 4) && summaries_regroup(&set, NULL, 1, ONES));
    cr_assert(summaries_add_row(&set, rows[0], 1));
    cr_assert(
        summaries_absorb(&set, &context, rows[1], 3, (uint32_t[]){1, 1, NO_GROUP}, NULL, ONES));
    for (size_t i = 0; i < 2; i++) {
        cr_assert_eq(set.weights[i], 3);
        cr_assert_eq(summary_mean(&set, i)[0], rows[1][0]);
        cr_assert_float_eq(summary_errors(&set, i)[0], 0.5, 1e-12);
        cr_assert_eq(summary_exemplar(&set, i)[1], 2);
    }
}

Test(model, reducing_keeps_the_mass_and_the_groups_apart) {
    for (int blob = 0; blob < 20; blob++) add_blob(300, 50 * blob, 1);
    cr_assert(summaries_reduce(&set, &context, 20, ONES, NULL));
    cr_assert_eq(set.count, 20);
    for (size_t i = 0; i < set.count; i++) cr_assert_eq(set.weights[i], 300);
}

Test(model, thinning_spares_a_far_row_among_heavy_summaries) {
    const double rows[][2] = {{0, 0}, {1, 0}, {100, 0}};
    for (size_t i = 0; i < 3; i++) cr_assert(summaries_add_row(&set, rows[i], i < 2 ? 1e6 : 1));
    cr_assert(summaries_thin(&set, &context, 2, ONES));
    cr_assert_eq(set.weights[1], 1);
}

Test(model, packed_summaries_come_back_and_unsafe_ones_do_not) {
    add_blob(40, 0, 1);
    cr_assert(summaries_reduce(&set, &context, 30, ONES, NULL));
    Buffer bytes = {0};
    Summaries copy = {.width = 2}, wider = {.width = 3};
    cr_assert(summaries_pack(&set, &bytes, &error) &&
              summaries_unpack(&copy, buffer_view(&bytes), &error));
    cr_assert_arr_eq(copy.errors, set.errors, 60 * sizeof(double));
    cr_assert_arr_eq(copy.exemplars, set.exemplars, 60 * sizeof(double));
    cr_assert_not(summaries_unpack(&wider, buffer_view(&bytes), &error));
    const double unsafe[] = {0, -1, NAN, INFINITY};
    for (size_t i = 0; i < COUNT_OF(unsafe); i++) {
        set.weights[3] = unsafe[i];
        buffer_clear(&bytes);
        cr_assert(summaries_pack(&set, &bytes, &error));
        cr_assert_not(summaries_unpack(&copy, buffer_view(&bytes), &error));
    }
    summaries_free(&copy);
    buffer_free(&bytes);
}

static bool standardises(void) {
    cr_assert(scale_update(&clusters.scale, &context, &set));
    set.count = 0;
    return clusters.scale.standard;
}

Test(model, auto_scale_follows_units_and_does_not_flap) {
    const double spreads[] = {5, 10, 5, 2};
    for (size_t i = 0; i < COUNT_OF(spreads); i++) {
        add_blob(1000, 0, spreads[i]);
        cr_assert_eq(standardises(), i == 1 || i == 2);
    }
}

Test(model, auto_scale_ignores_far_groups_and_stray_rows) {
    for (int blob = 0; blob < 5; blob++) add_blob(200, 100 * blob, 1);
    cr_assert_not(standardises());
    add_blob(300, 0, 1);
    add_blob(1, 1e6, 1);
    cr_assert_not(standardises());
}

/* Blobs of 50 rows at `places`, each in the group that `groups` names. */
static void update(size_t count, const double *places, const uint32_t *groups) {
    uint32_t assignment[200];
    set.count = 0;
    for (size_t i = 0; i < count; i++) add_blob(50, places[i], 1);
    for (size_t i = 0; i < set.count; i++) assignment[i] = groups[i / 50];
    cr_assert(clusters_update(&clusters, &context, &(Grouping){&set, assignment, .group_count = 4},
                              0, NULL));
}

static void expect_last_event(size_t count, EventKind kind) {
    cr_assert_eq(clusters.event_count, count);
    cr_assert_eq(clusters.events[count - 1].kind, kind);
}

Test(model, ids_last_through_every_kind_of_event) {
    update(3, (double[]){0, 20, 900}, (uint32_t[]){0, 1, 2});
    expect_last_event(3, EVENT_BORN);
    update(3, (double[]){0, 20, 900}, (uint32_t[]){3, 2, 0});
    cr_assert(clusters.event_count == 3 && clusters.ids[0] == 2 && clusters.ids[2] == 0);
    update(4, (double[]){0, 0, 20, 900}, (uint32_t[]){0, 0, 0, 1});
    expect_last_event(4, EVENT_MERGED);
    cr_assert(clusters.events[3].id == 1 && clusters.events[3].other == 0);
    update(4, (double[]){0, 0, 20, 900}, (uint32_t[]){0, 0, 1, 2});
    expect_last_event(5, EVENT_SPLIT);
    cr_assert(clusters.events[4].id == 3 && clusters.events[4].other == 0);
    update(3, (double[]){0, 20, -900}, (uint32_t[]){0, 1, 2});
    expect_last_event(7, EVENT_ENDED);
    cr_assert_eq(clusters.ids[2], 4);
}

Test(model, only_the_latest_events_are_kept) {
    for (int step = 0; step < EVENT_LIMIT; step++)
        update(1, (double[]){100.0 * step}, (uint32_t[]){0});
    expect_last_event(EVENT_LIMIT, EVENT_ENDED);
    cr_assert_eq(clusters.events[EVENT_LIMIT - 1].id, EVENT_LIMIT - 2);
}
