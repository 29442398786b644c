/* How well labels agree with known classes: the option `truth`. The first four functions make a
 * StateType. */
#pragma once

#include "base/context.h"
#include "base/value.h"

enum { MOST_CLASSES = 2000 };

void *agreement_create(const Context *context);
void agreement_destroy(void *state);
bool agreement_pack(const Context *context, const void *state, Buffer *out, Error *error);
bool agreement_unpack(const Context *context, void *state, ShoalText bytes, Error *error);

/* Scores rows whose `groups` are their classes. A row without a class or a cluster is left out.
 * More than MOST_CLASSES classes are refused as SHOAL_BAD_DATA. */
bool agreement_update(const Context *context, void *state, const ShoalRows *rows,
                      const ShoalLabel *labels, Error *error);

/* Adds another site's scores. */
bool agreement_merge(const Context *context, void *state, const void *other, Error *error);

/* Adds "truth": {rows, ari, nmi, purity, accuracy, recent: {the same}}. The recent rows are between
 * a half and the whole of a window of rows, or of 5,000. */
bool agreement_describe(const Context *context, const void *state, Value *result, Error *error);
