/* Saving a whole engine, and opening what was saved. */
#pragma once

#include "engine/stored.h"

/* `driver` is kept for whoever feeds the engine, and comes back in Opened.state. */
bool engine_save_checkpoint(Engine *engine, ShoalText driver, Buffer *out, Error *error);
bool engine_save_model(Engine *engine, Buffer *out, Error *error);

/* Makes the engine that any kind of state describes. `threads` is 0 for all cores. */
bool engine_restore(const Opened *opened, size_t threads, Engine **engine, Error *error);
bool engine_load(ShoalText bytes, size_t threads, Engine **engine, Error *error);
