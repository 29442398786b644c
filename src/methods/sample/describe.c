/* The result: the sample in input order, with the number of rows that each row stands for. */
#include "methods/sample/key.h"
#include "methods/sample/summary.h"

#include <stdlib.h>

typedef struct Pick {
    const Candidate *candidate;
    size_t stratum;
    double weight;
} Pick;

typedef struct StratumFacts {
    double rows;
    uint64_t kept;
    bool estimated;
} StratumFacts;

typedef struct Draw {
    const Context *context;
    const View *view;
    Summary *all;
    bool counts_expired; /* the tallies include rows that have left the window */
    Pick *picks;
    size_t pick_count;
    StratumFacts *facts;
    uint32_t *order; /* of the strata, by name */
    uint64_t *shares;
    uint64_t kept;
    int round;
} Draw;

/* False if the stratum's rows in the window cannot be counted. */
static bool count_population(const Draw *draw, const Stratum *stratum, double *rows) {
    const Settings *settings = &draw->context->settings;
    *rows = (double)sample_total(stratum).rows;
    if (!draw->counts_expired) return true;
    if (settings->by || !settings->window.rows) return false;
    *rows = 0;
    for (size_t i = 0; i < draw->all->feed_count; i++) {
        const Feed *feed = &draw->all->feeds[i];
        if (feed->end > feed->start) *rows += (double)(feed->end - MAX(feed->first, feed->start));
    }
    return true;
}

/* In round j a row of weight 1 is a candidate with a chance of at most 2^-j. */
static int round_of(const Settings *settings, uint64_t limit) {
    if (limit == UINT64_MAX) return 0;
    if (!settings->weight) return __builtin_clzll(limit | 1);
    return (int)fmax(-key_log_wait(limit) / M_LN2, 0);
}

static int compare_picks(const void *first, const void *second) {
    const Candidate *a = ((const Pick *)first)->candidate, *b = ((const Pick *)second)->candidate;
    if (a->feed != b->feed) return a->feed < b->feed ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static void sort_picks(Pick *picks, size_t count) {
    size_t sorted = 1;
    while (sorted < count && compare_picks(&picks[sorted - 1], &picks[sorted]) <= 0) sorted++;
    if (sorted < count) qsort(picks, count, sizeof *picks, compare_picks);
}

/* Takes the rows below the limit, and of those at it as many as there is room for. */
static size_t pick_lowest(const Draw *draw, size_t stratum, Pick *picks) {
    const Lowest *lowest = &draw->all->strata[stratum].lowest;
    size_t below = 0, tied = lowest->count;
    for (size_t i = 0; i < lowest->count; i++) {
        const Candidate *item = &lowest->items[i];
        picks[item->key < lowest->limit ? below++ : --tied] = (Pick){item, stratum, 1};
    }
    sort_picks(picks + below, lowest->count - below);
    return MIN(lowest->count, draw->context->settings.size);
}

/* Where rows are alike and counted, each stands for an equal share. Otherwise it stands for 1 over
 * its chance of passing the first key left out, which is unbiased (Cohen and Kaplan 2007). */
static void draw_stratum(Draw *draw, size_t index) {
    const Settings *settings = &draw->context->settings;
    const Stratum *stratum = &draw->all->strata[index];
    StratumFacts *facts = &draw->facts[index];
    Pick *picks = draw->picks + draw->pick_count;
    size_t count = pick_lowest(draw, index, picks);
    bool counted = count_population(draw, stratum, &facts->rows);
    bool left_some_out = count < stratum->lowest.count;

    double total = 0;
    for (size_t i = 0; i < count; i++) {
        const Candidate *candidate = picks[i].candidate;
        if (counted && !settings->weight) picks[i].weight = facts->rows / (double)count;
        else if (left_some_out)
            picks[i].weight = 1 / key_chance(settings, stratum->lowest.limit, candidate->weight);
        total += picks[i].weight;
        draw->shares[candidate->site]++;
    }
    if (!counted) facts->rows = total;
    facts->estimated = !counted && (left_some_out || settings->weight);
    facts->kept = settings->size ? count : sample_total(stratum).kept;
    draw->pick_count += count;
    draw->kept += facts->kept;
    if (count) {
        int round = round_of(settings, stratum->lowest.limit);
        draw->round = draw->pick_count == count ? round : MIN(draw->round, round);
    }
}

static void write_strata(const Draw *draw, Value *list) {
    for (size_t i = 0; i < draw->all->stratum_count; i++) {
        const StratumFacts *facts = &draw->facts[draw->order[i]];
        if (facts->rows == 0) continue;
        Value *entry = value_object(list, NULL);
        value_text(entry, "group", groups_text(&draw->all->names, draw->order[i]));
        value_number(entry, "rows", facts->rows);
        value_number(entry, "kept", (double)facts->kept);
        if (facts->estimated) value_flag(entry, "estimated", true);
    }
}

static void write_shares(const Draw *draw, Value *list) {
    for (size_t i = 0; i < draw->view->site_count; i++) {
        Value *entry = value_object(list, NULL);
        value_string(entry, "site", draw->view->sites[i].name);
        value_number(entry, "rows", (double)draw->shares[i]);
    }
}

static void write_sample(const Draw *draw, Value *list) {
    sort_picks(draw->picks, draw->pick_count);
    for (size_t i = 0; i < draw->pick_count; i++) {
        const Pick *pick = &draw->picks[i];
        const Lowest *lowest = &draw->all->strata[pick->stratum].lowest;
        Value *entry = value_object(list, NULL);
        value_string(entry, "site", draw->view->sites[pick->candidate->site].name);
        value_number(entry, "row", (double)pick->candidate->row);
        value_text(entry, "record", lowest_record(lowest, &draw->all->rule, pick->candidate));
        value_number(entry, "weight", pick->weight);
    }
}

static void write_result(const Draw *draw, Value *result) {
    const Settings *settings = &draw->context->settings;
    if (settings->size) {
        value_number(result, "round", draw->round);
        value_number(result, "size", (double)settings->size);
    } else {
        value_number(result, "rate", settings->rate);
    }
    value_number(result, "kept", (double)draw->kept);
    value_string(result, "header", draw->context->columns.header);
    if (draw->all->has_namesakes) {
        value_string(result, "note",
                     "several sites read feeds with the same name and seed, so they draw the same "
                     "row numbers; give each feed its own name");
    }
    if (settings->size) write_shares(draw, value_list(result, "shares"));
    if (settings->by) write_strata(draw, value_list(result, "strata"));
    if (settings->size) write_sample(draw, value_list(result, "sample"));
}

bool sample_describe(const Context *context, const void *model, const View *view, Value *result,
                     Error *error) {
    (void)model;
    Draw draw = {.context = context, .view = view, .all = sample_gather(context, view, error)};
    if (!draw.all) return false;
    size_t candidates = 0;
    for (size_t i = 0; i < draw.all->stratum_count; i++)
        candidates += draw.all->strata[i].lowest.count;

    Arena arena = {0};
    draw.picks = ARENA_NEW(&arena, Pick, candidates);
    draw.facts = ARENA_NEW(&arena, StratumFacts, draw.all->stratum_count);
    draw.shares = ARENA_NEW(&arena, uint64_t, view->site_count);
    draw.counts_expired = sample_counts_expired(draw.all, view->start_time);
    draw.order = groups_order(&draw.all->names);
    bool ok = draw.order && !arena.failed;
    if (ok) {
        for (size_t i = 0; i < draw.all->stratum_count; i++) draw_stratum(&draw, i);
        write_result(&draw, result);
    }
    free(draw.order);
    arena_free(&arena);
    sample_summary_destroy(draw.all);
    return ok || FAIL_MEMORY(error);
}
