/* The rows with the lowest random keys: a bottom-k sketch (Cohen and Kaplan 2007).
 *
 * Rows are appended, and pruned whenever their number has doubled, so a row costs constant time
 * and rows stay in the order in which they came. Rows whose keys tie for the last place all stay.
 */
#pragma once

#include "base/buffer.h"
#include "shoal/shoal.h"

/* Where rows expire, a row is needed until `keep` rows that will outlive it have lower keys. That
 * leaves about keep x (1 + ln(n / keep)) of n rows, and the lowest of every suffix among them. */
typedef enum Expiry { EXPIRES_NEVER, EXPIRES_BY_ROW, EXPIRES_BY_TIME } Expiry;

typedef struct LowestRule {
    size_t keep; /* at least 1 */
    Expiry expiry;
    bool borrows; /* records are not copied, so they must outlive the sketch */
} LowestRule;

typedef struct Candidate {
    uint64_t key, row;
    double time, weight;
    uint32_t feed, site; /* the caller's own numbers */
    size_t length;       /* this and the next are the sketch's: use lowest_record */
    union {
        size_t offset;
        const char *borrowed;
    };
} Candidate;

/* Start from LOWEST_EMPTY. */
typedef struct Lowest {
    uint64_t limit; /* no higher key is wanted; the caller may lower it */
    Candidate *items;
    size_t count, capacity, count_when_pruned;
    Buffer records;
} Lowest;

#define LOWEST_EMPTY ((Lowest){.limit = UINT64_MAX})

void lowest_free(Lowest *lowest);

/* These three give false when memory runs out. */
bool lowest_offer(Lowest *lowest, const LowestRule *rule, Candidate candidate, ShoalText record);

/* Drops the rows that are not needed. If rows never expire and at least `keep` remain, `limit` is
 * then the key in place `keep`. */
bool lowest_prune(Lowest *lowest, const LowestRule *rule);

/* Marks the rows that pruning would leave. `needed` has `count` places. */
bool lowest_mark_needed(const Lowest *lowest, const LowestRule *rule, bool *needed);

typedef bool CandidateTest(const Candidate *candidate, const void *argument);

/* Drops the rows that fail a test. `limit` stays as it is. */
void lowest_retain(Lowest *lowest, const LowestRule *rule, CandidateTest *test,
                   const void *argument);

/* Never a missing text. */
static inline ShoalText lowest_record(const Lowest *lowest, const LowestRule *rule,
                                      const Candidate *candidate) {
    if (!candidate->length) return (ShoalText){"", 0};
    const char *bytes =
        rule->borrows ? candidate->borrowed : lowest->records.data + candidate->offset;
    return (ShoalText){bytes, candidate->length};
}
