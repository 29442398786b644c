/* One sparse column can cost a clusterer most of its rows. This finds the column, and says so. */
#pragma once

#include "cli/run.h"

bool gaps_attach(Run *run, Error *error);
