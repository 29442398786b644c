/* The weight of each column in a distance: the option `scale`. */
#pragma once

#include "base/value.h"
#include "model/summaries.h"

typedef struct Scale {
    size_t width;
    double *factors; /* multiply each column; all 1 unless `standard` */
    bool known;      /* it has seen data */
    bool standard;
    size_t widest; /* the column that led `auto` to standardise */
} Scale;

bool scale_init(Scale *scale, size_t width);
void scale_free(Scale *scale);

/* Revises the scale from summaries of all the data. `auto` standardises at one ratio of spreads and
 * goes back only at a lower one, so that it does not flap. False when memory runs out. */
bool scale_update(Scale *scale, const Context *context, const Summaries *all);

/* Fills in the `width` factors that a site works in: the model's if it has any, and otherwise those
 * of the site's own summaries together with `row_count` new rows. False when memory runs out. */
bool scale_for_site(const Scale *model, const Context *context, const Summaries *own,
                    const double *rows, size_t row_count, double *factors);

/* Adds "scale", and a "note" if `auto` chose to standardise. */
void scale_describe(const Scale *scale, const Context *context, Value *result);

bool scale_pack(const Scale *scale, Buffer *out, Error *error);
bool scale_unpack(Scale *scale, ShoalText bytes, Error *error);
