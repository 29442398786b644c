#include "engine/snapshot.h"

#include "engine/tally.h"
#include <stdlib.h>

void snapshot_free(Snapshot *snapshot, const Method *method) {
    if (!snapshot) return;
    for (size_t number = 0; number < snapshot->feed_count; number++) {
        Site *sites = snapshot->fresh[number].sites;
        for (size_t site = 0; sites && site < snapshot->open[number].feed->site_count; site++)
            site_free(&sites[site], method);
    }
    model_free(&snapshot->model, method);
    model_free(&snapshot->routing, method);
    arena_free(&snapshot->arena);
    free(snapshot);
}

static bool fill(Snapshot *snapshot, const Engine *engine, Error *error) {
    Arena *arena = &snapshot->arena;
    size_t feeds = engine->locals.count, count = 0;
    snapshot->fresh = ARENA_NEW(arena, Fresh, feeds);
    snapshot->open = ARENA_NEW(arena, Round, feeds);
    Round *rounds = ARENA_NEW(arena, Round, feeds);
    if (arena->failed) return FAIL_MEMORY(error);

    for (size_t number = 0; number < feeds; number++, snapshot->feed_count++) {
        const Feed *feed = engine->locals.feeds[number];
        Fresh *fresh = &snapshot->fresh[number];
        Round round = snapshot->open[number] =
            round_ending(engine, number, row_store_rows(&feed->open));
        ShoalRows tail;
        fresh->exact = feed_exact_tail(feed, &engine->context, &engine->window, round.start, &tail);
        if (fresh->exact) round = round_ending(engine, number, tail);
        else if (round.rows.count == 0) continue;
        round.sites = fresh->sites = ARENA_NEW(arena, Site, feed->site_count);
        if (!fresh->sites) return FAIL_MEMORY(error);
        rounds[count++] = round;
    }
    Intake intake = engine_intake(engine, &engine->model);
    if (!rounds_deal(rounds, count, &intake, arena, error)) return false;
    for (const Round *round = rounds; round < rounds + count; round++)
        if (!snapshot->fresh[round->feed_number].exact)
            snapshot->open[round->feed_number].whole = round->whole;
    return gather(engine, snapshot->fresh, arena, &snapshot->gathered, error);
}

static bool discard(Engine *engine) {
    snapshot_free(engine->snapshot, engine->method);
    engine->snapshot = NULL;
    return false;
}

bool snapshot_take(Engine *engine, Snapshot **snapshot, Error *error) {
    if (!engine_usable(engine, error)) return false;
    if (!engine->snapshot) {
        engine->snapshot = NEW(Snapshot, 1);
        if (!engine->snapshot) return FAIL_MEMORY(error);
        if (!fill(engine->snapshot, engine, error)) return discard(engine);
    }
    *snapshot = engine->snapshot;
    return true;
}

static bool settle_copy(Snapshot *snapshot, const Engine *engine, Error *error) {
    const Context *context = &engine->context;
    Model *copy = &snapshot->model;
    if (!model_copy(copy, &engine->model, context, engine->method, error)) return false;
    Intake intake = engine_intake(engine, copy);
    for (size_t i = 0; i < snapshot->feed_count; i++)
        if (!model_score(copy, &snapshot->open[i], &intake, &snapshot->arena, error)) return false;
    if (!engine->settled && !engine->led &&
        !engine->method->advance(context, copy->method, &snapshot->gathered.view, true, error))
        return false;
    for (size_t i = 0; i < snapshot->feed_count && (engine->label_sink || copy->placement); i++)
        if (!model_label(copy, &snapshot->open[i], &intake, &snapshot->arena, error)) return false;
    return true;
}

bool snapshot_settle(Engine *engine, Snapshot **snapshot, Error *error) {
    if (!snapshot_take(engine, snapshot, error)) return false;
    if ((*snapshot)->settled) return true;
    if (!settle_copy(*snapshot, engine, error)) return discard(engine);
    (*snapshot)->settled = true;
    return true;
}

bool snapshot_label_open_rows(Engine *engine, Error *error) {
    Snapshot *snapshot;
    if (!snapshot_settle(engine, &snapshot, error)) return false;
    for (size_t i = 0; i < snapshot->feed_count; i++) {
        const Round *round = &snapshot->open[i];
        if (round->rows.count &&
            !engine->label_sink(engine->label_owner, i, &round->rows, round->labels, error))
            return false;
    }
    return true;
}
