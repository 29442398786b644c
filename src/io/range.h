/* Cutting a plain file into ranges of whole rows, and reading one of them. */
#pragma once

#include "io/reader.h"

/* The start of a row at or after `offset`, or 0 if none can be told. */
bool range_find_edge(const Reader *reader, uint64_t offset, uint64_t *edge, Error *error);

/* Narrows a newly opened reader of one file. Each bound is an edge, or 0 for the file's own. */
bool range_limit(Reader *reader, uint64_t start, uint64_t end, Error *error);

/* A range counts lines from its own start. This makes a failure name the file's line instead. */
void range_correct_line(const Reader *reader, uint64_t start, Error *error);
