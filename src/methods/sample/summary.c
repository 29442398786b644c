#include "methods/sample/summary.h"

#include <math.h>
#include <stdlib.h>

static Expiry expiry_of(const Settings *settings) {
    if (settings->tumble) return EXPIRES_NEVER;
    if (settings->window.seconds > 0) return EXPIRES_BY_TIME;
    return settings->window.rows ? EXPIRES_BY_ROW : EXPIRES_NEVER;
}

void *sample_summary_create(const Context *context) {
    Summary *summary = NEW(Summary, 1);
    if (!summary) return NULL;
    summary->rule.keep = context->settings.size + 1;
    summary->rule.expiry = expiry_of(&context->settings);
    return summary;
}

void sample_summary_destroy(void *state) {
    Summary *summary = state;
    if (!summary) return;
    for (size_t i = 0; i < summary->stratum_count; i++) {
        lowest_free(&summary->strata[i].lowest);
        free(summary->strata[i].tallies);
    }
    groups_free(&summary->feed_ids);
    groups_free(&summary->names);
    free(summary->feeds);
    free(summary->strata);
    free(summary);
}

Feed *sample_feed(Summary *summary, uint64_t id) {
    uint32_t index;
    Error ignored;
    if (!RESERVE(summary->feeds, summary->feed_capacity, summary->feed_count + 1) ||
        !groups_index(&summary->feed_ids, &(ShoalText){(const char *)&id, sizeof id}, 1, &index,
                      &ignored))
        return NULL;
    if (index == summary->feed_count)
        summary->feeds[summary->feed_count++] = (Feed){.id = id, .earliest = INFINITY};
    return &summary->feeds[index];
}

bool sample_strata(Summary *summary, const ShoalText *names, size_t count, uint32_t *indexes,
                   Error *error) {
    if (!groups_index(&summary->names, names, count, indexes, error)) return false;
    if (!RESERVE(summary->strata, summary->stratum_capacity, summary->names.count))
        return FAIL_MEMORY(error);
    while (summary->stratum_count < summary->names.count) {
        summary->strata[summary->stratum_count++] =
            (Stratum){.lowest = LOWEST_EMPTY, .wait_key = UINT64_MAX, .wait = INFINITY};
    }
    return true;
}

Stratum *sample_stratum(Summary *summary, ShoalText name, Error *error) {
    uint32_t index;
    return sample_strata(summary, &name, 1, &index, error) ? &summary->strata[index] : NULL;
}

Tally sample_total(const Stratum *stratum) {
    Tally total = {0};
    for (size_t i = 0; i < stratum->tally_count; i++) {
        total.rows += stratum->tallies[i].rows;
        total.kept += stratum->tallies[i].kept;
        total.weight += stratum->tallies[i].weight;
    }
    return total;
}

void sample_mark_merged(Summary *summary) {
    summary->merged = true;
    if (summary->rule.expiry == EXPIRES_BY_ROW) summary->rule.expiry = EXPIRES_NEVER;
}

bool sample_counts_expired(const Summary *summary, double start_time) {
    for (size_t i = 0; i < summary->feed_count; i++) {
        const Feed *feed = &summary->feeds[i];
        if (feed->start > feed->first || feed->earliest < start_time) return true;
    }
    return false;
}
