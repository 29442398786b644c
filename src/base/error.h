/* A function that can fail returns false and fills in an Error. */
#pragma once

#include "shoal/shoal.h"

typedef ShoalError Error;

void error_set(Error *error, ShoalStatus status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Puts context, such as a file's name, before the message. */
void error_prefix(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define FAIL(error, status, ...) (error_set((error), (status), __VA_ARGS__), false)
#define FAIL_MEMORY(error) FAIL((error), SHOAL_NO_MEMORY, "out of memory")
#define FAIL_DAMAGED(error, what) FAIL((error), SHOAL_BAD_STATE, "%s is damaged", (what))

/* Reports errno after a failed call, as in "cannot write out.csv: No space left on device". */
void error_set_errno(Error *error, const char *action, const char *object);
#define FAIL_ERRNO(error, action, object) (error_set_errno((error), (action), (object)), false)
