/* Running the real command from a test. */
#pragma once

typedef struct Outcome {
    int status; /* the exit status, or 128 plus a signal's number */
    const char *out, *err;
} Outcome;

/* Runs a bash script in the test's own empty folder, where `shoal` is the command under test and
 * $SOURCE is the checkout. The texts last until the test ends. */
Outcome shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same, but asserts that it succeeds, and gives its standard output. */
const char *shell_ok(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The path of a file in the test's folder, which is removed when the test ends. */
const char *scratch_path(const char *name);
const char *scratch_write(const char *name, const char *content);
const char *scratch_read(const char *name);

#define ASSERT_CONTAINS(text, part)                                                                \
    do {                                                                                           \
        const char *whole = (text);                                                                \
        cr_assert(strstr(whole, (part)), "'%s' is not in: %s", (part), whole);                     \
    } while (0)
