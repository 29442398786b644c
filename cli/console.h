/* Standard output and standard error, and the signals that stop a run. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdatomic.h>

/* Set by the first SIGINT, SIGTERM or SIGHUP. A second one ends the process at once. */
extern atomic_bool interrupted;
void console_catch_signals(void);

/* Writes the buffer to standard output and empties it. */
bool console_write(Buffer *buffer, Error *error);

/* Whether the last failure was only that the reader of standard output has gone, as `head` does. */
bool console_reader_left(void);

/* "shoal: ..." on standard error, with control characters made visible. */
void console_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Lines on a terminal's standard error, which the next output of any kind replaces. */
void console_status(const char *lines);
void console_clear_status(void);
