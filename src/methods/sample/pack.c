/* A summary as bytes. Only the rows that pruning would leave are written. */
#include "base/wire.h"
#include "methods/sample/sample.pb-c.h"
#include "methods/sample/summary.h"

#include <math.h>
#include <string.h>

typedef struct Packer {
    const Settings *settings;
    const Summary *summary;
    bool with_candidates;
    Arena arena;
} Packer;

static bool pack_feeds(Packer *packer, Sample__PackedSummary *packed) {
    size_t count = packed->n_feeds = packer->summary->feed_count;
    packed->feeds = ARENA_NEW(&packer->arena, Sample__PackedFeed *, count);
    Sample__PackedFeed *feeds = ARENA_NEW(&packer->arena, Sample__PackedFeed, count);
    if (packer->arena.failed) return false;
    for (size_t i = 0; i < count; i++) {
        const Feed *feed = &packer->summary->feeds[i];
        sample__packed_feed__init(&feeds[i]);
        feeds[i].id = feed->id;
        feeds[i].first = feed->first;
        feeds[i].end = feed->end;
        feeds[i].rows = feed->rows;
        feeds[i].start = feed->start;
        if (packer->settings->window.seconds > 0) feeds[i].earliest = feed->earliest;
        packed->feeds[i] = &feeds[i];
    }
    return true;
}

static bool pack_tallies(Packer *packer, const Stratum *stratum, Sample__PackedStratum *packed) {
    size_t count = packed->n_tallies = stratum->tally_count;
    packed->tallies = ARENA_NEW(&packer->arena, Sample__PackedTally *, count);
    Sample__PackedTally *tallies = ARENA_NEW(&packer->arena, Sample__PackedTally, count);
    if (packer->arena.failed) return false;
    for (size_t i = 0; i < count; i++) {
        sample__packed_tally__init(&tallies[i]);
        tallies[i].feed = stratum->tallies[i].feed;
        tallies[i].rows = stratum->tallies[i].rows;
        tallies[i].kept = stratum->tallies[i].kept;
        tallies[i].weight = stratum->tallies[i].weight;
        packed->tallies[i] = &tallies[i];
    }
    return true;
}

static bool make_columns(Packer *packer, size_t count, size_t bytes,
                         Sample__PackedStratum *packed) {
    Arena *arena = &packer->arena;
    packed->n_keys = packed->n_feeds = packed->n_rows = packed->n_lengths = count;
    packed->n_times = packer->settings->window.seconds > 0 ? count : 0;
    packed->n_weights = packer->settings->weight ? count : 0;
    packed->keys = ARENA_NEW(arena, uint64_t, count);
    packed->feeds = ARENA_NEW(arena, uint32_t, count);
    packed->rows = ARENA_NEW(arena, uint64_t, count);
    packed->lengths = ARENA_NEW(arena, uint64_t, count);
    packed->times = ARENA_NEW(arena, double, packed->n_times);
    packed->weights = ARENA_NEW(arena, double, packed->n_weights);
    packed->records.data = ARENA_NEW(arena, uint8_t, bytes);
    return !arena->failed;
}

static bool pack_candidates(Packer *packer, const Lowest *lowest, Sample__PackedStratum *packed) {
    const LowestRule *rule = &packer->summary->rule;
    bool *needed = ARENA_NEW(&packer->arena, bool, lowest->count);
    if (!needed || !lowest_mark_needed(lowest, rule, needed)) return false;
    size_t count = 0, bytes = 0;
    for (size_t i = 0; i < lowest->count; i++) {
        count += needed[i];
        bytes += needed[i] ? lowest->items[i].length : 0;
    }
    if (!make_columns(packer, count, bytes, packed)) return false;

    for (size_t i = 0, at = 0; i < lowest->count; i++) {
        if (!needed[i]) continue;
        const Candidate *item = &lowest->items[i];
        ShoalText record = lowest_record(lowest, rule, item);
        memcpy(packed->records.data + packed->records.len, record.bytes, record.length);
        packed->records.len += record.length;
        if (packed->n_times) packed->times[at] = item->time;
        if (packed->n_weights) packed->weights[at] = item->weight;
        packed->keys[at] = item->key;
        packed->feeds[at] = item->feed;
        packed->rows[at] = item->row;
        packed->lengths[at++] = record.length;
    }
    return true;
}

static bool pack_strata(Packer *packer, Sample__PackedSummary *packed) {
    const Summary *summary = packer->summary;
    size_t count = packed->n_strata = summary->stratum_count;
    packed->strata = ARENA_NEW(&packer->arena, Sample__PackedStratum *, count);
    Sample__PackedStratum *strata = ARENA_NEW(&packer->arena, Sample__PackedStratum, count);
    bool ok = !packer->arena.failed;
    for (size_t i = 0; ok && i < count; i++) {
        const Stratum *stratum = &summary->strata[i];
        ShoalText name = groups_text(&summary->names, i);
        sample__packed_stratum__init(&strata[i]);
        strata[i].name = wire_bytes(name);
        strata[i].unnamed = !name.bytes;
        packed->strata[i] = &strata[i];
        ok = pack_tallies(packer, stratum, &strata[i]) &&
             (!packer->with_candidates || pack_candidates(packer, &stratum->lowest, &strata[i]));
    }
    return ok;
}

static bool pack(Packer packer, Buffer *out, Error *error) {
    Sample__PackedSummary packed = SAMPLE__PACKED_SUMMARY__INIT;
    packed.merged = packer.summary->merged;
    bool built = pack_feeds(&packer, &packed) && pack_strata(&packer, &packed);
    bool ok = built ? wire_pack(&packed, out, error) : FAIL_MEMORY(error);
    arena_free(&packer.arena);
    return ok;
}

bool sample_summary_pack(const Context *context, const void *state, Buffer *out, Error *error) {
    return pack((Packer){&context->settings, state, .with_candidates = true}, out, error);
}

bool sample_counts_pack(const Context *context, const Summary *summary, Buffer *out, Error *error) {
    return pack((Packer){&context->settings, summary, .with_candidates = false}, out, error);
}

#define FAIL_SAMPLE(error) FAIL_DAMAGED((error), "the sample")

static bool unpack_feed(const Context *context, Summary *summary, const Sample__PackedFeed *packed,
                        Error *error) {
    Feed *feed = sample_feed(summary, packed->id);
    if (!feed) return FAIL_MEMORY(error);
    if (feed->rows || !packed->rows || packed->end > INT64_MAX || packed->first >= packed->end ||
        packed->rows > packed->end - packed->first || !isfinite(packed->earliest))
        return FAIL_SAMPLE(error);
    feed->first = packed->first;
    feed->end = packed->end;
    feed->rows = packed->rows;
    feed->start = packed->start;
    if (context->settings.window.seconds > 0) feed->earliest = packed->earliest;
    return true;
}

static bool unpack_tally(const Summary *summary, Stratum *stratum,
                         const Sample__PackedTally *packed, Error *error) {
    if (packed->feed >= summary->feed_count || packed->rows > summary->feeds[packed->feed].rows ||
        packed->kept > packed->rows || !(packed->weight >= 0))
        return FAIL_SAMPLE(error);
    if (!RESERVE(stratum->tallies, stratum->tally_capacity, stratum->tally_count + 1))
        return FAIL_MEMORY(error);
    stratum->tallies[stratum->tally_count++] =
        (Tally){packed->feed, packed->rows, packed->kept, packed->weight};
    return true;
}

bool sample_admit(const Context *context, Summary *summary, Stratum *stratum, Candidate candidate,
                  ShoalText record, Error *error) {
    if (!context->settings.size || candidate.feed >= summary->feed_count ||
        candidate.row >= summary->feeds[candidate.feed].end || !isfinite(candidate.time) ||
        !isfinite(candidate.weight) || candidate.weight <= 0)
        return FAIL_SAMPLE(error);
    return lowest_offer(&stratum->lowest, &summary->rule, candidate, record) || FAIL_MEMORY(error);
}

static bool unpack_candidates(const Context *context, Summary *summary, Stratum *stratum,
                              const Sample__PackedStratum *packed, Error *error) {
    size_t count = packed->n_keys;
    if (packed->n_feeds != count || packed->n_rows != count || packed->n_lengths != count ||
        packed->n_times != (context->settings.window.seconds > 0 ? count : 0) ||
        packed->n_weights != (context->settings.weight ? count : 0))
        return FAIL_SAMPLE(error);
    ShoalText rest = wire_text(packed->records);
    for (size_t i = 0; i < count; i++) {
        if (packed->lengths[i] > rest.length) return FAIL_SAMPLE(error);
        ShoalText record = {rest.bytes, packed->lengths[i]};
        rest = (ShoalText){rest.bytes + record.length, rest.length - record.length};
        Candidate candidate = {
            .key = packed->keys[i],
            .row = packed->rows[i],
            .time = packed->n_times ? packed->times[i] : 0,
            .weight = packed->n_weights ? packed->weights[i] : 1,
            .feed = packed->feeds[i],
        };
        if (!sample_admit(context, summary, stratum, candidate, record, error)) return false;
    }
    return rest.length == 0 || FAIL_SAMPLE(error);
}

static bool unpack_stratum(const Context *context, Summary *summary,
                           const Sample__PackedStratum *packed, Error *error) {
    size_t known = summary->stratum_count;
    Stratum *stratum =
        sample_stratum(summary, packed->unnamed ? (ShoalText){0} : wire_text(packed->name), error);
    if (!stratum) return false;
    if (summary->stratum_count == known || (!context->settings.by && !packed->unnamed))
        return FAIL_SAMPLE(error);
    for (size_t i = 0; i < packed->n_tallies; i++)
        if (!unpack_tally(summary, stratum, packed->tallies[i], error)) return false;
    return unpack_candidates(context, summary, stratum, packed, error);
}

bool sample_summary_unpack(const Context *context, void *state, ShoalText bytes, Error *error) {
    Summary *summary = state;
    Arena arena = {0};
    const Sample__PackedSummary *packed =
        wire_unpack(&sample__packed_summary__descriptor, bytes, &arena, error);
    bool ok = packed;
    if (ok && packed->merged) sample_mark_merged(summary);
    for (size_t i = 0; ok && i < packed->n_feeds; i++)
        ok = unpack_feed(context, summary, packed->feeds[i], error);
    for (size_t i = 0; ok && i < packed->n_strata; i++)
        ok = unpack_stratum(context, summary, packed->strata[i], error);
    arena_free(&arena);
    return ok;
}
