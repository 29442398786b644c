/* `sample --rate`, whose rows go out as they come. */
#pragma once

#include "cli/run.h"

bool rate_attach(Run *run, Error *error);
