#pragma once

#include "base/buffer.h"

/* Writes "man", "markdown", "bash", "zsh" or "fish"; false for any other form. */
bool reference_write(const char *form, Buffer *out);
