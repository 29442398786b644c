/* How a public function reports: each keeps an Error named `cause`, as the caller's may be NULL. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define GIVEN(condition)                                                                           \
    ((condition) || FAIL(&cause, SHOAL_BAD_CALL, "%s was given a NULL argument", __func__))

static inline ShoalStatus status_of(bool done, const Error *cause, ShoalError *error) {
    if (done) return SHOAL_OK;
    if (error) *error = *cause;
    return cause->status;
}

/* Gives the caller the buffer, or nothing after a failure. */
static inline ShoalStatus hand_over(bool done, Buffer *out, ShoalBytes *bytes, const Error *cause,
                                    ShoalError *error) {
    if (!done) buffer_free(out);
    if (bytes) *bytes = (ShoalBytes){(uint8_t *)out->data, out->length};
    return status_of(done, cause, error);
}
