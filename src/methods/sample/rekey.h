/* Readies a saved sample for a merge with others that may share its seed and its feeds' names. */
#pragma once

#include "base/context.h"
#include "base/error.h"

/* Gives a summary's feeds identities that depend on `salt`, and its rows fresh keys, distributed
 * as the lowest keys of all the rows that it has seen. Summaries rekeyed with different salts
 * merge into one uniform sample, which may be rekeyed and merged again.
 *
 * The summary must be a whole report: all of a job's parts merged, and not trimmed. Under a
 * sliding window of time the keys stay, because they also say which rows outlast which. */
bool sample_rekey(const Context *context, void *state, uint64_t salt, Error *error);
