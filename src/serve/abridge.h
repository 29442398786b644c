#pragma once

#include "base/value.h"

/* A result small enough to send many times a second. Its long lists are cut short, and an added
 * object "cut" gives their whole lengths. It shares nodes with the original, and is NULL when
 * memory runs out. */
Value *result_abridge(const Value *result, Arena *arena);
