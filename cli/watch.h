/* `shoal watch`: the dashboard for results that were made elsewhere and written as JSON lines. */
#pragma once

#include "cli/call.h"

bool watch_command(Call *call, Error *error);
