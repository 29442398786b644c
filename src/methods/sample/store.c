#include "methods/sample/store.h"

#include "base/wire.h"
#include "methods/sample/model.h"
#include "methods/sample/sample.pb-c.h"

#include <stdlib.h>

static bool pack_row(const Summary *summary, const Lowest *lowest, const Candidate *item,
                     Buffer *out, Error *error) {
    Sample__PackedRow packed = SAMPLE__PACKED_ROW__INIT;
    packed.feed = summary->feeds[item->feed].id;
    packed.row = item->row;
    packed.time = item->time;
    packed.weight = item->weight;
    packed.record = wire_bytes(lowest_record(lowest, &summary->rule, item));
    buffer_clear(out);
    return wire_pack(&packed, out, error);
}

static bool walk_stratum(const Summary *summary, size_t stratum, CandidateVisitor *visit,
                         void *argument, Error *error) {
    const Lowest *lowest = &summary->strata[stratum].lowest;
    bool *needed = NEW(bool, lowest->count);
    bool ok = (needed && lowest_mark_needed(lowest, &summary->rule, needed)) || FAIL_MEMORY(error);
    Buffer row = {0};
    for (size_t i = 0; ok && i < lowest->count; i++) {
        if (!needed[i]) continue;
        ok = pack_row(summary, lowest, &lowest->items[i], &row, error);
        StoredCandidate candidate = {groups_text(&summary->names, stratum), lowest->items[i].key,
                                     buffer_view(&row)};
        ok = ok && visit(argument, &candidate, error);
    }
    buffer_free(&row);
    free(needed);
    return ok;
}

bool sample_store_walk(const Context *context, const void *summary, CandidateVisitor *visit,
                       void *argument, Error *error) {
    (void)context;
    for (size_t i = 0; i < ((const Summary *)summary)->stratum_count; i++)
        if (!walk_stratum(summary, i, visit, argument, error)) return false;
    return true;
}

bool sample_store_counts(const Context *context, const void *summary, Buffer *out,
                         uint64_t *version, Error *error) {
    const Summary *source = summary;
    *version = 0;
    for (size_t i = 0; i < source->feed_count; i++) *version += source->feeds[i].end;
    return sample_counts_pack(context, source, out, error);
}

bool sample_restore_counts(const Context *context, void *summary, ShoalText counts, Error *error) {
    Summary *counted = sample_summary_create(context);
    if (!counted) return FAIL_MEMORY(error);
    bool ok = sample_summary_unpack(context, counted, counts, error) &&
              sample_merge(context, summary, NULL, &(Part){.summary = counted, .weight = 1}, error);
    sample_summary_destroy(counted);
    return ok;
}

static bool restore_row(const Context *context, Summary *summary, const StoredCandidate *stored,
                        const Sample__PackedRow *packed, Error *error) {
    ShoalText id = {(const char *)&packed->feed, sizeof packed->feed};
    uint32_t feed = groups_find(&summary->feed_ids, id);
    uint32_t stratum = groups_find(&summary->names, stored->stratum);
    if (feed == GROUP_ABSENT || stratum == GROUP_ABSENT)
        return FAIL(error, SHOAL_BAD_STATE, "the shared sample holds a row that no site counted");
    Candidate candidate = {
        .key = stored->key,
        .row = packed->row,
        .time = packed->time,
        .weight = packed->weight,
        .feed = feed,
    };
    return sample_admit(context, summary, &summary->strata[stratum], candidate,
                        wire_text(packed->record), error);
}

bool sample_restore_candidate(const Context *context, void *summary,
                              const StoredCandidate *candidate, Error *error) {
    Arena arena = {0};
    const Sample__PackedRow *packed =
        wire_unpack(&sample__packed_row__descriptor, candidate->row, &arena, error);
    bool ok = packed && restore_row(context, summary, candidate, packed, error);
    arena_free(&arena);
    return ok;
}

bool sample_restore_limit(void *model, ShoalText stratum, uint64_t key, Error *error) {
    Model *target = model;
    target->home = 0;
    target->at_home = false;
    return sample_lower_limit(target, stratum, key, error);
}
