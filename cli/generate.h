/* Made-up streams whose clusters are known. */
#pragma once

#include "cli/call.h"

bool generate_command(Call *call, Error *error);

/* Writes one kind as CSV. `rows_per_second` is 0 for as fast as it can. */
bool generate_write(const char *kind, const Call *call, int descriptor, double rows_per_second,
                    Error *error);

bool demo_command(Call *call, Error *error);
