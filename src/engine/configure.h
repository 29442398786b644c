/* From options and columns to a checked engine. */
#pragma once

#include "engine/engine.h"

/* The registered methods, then NULL. */
extern const Method *const methods[];

/* Finds the method, and refuses options that cannot go together. */
bool settings_check(const Settings *settings, const Method **method, Error *error);

bool engine_configure(Engine *engine, const char *const *options, const ShoalColumns *columns,
                      Error *error);

/* Refuses options or columns whose summaries could not be merged with the engine's, and says which
 * differ. `options` is as in Engine. */
bool engine_matches(const Engine *engine, const char *const *options, const ShoalColumns *columns,
                    Error *error);

/* The value of an option in such a list, or NULL. */
const char *options_value(const char *const *options, const char *name);
