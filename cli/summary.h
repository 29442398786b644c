/* A result as people read it: a headline and tables. */
#pragma once

#include "base/value.h"

void print_summary(const Value *result, Buffer *out);

/* An object for each cluster: its id and weight, then the first columns of `field` by name. */
Value *cluster_entries(const Value *result, const char *field, size_t most_columns, Arena *arena);
