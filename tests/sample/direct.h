/* The method without the engine, for what the public API does not reach. */
#pragma once

#include "methods/method.h"
#include "tests/sample/support.h"

extern const Method sample_method;

#define ASSERT_DONE(call)                                                                          \
    do {                                                                                           \
        Error error = {0};                                                                         \
        if (!(call)) cr_assert_fail("%s", error.message);                                          \
    } while (0)

/* A summary of a population's rows from `first` on, as the first rows of a feed. */
void *summarise(const Context *context, uint64_t feed, const Population *population, size_t first,
                size_t end);
void merge_into(const Context *context, void *summary, const void *part);

/* The result of one summary, in the arena. */
Value *describe(const Context *context, const void *summary, Arena *arena);

/* As JSON. Release it with free. */
char *describe_as_text(const Context *context, const void *summary);
