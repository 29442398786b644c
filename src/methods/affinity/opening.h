/* A site's first rows, before any has been pooled. */
#pragma once

#include "methods/affinity/compress.h"

/* Leaves a site alone that holds more than single rows. `done` says that no messages need pass yet.
 * False when memory runs out. */
bool open_site(const Work *work, size_t budget, bool *done);
