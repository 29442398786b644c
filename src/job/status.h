/* How a public function reports: each keeps an Error named `cause`, as the caller's may be NULL. */
#pragma once

#include "base/error.h"

#define GIVEN(condition)                                                                           \
    ((condition) || FAIL(&cause, SHOAL_BAD_CALL, "%s was given a NULL argument", __func__))

static inline ShoalStatus status_of(bool done, const Error *cause, ShoalError *error) {
    if (done) return SHOAL_OK;
    if (error) *error = *cause;
    return cause->status;
}
