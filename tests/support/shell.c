#include "tests/support/shell.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* Criterion gives each test its own process. */
static Arena texts;
static char *folder;

static const char *keep(Buffer *buffer) {
    const char *text = arena_copy(&texts, buffer->data, buffer->length);
    buffer_free(buffer);
    return text;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name) {
    if (!folder) {
        static char pattern[] = "/tmp/shoal-test-XXXXXX";
        folder = mkdtemp(pattern);
        cr_assert(folder);
        atexit(remove_folder);
    }
    Buffer path = {0};
    buffer_printf(&path, "%s/%s", folder, name);
    return keep(&path);
}

const char *scratch_write(const char *name, const char *content) {
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(content, file) >= 0 && fclose(file) == 0, "cannot write %s", path);
    return path;
}

const char *scratch_read(const char *name) {
    FILE *file = fopen(scratch_path(name), "r");
    cr_assert(file, "cannot read %s", name);
    Buffer content = {0};
    char block[4096];
    for (size_t got; (got = fread(block, 1, sizeof block, file));)
        buffer_append(&content, block, got);
    fclose(file);
    return keep(&content);
}

static Outcome run_script(const char *format, va_list arguments) {
    char *body;
    cr_assert(vasprintf(&body, format, arguments) >= 0);
    /* Criterion cannot start under ThreadSanitizer, so there only the command is swapped. */
    const char *other = getenv("SHOAL_UNDER_TEST");
    Buffer script = {0};
    buffer_printf(&script,
                  "cd '%s'; exec >.out 2>.err </dev/null; set -o pipefail; SOURCE='%s'\n"
                  "PATH=$(dirname '%s'):$PATH; unset BXFI_MAP; %s",
                  scratch_path(""), SHOAL_SOURCE_DIR, other ? other : SHOAL_COMMAND, body);
    free(body);
    char *words[] = {"bash", "-c", (char *)keep(&script), NULL};
    pid_t child;
    int status;
    cr_assert(posix_spawnp(&child, "bash", NULL, NULL, words, environ) == 0);
    cr_assert(waitpid(child, &status, 0) == child);
    return (Outcome){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                     scratch_read(".out"), scratch_read(".err")};
}

Outcome shell(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Outcome outcome = run_script(format, arguments);
    va_end(arguments);
    return outcome;
}

const char *shell_ok(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Outcome outcome = run_script(format, arguments);
    va_end(arguments);
    cr_assert(outcome.status == 0, "status %d from: %s\n%s%s", outcome.status, format, outcome.out,
              outcome.err);
    return outcome.out;
}
