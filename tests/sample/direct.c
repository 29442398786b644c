#include "tests/sample/direct.h"

#include <math.h>
#include <stdlib.h>

void *summarise(const Context *context, uint64_t feed, const Population *population, size_t first,
                size_t end) {
    void *summary = sample_method.summary.create(context);
    Batch batch = {numbered_rows(population, first, end), feed, 0};
    ASSERT_DONE(sample_method.add(context, summary, NULL, &batch, &error));
    free((void *)batch.rows.records);
    return summary;
}

void merge_into(const Context *context, void *summary, const void *part) {
    ASSERT_DONE(sample_method.merge(context, summary, NULL, &(Part){part, .weight = 1}, &error));
}

Value *describe(const Context *context, const void *summary, Arena *arena) {
    View view = {.parts = &(Part){summary, .weight = 1},
                 .part_count = 1,
                 .sites = &(SiteView){.name = "site"},
                 .site_count = 1,
                 .start_time = -INFINITY};
    Value *result = value_root(arena);
    ASSERT_DONE(sample_method.describe(context, NULL, &view, result, &error));
    return result;
}

char *describe_as_text(const Context *context, const void *summary) {
    Arena arena = {0};
    Buffer text = {0};
    value_write_json(describe(context, summary, &arena), &text);
    arena_free(&arena);
    return text.data;
}
