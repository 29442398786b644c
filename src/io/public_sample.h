/* A sample's rows as text, for the command and the public API alike. */
#pragma once

#include "base/error.h"
#include "base/value.h"

/* The header, and the rows in the sample's `result`, which may be NULL. */
void sample_write(const ShoalJob *job, const Value *result, Buffer *out);

/* The rows that a sample at a rate keeps of the block last pushed to the feed. */
bool sample_write_kept(const ShoalJob *job, size_t feed, const ShoalRows *rows, Buffer *out,
                       Error *error);
