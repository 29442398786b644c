/* Figures in Prometheus's text format. */
#pragma once

#include "base/value.h"

/* From a result, and from the status that viewers are sent. */
void metrics_of_result(const Value *result, Buffer *out);
void metrics_of_status(const Value *status, Buffer *out);
