/* What a site knows: for each stratum, its candidates and how many rows each feed gave it. */
#pragma once

#include "base/error.h"
#include "base/value.h"
#include "base/view.h"
#include "sketch/groups.h"
#include "sketch/lowest.h"

/* The rows of one feed that a summary covers. */
typedef struct Feed {
    uint64_t id;
    uint64_t first, end, rows; /* `rows` of those from `first` to before `end` */
    uint64_t start;            /* earlier rows have expired, though they are still counted */
    double earliest;           /* the oldest time among them, in a window of time */
    size_t site;               /* of the part that brought the feed; not saved */
    size_t namesakes;          /* feeds of other sites that came with the same id; not saved */
} Feed;

/* Some of a feed's rows in a stratum. A feed may have several tallies, which add up. */
typedef struct Tally {
    uint32_t feed;
    uint64_t rows;
    uint64_t kept; /* with `rate` */
    double weight; /* with `weight` */
} Tally;

typedef struct Stratum {
    Lowest lowest;
    Tally *tallies;
    size_t tally_count, tally_capacity;
    /* With weights: the wait that the key `wait_key` stands for, rounded up. */
    uint64_t wait_key;
    double wait;
} Stratum;

typedef struct Summary {
    /* It keeps one row more than the sample: that row's key is the sample's threshold. */
    LowestRule rule;
    Groups feed_ids, names; /* without `by` there is one stratum, whose name is missing */
    Feed *feeds;
    Stratum *strata;
    size_t feed_count, feed_capacity, stratum_count, stratum_capacity;
    bool merged;         /* it has taken in other summaries */
    bool has_namesakes;  /* taken from sites whose feeds share a name and a seed */
    uint64_t model_rows; /* tells which model's limits the strata have had */
} Summary;

void *sample_summary_create(const Context *context);
void sample_summary_destroy(void *state);

/* These find an entry or add an empty one. A pointer lasts until the next entry of its kind is
 * added, and is NULL on failure: for want of memory, or past the limit on groups. */
Feed *sample_feed(Summary *summary, uint64_t id);
Stratum *sample_stratum(Summary *summary, ShoalText name, Error *error);
bool sample_strata(Summary *summary, const ShoalText *names, size_t count, uint32_t *indexes,
                   Error *error);

static inline Tally *sample_tally(Stratum *stratum, uint32_t feed) {
    size_t count = stratum->tally_count;
    if (count && stratum->tallies[count - 1].feed == feed) return &stratum->tallies[count - 1];
    if (!RESERVE(stratum->tallies, stratum->tally_capacity, count + 1)) return NULL;
    stratum->tallies[stratum->tally_count++] = (Tally){.feed = feed};
    return &stratum->tallies[count];
}

Tally sample_total(const Stratum *stratum);

/* Only a feed's own job knows where its window of rows starts, so a merged summary's rows never
 * expire one by one, and the lowest keys are all that it needs. */
void sample_mark_merged(Summary *summary);

/* Whether the tallies include rows that have left the window. */
bool sample_counts_expired(const Summary *summary, double start_time);

/* ---- add.c ---- */

bool sample_add(const Context *context, void *state, const void *model, const Batch *batch,
                Error *error);

/* ---- merge.c ---- */

bool sample_merge(const Context *context, void *state, const void *model, const Part *part,
                  Error *error);

/* The unexpired rows with the lowest keys in a whole view, each marked with its site. Records stay
 * in the view's summaries. NULL, with the error set, on failure. */
Summary *sample_gather(const Context *context, const View *view, Error *error);

/* ---- pack.c ---- */

bool sample_summary_pack(const Context *context, const void *state, Buffer *out, Error *error);
bool sample_summary_unpack(const Context *context, void *state, ShoalText bytes, Error *error);

/* Packs a summary as if it had no candidates. */
bool sample_counts_pack(const Context *context, const Summary *summary, Buffer *out, Error *error);

/* Offers a candidate that came from outside, after checking it against the summary's feeds. */
bool sample_admit(const Context *context, Summary *summary, Stratum *stratum, Candidate candidate,
                  ShoalText record, Error *error);

/* ---- describe.c ---- */

bool sample_describe(const Context *context, const void *model, const View *view, Value *result,
                     Error *error);
