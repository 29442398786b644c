#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_set(Error *error, ShoalStatus status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error->status = status;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void error_prefix(Error *error, const char *format, ...) {
    Error cause = *error;
    char context[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    error_set(error, cause.status, "%s: %s", context, cause.message);
}

void error_set_errno(Error *error, const char *action, const char *object) {
    char space[128];
    int cause = errno;
    error_set(error, cause == ENOMEM ? SHOAL_NO_MEMORY : SHOAL_IO_FAILED, "cannot %s %s: %s",
              action, object, strerror_r(cause, space, sizeof space));
}
