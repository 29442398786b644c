#include "model/placement.h"
#include "base/random.h"
#include "base/wire.h"
#include "tests/support/shell.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

enum { BATCH = 1000 };

static Context context;
static Arena arena;
static Error error;
static Random chance;
static void *state;
static ShoalLabel labels[BATCH];

static void prepare(void) {
    static const char *const names[] = {"x", "y"};
    options_preset(settings_options, &context.settings);
    context.columns = (ShoalColumns){names, .number_count = 2};
    context.pool = pool_new(1);
}

static void release(void) {
    placement_destroy(state);
    pool_free(context.pool);
    arena_free(&arena);
}

TestSuite(placement, .init = prepare, .fini = release);

static void start(uint64_t nodes, const char *capacities) {
    context.settings.nodes = nodes;
    context.settings.capacities = capacities;
    cr_assert(placement_check(&context, &error), "%s", error.message);
    placement_destroy(state);
    state = placement_create(&context);
}

/* Rows take their clusters from the pattern in turn; '-' is a row with a missing value. */
static void route(void *placement, const char *pattern, size_t count) {
    double numbers[2 * BATCH];
    for (size_t row = 0; row < count; row++) {
        char name = pattern[row % strlen(pattern)];
        labels[row] = (ShoalLabel){.cluster = name == '-' ? -1 : name - 'a', .node = -1};
        numbers[2 * row] = name == '-' ? NAN : 20.0 * name + random_normal(&chance);
        numbers[2 * row + 1] = 20.0 * name + random_normal(&chance);
    }
    cr_assert(placement_route(&context, placement, &(ShoalRows){count, .numbers = numbers}, labels,
                              &error));
    size_t strays = 0;
    for (size_t row = 0; row < count; row++)
        strays += (uint64_t)labels[row].node >= context.settings.nodes;
    cr_assert_eq(strays, 0);
}

static double figure(const char *path) {
    Value *result = value_root(&arena);
    cr_assert(placement_describe(&context, state, result, &error));
    return value_find_number(result, path);
}

Test(placement, steady_clusters_stay_whole_even_after_an_absence) {
    start(3, "2,1,1");
    route(state, "aaaabbcd", BATCH);
    ShoalLabel first[8];
    memcpy(first, labels, sizeof first);
    for (int batch = 0; batch < 20; batch++)
        route(state, batch / 2 == 8 ? "aaaabbcc" : "aaaabbcd", BATCH);
    for (size_t row = 0; row < BATCH; row++) cr_assert_eq(labels[row].node, first[row % 8].node);
    cr_assert_eq(figure("nodes/0/rows"), 10500);
    cr_assert(figure("peak_load") == 1 && figure("rows_moved") == 0 && figure("edges_cut") == 0);
}

Test(placement, a_cluster_too_big_for_a_node_is_split_by_locality) {
    start(4, NULL);
    for (int batch = 0; batch < 4; batch++) route(state, "a", BATCH);
    cr_assert_leq(figure("peak_load"), 1.1);
    cr_assert(figure("edges_cut") > 0 && figure("edges_cut") < 0.1, "%g", figure("edges_cut"));
    cr_assert_eq(figure("rows_moved"), 0);
}

Test(placement, a_split_heals_when_the_load_allows) {
    start(2, NULL);
    route(state, "aaab", BATCH);
    cr_assert(!isnan(figure("nodes/1/clusters/1")));
    for (int batch = 0; batch < 40; batch++) route(state, "ab", BATCH);
    for (size_t row = 0; row < BATCH; row++) cr_assert_eq(labels[row].node, (int)row % 2);
    cr_assert(figure("rows_moved") > 0 && figure("rows_moved") < 0.03 * 40 * BATCH);
}

Test(placement, every_batch_ends_within_the_limit_on_sorted_drifting_and_tiny_input) {
    for (int round = 0; round < 60; round++) {
        size_t nodes = round % 2 ? 3 : 1 + random_below(&chance, 9);
        double held[9] = {0}, total = 0, shares[] = {0.7, 0.2, 0.1};
        start(nodes, round % 2 ? "7, 2, 1" : NULL);
        for (int batch = 0; batch < 30; batch++) {
            char pattern[9] = {0};
            for (size_t at = 0; at <= (size_t)round % 8; at++)
                pattern[at] = "a-bcdefghijklmnopqrstuvwxyz"[(size_t)batch / 3 +
                                                            random_below(&chance, at + 1)];
            size_t count = 1 + random_below(&chance, round % 3 ? 300 : 3);
            route(state, pattern, count);
            for (size_t row = 0; row < count; row++) held[labels[row].node]++;
            total += (double)count;
            for (size_t node = 0; node < nodes; node++) {
                double ideal = total * (round % 2 ? shares[node] : 1 / (double)nodes);
                cr_assert_leq(held[node], total < 100 ? 1.1 * ideal + 2 : 1.1 * ideal + 1e-9);
            }
        }
        cr_assert_eq(figure("nodes/0/rows"), held[0]);
    }
}

Test(placement, min_min_places_the_smallest_first) {
    context.settings.imbalance = 1000;
    start(2, NULL);
    route(state, "aabc", BATCH);
    cr_assert_eq(figure("peak_load"), 1);
    context.settings.placement = PLACE_MIN_MIN;
    start(2, NULL);
    route(state, "aabc", BATCH);
    cr_assert_eq(figure("peak_load"), 1.5);
}

Test(placement, sites_follow_one_plan_and_their_tallies_add_up) {
    start(2, NULL);
    cr_assert(
        placement_plan(&context, state, (uint64_t[]){0, 1, 2}, (double[]){1, 2, 1}, 3, &error));
    Buffer plan = {0};
    cr_assert(placement_pack_plan(state, &plan, &error));
    const char *patterns[] = {"ac", "b"};
    for (int at = 0; at < 2; at++) {
        void *site = placement_create(&context);
        cr_assert(placement_adopt_plan(&context, site, buffer_view(&plan), &error));
        route(site, patterns[at], BATCH);
        for (size_t row = 0; row < BATCH; row++) cr_assert_eq(labels[row].node, 1 - at);
        cr_assert(placement_merge(&context, state, site, &error));
        placement_destroy(site);
    }
    cr_assert(figure("nodes/1/rows") == BATCH && figure("peak_load") == 1 &&
              figure("edges_cut") == 0);
    context.settings.nodes = 1;
    cr_assert_not(placement_adopt_plan(&context, state, buffer_view(&plan), &error));
    cr_assert_eq(error.status, SHOAL_BAD_STATE);
    buffer_free(&plan);
}

Test(placement, a_restored_state_goes_on_alike) {
    start(3, NULL);
    route(state, "aaab-", BATCH);
    Buffer bytes = {0}, after[2] = {0};
    void *both[] = {state, placement_create(&context)};
    cr_assert(placement_pack(&context, state, &bytes, &error));
    cr_assert(placement_unpack(&context, both[1], buffer_view(&bytes), &error), "%s",
              error.message);
    for (int at = 0; at < 2; at++) {
        chance = (Random){7};
        for (int batch = 0; batch < 6; batch++) route(both[at], "abbc", BATCH);
        cr_assert(placement_pack(&context, both[at], &after[at], &error));
    }
    cr_assert_eq(after[0].length, after[1].length);
    cr_assert_arr_eq(after[0].data, after[1].data, after[0].length);
    placement_destroy(both[1]);
    buffer_free(&bytes);
    buffer_free(&after[0]);
    buffer_free(&after[1]);
}

Test(placement, wrong_options_are_named) {
    cr_assert_not(placement_check(&context, &error));
    ASSERT_CONTAINS(error.message, "--nodes");
    context.settings.nodes = 2;
    const char *wrong[] = {"1", "1,2,3", "1,0", "1,-2", "1,x", "1,nan", "1,inf", "1,", ""};
    for (size_t at = 0; at < COUNT_OF(wrong); at++) {
        context.settings.capacities = wrong[at];
        cr_assert_not(placement_check(&context, &error), "%s", wrong[at]);
        cr_assert_eq(error.status, SHOAL_BAD_CALL);
        ASSERT_CONTAINS(error.message, "--capacities");
    }
}
