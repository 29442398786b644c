/* A result that was written elsewhere, read back into a tree by way of simdjson. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "base/error.h"
#include "base/value.h"

/* Fills in an object from value_root. The line must hold an object with a number "rows". */
bool result_parse(ShoalText line, Value *result, Error *error);

#ifdef __cplusplus
}
#endif
