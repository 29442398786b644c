#include "cli/file.h"

#include "engine/envelope.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_BLOCK = 1 << 16 };

bool file_write(int descriptor, ShoalText bytes, const char *name, Error *error) {
    while (bytes.length) {
        ssize_t written = write(descriptor, bytes.bytes, bytes.length);
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) return FAIL_ERRNO(error, "write", name);
        bytes = (ShoalText){bytes.bytes + written, bytes.length - (size_t)written};
    }
    return true;
}

bool file_read_state(const char *path, Buffer *content, Error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file) return FAIL_ERRNO(error, "open", path);
    size_t got;
    do {
        char *room = buffer_room(content, READ_BLOCK);
        got = room ? fread(room, 1, READ_BLOCK, file) : 0;
        if (room) buffer_advance(content, got);
    } while (got && envelope_begins(buffer_view(content)));
    bool done = !ferror(file) || FAIL_ERRNO(error, "read", path);
    fclose(file);
    return done && (!content->failed || FAIL_MEMORY(error));
}

static const char *folder_of(const char *path, char space[PATH_MAX]) {
    snprintf(space, PATH_MAX, "%s", path);
    return dirname(space);
}

static void sync_folder(const char *path) {
    char space[PATH_MAX];
    int folder = open(folder_of(path, space), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return;
    fsync(folder);
    close(folder);
}

static bool write_new(const char *path, int flags, mode_t mode, ShoalText bytes, const char *name,
                      Error *error) {
    int descriptor = open(path, O_WRONLY | O_CLOEXEC | flags, mode);
    if (descriptor < 0) return FAIL_ERRNO(error, "write", name);
    bool done = file_write(descriptor, bytes, name, error) &&
                (fsync(descriptor) == 0 || errno == EINVAL || FAIL_ERRNO(error, "write", name));
    close(descriptor);
    return done;
}

bool file_replace(const char *path, ShoalText bytes, Error *error) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    /* A device or a pipe cannot be renamed over. */
    if (exists && !S_ISREG(old.st_mode)) return write_new(path, 0, 0, bytes, path, error);
    char resolved[PATH_MAX], draft[PATH_MAX + 16];
    const char *target = exists && realpath(path, resolved) ? resolved : path;
    snprintf(draft, sizeof draft, "%s.writing", target);
    unlink(draft);
    bool done = write_new(draft, O_CREAT | O_EXCL, exists ? old.st_mode & 0777 : 0666, bytes, path,
                          error) &&
                (rename(draft, target) == 0 || FAIL_ERRNO(error, "write", path));
    if (done) sync_folder(target);
    else unlink(draft);
    return done;
}

bool file_check_writable(const char *path, Error *error) {
    struct stat status;
    char space[PATH_MAX];
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return FAIL(error, SHOAL_IO_FAILED, "cannot write %s: it is a folder", path);
    const char *needed = exists && !S_ISREG(status.st_mode) ? path : folder_of(path, space);
    return access(needed, W_OK) == 0 || FAIL_ERRNO(error, "write", path);
}

static bool identify(const char *path, struct stat *status) {
    int failed = strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, status) : stat(path, status);
    return !failed && S_ISREG(status->st_mode);
}

bool file_same(const char *a, const char *b) {
    struct stat first, second;
    return identify(a, &first) && identify(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}
