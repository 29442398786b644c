/* The engine's checksum catches accidents. These bytes get past it, as a faulty site's would. */
#include "base/random.h"
#include "base/wire.h"
#include "methods/method.h"
#include "tests/stats/jobs.h"

#include <criterion/criterion.h>

extern const Method stats_method;

static void use(const Context *context, void *summary, void *model, const Batch *batch) {
    Error error;
    Arena arena = {0};
    View view = {.parts = &(Part){.summary = summary, .weight = 0.5},
                 .part_count = 1,
                 .window_turned = true};
    stats_method.decay(context, summary, 0.5);
    cr_assert(stats_method.add(context, summary, model, batch, &error) &&
                  stats_method.advance(context, model, &view, false, &error) &&
                  stats_method.describe(context, model, &view, value_root(&arena), &error),
              "%s", error.message);
    arena_free(&arena);
}

static void check_damage(size_t rows, const char *by, size_t trials) {
    Context context = {
        .settings = {.stats = "all", .by = by, .bins = 4, .top = 2, .window = {.seconds = 1}},
        .columns = {(const char *[]){"x", "y"}, 2, (const char *[]){"name"}, 1, NULL}};
    Table table = table_random(rows, 3, 1);
    Batch few = {.rows = table_rows(&table, 0, 8)};
    const StateType *types[] = {&stats_method.summary, &stats_method.model};
    void *states[] = {types[0]->create(&context), types[1]->create(&context)};
    use(&context, states[0], states[1], &(Batch){.rows = table_rows(&table, 0, rows)});
    Buffer saved[2] = {0};
    Error error;
    for (size_t i = 0; i < 2; i++) {
        cr_assert(types[i]->pack(&context, states[i], &saved[i], &error));
        types[i]->destroy(states[i]);
    }
    Random random = {rows};
    size_t refused = 0;
    for (size_t trial = 0; trial < trials; trial++) {
        Buffer *damaged = &saved[trial % 4 == 0];
        char *byte = damaged->data + random_below(&random, damaged->length), before = *byte;
        *byte = (char)(trial % 3 ? random_bits(&random) : 0xff);
        bool ok = true;
        for (size_t i = 0; i < 2; i++) {
            states[i] = types[i]->create(&context);
            ok = ok && types[i]->unpack(&context, states[i], buffer_view(&saved[i]), &error);
        }
        if (ok) use(&context, states[0], states[1], &few);
        else cr_assert_eq(error.status, SHOAL_BAD_STATE);
        refused += !ok;
        for (size_t i = 0; i < 2; i++) types[i]->destroy(states[i]);
        *byte = before;
    }
    cr_assert(refused > 0 && refused < trials);
    for (size_t i = 0; i < 2; i++) buffer_free(&saved[i]);
    arena_free(&table.arena);
}

Test(saved, damaged_exact_state_is_refused_or_harmless) {
    check_damage(20, "g", 2000);
}

Test(saved, damaged_sketches_are_refused_or_harmless) {
    check_damage(70000, NULL, 150);
}
