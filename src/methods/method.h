/* What a method supplies. It knows nothing of files, clocks, networks or windows.
 *
 * A site folds batches into a mergeable *summary*. The coordinator reads all summaries as a View
 * and keeps a *model*, which goes back to the sites as feedback. Both are opaque to the engine.
 * Whatever pack writes, unpack restores bit for bit, so a resumed run equals an unbroken one.
 * unpack trusts nothing in its bytes.
 *
 * The folder src/methods/NAME registers `const Method NAME_method` by being there.
 */
#pragma once

#include "base/value.h"
#include "base/view.h"

/* The life of an opaque piece of state. `create` gives NULL when memory runs out. */
typedef struct StateType {
    void *(*create)(const Context *context);
    void (*destroy)(void *state);
    bool (*pack)(const Context *context, const void *state, Buffer *out, Error *error);
    /* Fills in a state fresh from `create`. */
    bool (*unpack)(const Context *context, void *state, ShoalText bytes, Error *error);
} StateType;

typedef struct Method {
    const char *name;
    Scope scope; /* the options that it takes */
    uint64_t default_batch;
    bool keeps_records; /* it needs rows.records */
    bool skips_missing; /* it leaves out a row with a missing number; the engine counts those */
    StateType summary, model;

    /* Refuses options or columns that it cannot work with. */
    bool (*check)(const Context *context, Error *error);

    /* ---- At a site ---- */

    /* Takes a batch: `batch` rows as a rule, but as few as one at the edge of a window or of the
     * input. The summary may be fresh while the model is not: that is so for each pane of a window,
     * and for the open batch when a result is asked for. Sites run side by side on one model. */
    bool (*add)(const Context *context, void *summary, const void *model, const Batch *batch,
                Error *error);

    /* Multiplies every weight by a factor in [0, 1). NULL if the method takes no --decay. */
    void (*decay)(const Context *context, void *summary, double factor);

    /* Folds a part into a summary, which stays bounded. Reports are made this way. */
    bool (*merge)(const Context *context, void *summary, const void *model, const Part *part,
                  Error *error);

    /* Only for a method whose merge ignores repeats; otherwise NULL. Drops from a report what the
     * model shows to be of no use, and the rows of the feed before `since_row`, which were sent
     * before. The coordinator then merges reports where it would replace them. */
    void (*trim)(const Context *context, void *summary, const void *model, uint64_t since_row);

    /* ---- At the coordinator ---- */

    /* Moves the model on. After every epoch it is called with `settle` false, and should do costly
     * work only if the summaries have moved. For a result it is called on a copy of the model with
     * `settle` true, and must then bring that copy fully up to date. */
    bool (*advance)(const Context *context, void *model, const View *view, bool settle,
                    Error *error);

    /* Adds the method's own fields to a result, from a settled model. It may add a string "note",
     * for the user to read once. */
    bool (*describe)(const Context *context, const void *model, const View *view, Value *result,
                     Error *error);

    /* Clusterers only; otherwise NULL. Fills in all of each label but `node`. `summary` is the one
     * whose last batch was exactly these rows, or NULL for rows that are new to the model. */
    bool (*label)(const Context *context, const void *model, const void *summary,
                  const ShoalRows *rows, ShoalLabel *labels, Error *error);
} Method;
