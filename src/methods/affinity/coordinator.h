/* The coordinator's half of the method; see Method.advance. */
#pragma once

#include "methods/affinity/state.h"

bool affinity_advance(const Context *context, void *model, const View *view, bool settle,
                      Error *error);
