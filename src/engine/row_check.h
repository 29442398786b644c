/* What rows must be before a method sees them. */
#pragma once

#include "methods/method.h"

/* Seconds either side of 1970: 30,000 years, so that a pane's number always fits an integer. */
#define TIME_LIMIT 1e12

/* Refuses rows that lack an array that the job needs, or that break the conditions of a Batch. */
bool rows_check(const Context *context, const Method *method, const ShoalRows *rows, Error *error);

/* Only the numbers, as for labelling. */
bool rows_check_numbers(const Context *context, const ShoalRows *rows, Error *error);

size_t rows_count_incomplete(const Context *context, const ShoalRows *rows);
