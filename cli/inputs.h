/* Opening a run's files as feeds. */
#pragma once

#include "cli/resume.h"

bool inputs_open(Run *run, const Resumed *resumed, Error *error);

/* Passes on what the readers have to say and have not yet. */
void inputs_say_notes(Run *run);

/* The first input that has any columns sets them for all. */
const Reader *inputs_leader(const Run *run);
const ShoalColumns *inputs_columns(const Run *run);
