/* A summary taken apart for a store that several coordinators share, and put together again.
 *
 * The store keeps, for each stratum, a set of (key, row) pairs cut to its size + 1 lowest keys,
 * and for each site the counts with the highest version. Equal candidates have equal bytes, so a
 * set ignores repeats. Cutting is wrong under a window, where the lowest keys expire.
 */
#pragma once

#include "base/context.h"
#include "base/error.h"

typedef struct StoredCandidate {
    ShoalText stratum; /* missing without `by`, and for rows whose group is missing */
    uint64_t key;      /* lower as an unsigned integer is better */
    ShoalText row;     /* opaque: the feed, row number, time, weight and record */
} StoredCandidate;

/* The texts last until it returns. Giving false, with the error set, ends the walk. */
typedef bool CandidateVisitor(void *argument, const StoredCandidate *candidate, Error *error);

bool sample_store_walk(const Context *context, const void *summary, CandidateVisitor *visit,
                       void *argument, Error *error);

/* Appends the counts. Of one site's reports, a later one never has a lower version. */
bool sample_store_counts(const Context *context, const void *summary, Buffer *out,
                         uint64_t *version, Error *error);

/* To build a summary, create one, restore the counts of one or more sites, and then restore their
 * candidates, each once. Nothing in the bytes is trusted. */
bool sample_restore_counts(const Context *context, void *summary, ShoalText counts, Error *error);
bool sample_restore_candidate(const Context *context, void *summary,
                              const StoredCandidate *candidate, Error *error);

/* Tells a model the key in place size + 1 of a stratum in the store, for `trim` to use. */
bool sample_restore_limit(void *model, ShoalText stratum, uint64_t key, Error *error);
