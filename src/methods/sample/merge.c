/* The union of summaries. Two summaries of one feed are either pieces of it, such as the panes of
 * a window, whose counts add up, or reports on it from two moments, of which the later counts. */
#include "base/random.h"
#include "methods/sample/summary.h"

#include <math.h>
#include <stdlib.h>

/* What becomes of one of the part's feeds. */
typedef struct Join {
    uint32_t feed;      /* its place in the union */
    bool counts;        /* its tallies are taken */
    uint64_t known_end; /* the union may already hold its rows before this one */
} Join;

typedef struct Union {
    Summary *into;
    const Summary *from;
    size_t site;
    uint64_t start;
    double start_time;
    Join *joins;
    bool *outdated; /* for each feed of `into`, if any has tallies or rows to drop */
    bool expired;
} Union;

/* True if the two must share a row. A feed's pieces never do, and its reports always do. */
static bool overlap(const Feed *a, const Feed *b) {
    uint64_t span = MAX(a->end, b->end) - MIN(a->first, b->first);
    return a->rows && b->rows && (a->first == b->first || a->rows + b->rows > span);
}

static Feed *find_feed(Union *u, const Feed *feed) {
    Feed *known = sample_feed(u->into, feed->id);
    if (!known || known->site == u->site || !overlap(known, feed)) return known;
    /* One row is never at two sites of a view, so this is another feed with the same name. */
    u->into->has_namesakes = true;
    return sample_feed(u->into, hash_pair(feed->id, ++known->namesakes));
}

static bool outdate(Union *u, size_t feed) {
    if (!u->outdated) u->outdated = NEW(bool, u->into->feed_count + u->from->feed_count);
    if (u->outdated) u->outdated[feed] = true;
    return u->outdated;
}

static bool join_feed(Union *u, const Feed *feed, Join *join) {
    Feed *known = find_feed(u, feed);
    if (!known) return false;
    *join = (Join){.feed = (uint32_t)(known - u->into->feeds), .counts = true};
    uint64_t id = known->id, start = MAX(MAX(known->start, feed->start), u->start);
    size_t namesakes = known->namesakes;
    u->expired |= known->rows && start > known->start;

    bool repeats = overlap(known, feed);
    if (repeats) join->known_end = known->end;
    if (known->rows && (feed->end <= start || (repeats && feed->end <= known->end))) {
        join->counts = false;
    } else if (!known->rows || repeats || known->end <= start) {
        if (known->rows && !outdate(u, join->feed)) return false;
        *known = *feed;
        known->id = id;
        known->site = u->site;
        known->namesakes = namesakes;
    } else {
        known->first = MIN(known->first, feed->first);
        known->end = MAX(known->end, feed->end);
        known->rows += feed->rows;
        known->earliest = MIN(known->earliest, feed->earliest);
    }
    known->start = start;
    return true;
}

static bool is_unexpired(const Candidate *candidate, const void *summary) {
    return candidate->row >= ((const Summary *)summary)->feeds[candidate->feed].start;
}

static void drop_outdated(const Union *u, Stratum *stratum) {
    if (u->expired) {
        lowest_retain(&stratum->lowest, &u->into->rule, is_unexpired, u->into);
        stratum->lowest.limit = UINT64_MAX;
    }
    if (!u->outdated) return;
    size_t count = 0;
    for (size_t i = 0; i < stratum->tally_count; i++)
        if (!u->outdated[stratum->tallies[i].feed]) stratum->tallies[count++] = stratum->tallies[i];
    stratum->tally_count = count;
}

static bool join_tallies(const Union *u, Stratum *into, const Stratum *from) {
    for (size_t i = 0; i < from->tally_count; i++) {
        const Tally *tally = &from->tallies[i];
        if (!u->joins[tally->feed].counts) continue;
        Tally *sum = sample_tally(into, u->joins[tally->feed].feed);
        if (!sum) return false;
        sum->rows += tally->rows;
        sum->kept += tally->kept;
        sum->weight += tally->weight;
    }
    return true;
}

typedef struct RowId {
    uint64_t feed, row;
} RowId;

typedef struct RowIds {
    RowId *items;
    size_t count, capacity;
} RowIds;

static int compare_ids(const void *first, const void *second) {
    const RowId *a = first, *b = second;
    if (a->feed != b->feed) return a->feed < b->feed ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static bool is_absent(const Candidate *candidate, const void *argument) {
    const RowIds *ids = argument;
    RowId id = {candidate->feed, candidate->row};
    return !bsearch(&id, ids->items, ids->count, sizeof id, compare_ids);
}

/* Takes out of the union the rows that are about to come again. */
static bool drop_repeats(const Union *u, Lowest *into, const Lowest *from) {
    RowIds ids = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < from->count; i++) {
        const Candidate *item = &from->items[i];
        const Join *join = &u->joins[item->feed];
        if (item->row >= join->known_end || item->key > into->limit) continue;
        ok = RESERVE(ids.items, ids.capacity, ids.count + 1);
        if (ok) ids.items[ids.count++] = (RowId){join->feed, item->row};
    }
    if (ok && ids.count) {
        qsort(ids.items, ids.count, sizeof *ids.items, compare_ids);
        lowest_retain(into, &u->into->rule, is_absent, &ids);
    }
    free(ids.items);
    return ok;
}

static bool join_candidates(const Union *u, Lowest *into, const Lowest *from) {
    if (!drop_repeats(u, into, from)) return false;
    for (size_t i = 0; i < from->count; i++) {
        Candidate item = from->items[i];
        item.feed = u->joins[item.feed].feed;
        item.site = (uint32_t)u->site;
        if (item.time < u->start_time || !is_unexpired(&item, u->into)) continue;
        if (!lowest_offer(into, &u->into->rule, item, lowest_record(from, &u->from->rule, &item)))
            return false;
    }
    return true;
}

static uint64_t first_unexpired_row(const Settings *settings, const Part *part) {
    if (!settings->window.rows || !(part->start > 0)) return 0;
    return part->start < 0x1p63 ? (uint64_t)ceil(part->start) : UINT64_MAX;
}

static bool join_feeds(Union *u) {
    for (size_t i = 0; i < u->from->feed_count; i++)
        if (!join_feed(u, &u->from->feeds[i], &u->joins[i])) return false;
    for (size_t i = 0; (u->expired || u->outdated) && i < u->into->stratum_count; i++)
        drop_outdated(u, &u->into->strata[i]);
    return true;
}

static bool join_stratum(const Union *u, size_t index, Error *error) {
    const Stratum *from = &u->from->strata[index];
    Stratum *into = sample_stratum(u->into, groups_text(&u->from->names, index), error);
    if (!into) return false;
    return (join_tallies(u, into, from) && join_candidates(u, &into->lowest, &from->lowest)) ||
           FAIL_MEMORY(error);
}

static bool unite(const Context *context, Summary *into, const Part *part, double start_time,
                  Error *error) {
    const Summary *from = part->summary;
    Union u = {
        .into = into,
        .from = from,
        .site = part->site,
        .start = first_unexpired_row(&context->settings, part),
        .start_time = start_time,
        .joins = NEW(Join, from->feed_count),
    };
    sample_mark_merged(into);
    bool ok = (u.joins && join_feeds(&u)) || FAIL_MEMORY(error);
    for (size_t i = 0; ok && i < from->stratum_count; i++) ok = join_stratum(&u, i, error);
    free(u.joins);
    free(u.outdated);
    return ok;
}

bool sample_merge(const Context *context, void *state, const void *model, const Part *part,
                  Error *error) {
    (void)model;
    return unite(context, state, part, -INFINITY, error);
}

Summary *sample_gather(const Context *context, const View *view, Error *error) {
    Summary *all = sample_summary_create(context);
    bool ok = all || FAIL_MEMORY(error);
    if (ok) all->rule = (LowestRule){.keep = all->rule.keep, .borrows = true};
    double start_time = context->settings.window.seconds > 0 ? view->start_time : -INFINITY;
    for (size_t i = 0; ok && i < view->part_count; i++)
        ok = unite(context, all, &view->parts[i], start_time, error);
    for (size_t i = 0; ok && i < all->stratum_count; i++)
        ok = lowest_prune(&all->strata[i].lowest, &all->rule) || FAIL_MEMORY(error);
    if (ok) return all;
    sample_summary_destroy(all);
    return NULL;
}
