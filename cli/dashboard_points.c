#include "cli/dashboard_points.h"

#include "engine/result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 1200, FEWEST_ROWS = 40, MOST_CELLS = 12000 };

uint64_t epoch_rows(const Engine *engine) {
    const FeedList *locals = &engine->locals;
    size_t sites = locals->count ? locals->count * locals->feeds[0]->site_count : 1;
    return engine->context.settings.batch * sites;
}

static bool prepare(DrawnRows *drawn, size_t width) {
    drawn->capacity = MIN(MAX(MOST_CELLS / width, (size_t)FEWEST_ROWS), (size_t)MOST_ROWS);
    size_t cells = drawn->capacity * width;
    drawn->numbers = NEW(double, cells);
    drawn->origins = NEW(PointOrigin, drawn->capacity);
    return drawn->numbers && drawn->origins;
}

/* Recent rows span an epoch at least, so that every site has some. */
static uint64_t recent_span(const Engine *engine) {
    uint64_t window = engine->context.settings.window.rows, epoch = epoch_rows(engine);
    return window ? MIN(window, epoch) : epoch;
}

static size_t next_place(DrawnRows *drawn) {
    if (drawn->count < drawn->capacity) return drawn->count++;
    if (!drawn->recent) return random_below(&drawn->random, drawn->capacity);
    size_t place = drawn->oldest;
    drawn->oldest = place + 1 < drawn->capacity ? place + 1 : 0;
    return place;
}

static void keep(DrawnRows *drawn, const Engine *engine, size_t number, const ShoalRows *rows,
                 size_t row) {
    const Context *context = &engine->context;
    const Feed *feed = engine->locals.feeds[number];
    size_t place = next_place(drawn), width = context->columns.number_count;
    memcpy(drawn->numbers + place * width, rows->numbers + row * width, width * sizeof(double));
    uint64_t batch = (feed->rows - rows->count + row) / context->settings.batch;
    PointOrigin *origin = &drawn->origins[place];
    origin->site = (uint32_t)(number * feed->site_count + batch % feed->site_count);
    origin->group_length = rows->groups ? MIN(rows->groups[row].length, (size_t)GROUP_BYTES) : 0;
    if (origin->group_length) memcpy(origin->group, rows->groups[row].bytes, origin->group_length);
}

bool drawn_rows_take(DrawnRows *drawn, const Engine *engine, size_t feed, const ShoalRows *rows,
                     bool live) {
    const Context *context = &engine->context;
    if (!context->columns.number_count || !rows->numbers) return true;
    if (!drawn->capacity && !prepare(drawn, context->columns.number_count)) return false;
    drawn->recent = live || context->settings.decay > 0 || engine->window.length > 0;
    uint64_t row = drawn->skip, span = recent_span(engine), reach = MAX(span, drawn->capacity);
    if (drawn->recent && rows->count > reach) row = rows->count - reach;
    while (row < rows->count) {
        keep(drawn, engine, feed, rows, row);
        /* Uneven gaps do not fall into step with a daily or weekly cycle. */
        double gap = (double)(drawn->recent ? span : drawn->seen + row) / (double)drawn->capacity;
        row++;
        if (gap > 1)
            row += (uint64_t)(2 * (gap - 1) * random_unit(&drawn->random) +
                              random_unit(&drawn->random));
    }
    drawn->skip = row - rows->count;
    drawn->seen += rows->count;
    return true;
}

static bool describe_labels(const DrawnRows *drawn, Engine *engine, Value *points, Error *error) {
    ShoalLabel *labels = ARENA_NEW(points->arena, ShoalLabel, drawn->count);
    if (!labels) return FAIL_MEMORY(error);
    ShoalRows rows = {.count = drawn->count, .numbers = drawn->numbers};
    if (!engine_assign(engine, &rows, labels, error)) return false;
    Value *clusters = value_list(points, "clusters"), *sites = value_list(points, "sites");
    Value *outliers = value_list(points, "outliers");
    for (size_t row = 0; row < drawn->count; row++) {
        value_number(clusters, NULL, (double)labels[row].cluster);
        value_number(sites, NULL, drawn->origins[row].site);
        if (labels[row].outlier) value_number(outliers, NULL, (double)row);
    }
    return true;
}

static void describe_groups(const DrawnRows *drawn, Value *list) {
    for (const PointOrigin *at = drawn->origins; at < drawn->origins + drawn->count; at++)
        value_text(list, NULL, (ShoalText){at->group_length ? at->group : NULL, at->group_length});
}

/* A copy in the arena, which is empty when memory runs out. */
static DrawnRows newest_rows(const DrawnRows *all, size_t count, size_t width, Arena *arena) {
    size_t cells = count * width;
    DrawnRows newest = {ARENA_NEW(arena, double, cells), ARENA_NEW(arena, PointOrigin, count),
                        .recent = all->recent};
    for (; !arena->failed && newest.count < count; newest.count++) {
        size_t from = (all->oldest + all->count - count + newest.count) % all->count;
        memcpy(newest.numbers + newest.count * width, all->numbers + from * width,
               width * sizeof(double));
        newest.origins[newest.count] = all->origins[from];
    }
    return newest;
}

bool drawn_rows_write(const DrawnRows *rows, Engine *engine, double most, Buffer *out,
                      Error *error) {
    if (!rows->count || most < 1) return true;
    Arena arena = {0};
    Value *points = value_root(&arena);
    size_t width = engine->context.columns.number_count;
    const DrawnRows newest =
                        newest_rows(rows, (size_t)fmin((double)rows->count, most), width, &arena),
                    *drawn = &newest;
    value_flag(points, "recent", drawn->recent);
    value_number(points, "width", (double)width);
    value_numbers(points, "values", drawn->numbers, drawn->count * width);
    if (engine->context.settings.by) describe_groups(drawn, value_list(points, "groups"));
    bool done = !points || !engine->method->label || describe_labels(drawn, engine, points, error);
    done = done && (!arena.failed || FAIL_MEMORY(error));
    if (done) value_write_json(points, out);
    arena_free(&arena);
    return done;
}

void drawn_rows_free(DrawnRows *drawn) {
    free(drawn->numbers);
    free(drawn->origins);
}
