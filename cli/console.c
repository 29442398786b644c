#include "cli/console.h"

#include "base/text.h"
#include "base/wire.h"
#include "cli/file.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

atomic_bool interrupted;
static bool reader_left;
static size_t status_lines;

static void interrupt(int number) {
    (void)number;
    atomic_store(&interrupted, true);
}

void console_catch_signals(void) {
    struct sigaction action = {.sa_handler = interrupt, .sa_flags = (int)SA_RESETHAND}, before;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Under nohup, a hang-up stays ignored. */
    if (sigaction(SIGHUP, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

bool console_write(Buffer *buffer, Error *error) {
    if (buffer->failed) return FAIL_MEMORY(error);
    if (buffer->length) console_clear_status();
    bool done = file_write(STDOUT_FILENO, buffer_view(buffer), "standard output", error);
    reader_left = !done && errno == EPIPE;
    buffer_clear(buffer);
    return done;
}

bool console_reader_left(void) {
    return reader_left;
}

void console_say(const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    Buffer visible = {0};
    text_write_visible(text_of(message), &visible);
    console_clear_status();
    fprintf(stderr, "shoal: %s\n", visible.failed ? "out of memory" : buffer_view(&visible).bytes);
    buffer_free(&visible);
}

void console_clear_status(void) {
    if (status_lines > 1) fprintf(stderr, "\033[%zuA", status_lines - 1);
    if (status_lines) fputs("\r\033[J", stderr);
    status_lines = 0;
}

void console_status(const char *lines) {
    console_clear_status();
    status_lines = 1;
    for (const char *next = lines; *next; next++) status_lines += *next == '\n';
    /* With wrapping off, a long line still takes one row of the screen. */
    fprintf(stderr, "\033[?7l%s\033[?7h", lines);
}
