/* The feedback: for each full stratum, the key above which no row can enter the sample. An old
 * limit is merely too high, so stale feedback costs traffic and never changes the sample. */
#pragma once

#include "methods/sample/summary.h"

typedef struct Model {
    Groups names;
    uint64_t *limits;
    size_t limit_count, limit_capacity;
    uint64_t rows; /* in the view when the limits were last drawn */

    /* A job's sites may drop rows by limits drawn from that job's own rows, but not by those of a
     * coordinator, or the job could no longer give its own sample. `home` is a feed of the job
     * that drew the limits, or 0 if other jobs' rows have had a part in them. */
    uint64_t home;
    bool at_home; /* that feed has been seen in the view; not saved */
} Model;

void *sample_model_create(const Context *context);
void sample_model_destroy(void *state);
bool sample_model_pack(const Context *context, const void *state, Buffer *out, Error *error);
bool sample_model_unpack(const Context *context, void *state, ShoalText bytes, Error *error);

/* UINT64_MAX for a stratum without one. */
uint64_t sample_limit(const Model *model, ShoalText name);

/* Limits only fall. */
bool sample_lower_limit(Model *model, ShoalText name, uint64_t key, Error *error);

bool sample_advance(const Context *context, void *state, const View *view, bool settle,
                    Error *error);
void sample_trim(const Context *context, void *state, const void *model, uint64_t since_row);
