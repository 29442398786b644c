#include "engine/round.h"

typedef struct Share {
    Round *round;
    size_t site;
} Share;

typedef struct Deal {
    const Intake *intake;
    Share *shares;
    atomic_flag failed;
    Error *error;
} Deal;

/* The part of batch `number` that lies in the round. */
static Batch batch_of(const Round *round, const Context *context, uint64_t number) {
    uint64_t size = context->settings.batch, end = round->first_row + round->rows.count;
    uint64_t first = MIN(MAX(number * size, round->first_row), end);
    size_t count = MIN((number + 1) * size, end) - first;
    return (Batch){rows_slice(&round->rows, &context->columns, first - round->first_row, count),
                   round->feed->hash, first};
}

static bool take_share(const Share *share, Intake intake, Error *error) {
    Round *round = share->round;
    Site *site = &round->sites[share->site];
    intake.start = round->start;
    site_expire(site, intake.method, window_pane(intake.window, round->start));
    for (size_t pane = 0; round->decay < 1 && pane < site->count; pane++)
        intake.method->decay(intake.context, site->panes[pane].summary, round->decay);

    size_t sites = round->feed->site_count;
    uint64_t number = round->first_row / intake.context->settings.batch;
    number += (share->site + sites - number % sites) % sites;
    for (bool first = true;; number += sites, first = false) {
        Batch batch = batch_of(round, intake.context, number);
        const void *whole;
        if (batch.rows.count == 0) return true;
        if (!site_add(site, &intake, &batch, &whole, error)) return false;
        round->whole[share->site] = first ? whole : NULL;
    }
}

static void run_share(void *argument, size_t item) {
    Deal *deal = argument;
    Error error;
    if (!take_share(&deal->shares[item], *deal->intake, &error) &&
        !atomic_flag_test_and_set(&deal->failed))
        *deal->error = error;
}

bool rounds_deal(Round *rounds, size_t count, const Intake *intake, Arena *arena, Error *error) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += rounds[i].feed->site_count;
        rounds[i].whole = ARENA_NEW(arena, const void *, rounds[i].feed->site_count);
    }
    Deal deal = {intake, ARENA_NEW(arena, Share, total), ATOMIC_FLAG_INIT, error};
    if (arena->failed) return FAIL_MEMORY(error);
    Share *share = deal.shares;
    for (size_t i = 0; i < count; i++)
        for (size_t site = 0; site < rounds[i].feed->site_count; site++)
            *share++ = (Share){&rounds[i], site};
    pool_run(intake->context->pool, total, run_share, &deal);
    return !atomic_flag_test_and_set(&deal.failed);
}

bool round_label(Round *round, const Intake *intake, Arena *arena, Error *error) {
    const Context *context = intake->context;
    if (!round->labels) round->labels = ARENA_NEW(arena, ShoalLabel, round->rows.count);
    if (!round->labels) return FAIL_MEMORY(error);
    for (uint64_t number = round->first_row / context->settings.batch;; number++) {
        Batch batch = batch_of(round, context, number);
        if (batch.rows.count == 0) break;
        const void *summary = round->whole ? round->whole[number % round->feed->site_count] : NULL;
        if (!intake->method->label(context, intake->model, summary, &batch.rows,
                                   round->labels + (batch.first_row - round->first_row), error))
            return false;
    }
    return true;
}
