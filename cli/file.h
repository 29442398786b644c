/* Whole files in and out. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* All of the bytes, or a failure that leaves errno set. */
bool file_write(int descriptor, ShoalText bytes, const char *name, Error *error);

/* Reads a model or a checkpoint whole. Of any other file, which may be huge, it reads only the
 * start. */
bool file_read_state(const char *path, Buffer *content, Error *error);

/* Replaces a file in one step: after a crash or a full disk it is either the old one or the new. */
bool file_replace(const char *path, ShoalText bytes, Error *error);

/* Fails now if file_replace would fail later for want of a folder or of permission. */
bool file_check_writable(const char *path, Error *error);

/* Whether two paths name one regular file. "-" is standard input. */
bool file_same(const char *a, const char *b);
