/* Keys are handled here as waits: each row arrives after an exponential time with its weight, or 1,
 * as the rate. A long double has room for the wait of any weight. */
#include "methods/sample/rekey.h"

#include "methods/sample/key.h"
#include "methods/sample/summary.h"

#include <stdlib.h>

/* Below this share of the total, the weight of the rows left out is lost in rounding. */
#define LEAST_KNOWN_SHARE 1e-9

typedef struct Arrival {
    long double wait;
    long double weight_to_come; /* of this row and the held rows after it */
    Candidate *candidate;
} Arrival;

static long double wait_of(const Settings *settings, uint64_t key) {
    return settings->weight ? expl(key_log_wait(key)) : -log1pl(-(long double)key * 0x1p-64L);
}

static uint64_t key_of(const Settings *settings, long double wait) {
    if (settings->weight) return key_of_log_wait((double)logl(wait));
    long double scaled = -expm1l(-wait) * 0x1p64L;
    return scaled < 0x1p64L ? (uint64_t)scaled : UINT64_MAX;
}

/* An exponential wait, given that it is under `longest`, which may be infinite. */
static long double draw_wait(Random *random, long double rate, long double longest) {
    return -log1pl(key_unit(random_bits(random)) * expm1l(-rate * longest)) / rate;
}

static int compare_arrivals(const void *first, const void *second) {
    const Arrival *a = first, *b = second;
    if (a->wait != b->wait) return a->wait < b->wait ? -1 : 1;
    return (a->candidate > b->candidate) - (a->candidate < b->candidate);
}

/* Given the last wait held, the shorter ones are independent, so they can be drawn again. That
 * unties the order of the rows from the seed. If no row was left out, all are drawn again. */
static void reorder(const Settings *settings, Lowest *lowest, bool whole, Random *random,
                    Arrival *arrivals) {
    long double last = whole ? INFINITY : wait_of(settings, lowest->limit);
    for (size_t i = 0; i < lowest->count; i++) {
        Candidate *item = &lowest->items[i];
        bool is_last = !whole && item->key == lowest->limit;
        arrivals[i].wait = is_last ? last : draw_wait(random, item->weight, last);
        arrivals[i].candidate = item;
    }
    qsort(arrivals, lowest->count, sizeof *arrivals, compare_arrivals);
}

/* Given their order, the gaps between arrivals are independent, each exponential with the weight
 * still to come as its rate (Renyi 1953). */
static void respace(Arrival *arrivals, size_t count, long double total, Random *random) {
    long double held = 0, wait = 0;
    for (size_t i = count; i--;) {
        held += arrivals[i].candidate->weight;
        arrivals[i].weight_to_come = held;
    }
    long double left_out = total - held;
    if (!(left_out > total * LEAST_KNOWN_SHARE)) return;
    for (size_t i = 0; i < count; i++) {
        wait += draw_wait(random, left_out + arrivals[i].weight_to_come, INFINITY);
        arrivals[i].wait = wait;
    }
}

static bool rekey_stratum(const Settings *settings, const LowestRule *rule, Stratum *stratum,
                          bool counted, Random *random) {
    Lowest *lowest = &stratum->lowest;
    if (!lowest_prune(lowest, rule)) return false;
    Arrival *arrivals = NEW(Arrival, lowest->count);
    if (!arrivals) return false;
    Tally total = sample_total(stratum);
    bool whole = lowest->count < rule->keep || lowest->count >= total.rows;
    reorder(settings, lowest, whole, random, arrivals);
    if (!whole && counted) {
        long double weight = settings->weight ? total.weight : (long double)total.rows;
        respace(arrivals, lowest->count, weight, random);
    }
    for (size_t i = 0; i < lowest->count; i++)
        arrivals[i].candidate->key = key_of(settings, arrivals[i].wait);
    lowest->limit = UINT64_MAX;
    free(arrivals);
    return true;
}

/* For one salt, distinct ids stay distinct, so each feed keeps its place. */
static bool rename_feeds(Summary *summary, uint64_t salt, Random *random) {
    size_t count = summary->feed_count;
    Feed *old = summary->feeds;
    groups_free(&summary->feed_ids);
    summary->feeds = NULL;
    summary->feed_count = summary->feed_capacity = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        old[i].id = hash_pair(salt, old[i].id);
        random->state = hash_pair(random->state, old[i].id);
        Feed *feed = sample_feed(summary, old[i].id);
        if (feed) *feed = old[i];
        ok = feed;
    }
    free(old);
    return ok;
}

bool sample_rekey(const Context *context, void *state, uint64_t salt, Error *error) {
    Summary *summary = state;
    Random random = {salt};
    bool ok = rename_feeds(summary, salt, &random);
    bool counted = !sample_counts_expired(summary, -INFINITY);
    size_t strata = summary->rule.expiry == EXPIRES_NEVER ? summary->stratum_count : 0;
    for (size_t i = 0; ok && i < strata; i++)
        ok = rekey_stratum(&context->settings, &summary->rule, &summary->strata[i], counted,
                           &random);
    return ok || FAIL_MEMORY(error);
}
