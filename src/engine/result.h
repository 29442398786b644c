#pragma once

#include "engine/engine.h"

/* Adds the result so far to an empty object. */
bool engine_describe(Engine *engine, Value *result, Error *error);

/* Adds "columns": the names of the numbers, then of the texts. */
void describe_columns(const ShoalColumns *columns, Value *result);

/* Labels rows by the settled model without learning from them. */
bool engine_assign(Engine *engine, const ShoalRows *rows, ShoalLabel *labels, Error *error);
