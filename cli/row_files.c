#include "cli/row_files.h"

#include "cli/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/wire.h"

enum { WAITING_BYTES = 1 << 16 };

static const char *name_of(const RowFile *file) {
    return file->path ? file->path : "a temporary file of labels";
}

static int open_temporary(void) {
    FILE *stream = tmpfile();
    if (!stream) return -1;
    int descriptor = dup(fileno(stream));
    fclose(stream);
    return descriptor;
}

static bool cut_back(const RowFile *file, Error *error) {
    struct stat status;
    if (fstat(file->descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return true;
    if ((uint64_t)status.st_size < file->length)
        return FAIL(error, SHOAL_BAD_STATE,
                    "%s has lost rows since the checkpoint; remove the checkpoint to start again",
                    name_of(file));
    off_t length = (off_t)file->length;
    return (ftruncate(file->descriptor, length) == 0 &&
            lseek(file->descriptor, length, SEEK_SET) == length) ||
           FAIL_ERRNO(error, "write", name_of(file));
}

bool row_files_open(RowFiles *files, Error *error) {
    while (files->opened < files->count) {
        RowFile *file = &files->files[files->opened];
        bool part = files->joined && files->opened;
        file->descriptor =
            file->path ? open(file->path, (part ? O_RDWR : O_WRONLY) | O_CREAT | O_CLOEXEC, 0666)
                       : open_temporary();
        if (file->descriptor < 0) return FAIL_ERRNO(error, "write", name_of(file));
        files->opened++;
        if (!cut_back(file, error)) return false;
        if (!file->length && !part)
            label_write_header(&files->style, files->header, &file->waiting);
    }
    return true;
}

static bool flush(RowFile *file, size_t least, Error *error) {
    if (file->waiting.failed) return FAIL_MEMORY(error);
    if (file->waiting.length < least) return true;
    if (!file_write(file->descriptor, buffer_view(&file->waiting), name_of(file), error))
        return false;
    file->length += file->waiting.length;
    buffer_clear(&file->waiting);
    return true;
}

bool row_files_label(RowFiles *files, size_t input, const ShoalRows *rows, const ShoalLabel *labels,
                     Error *error) {
    if (!files->count) return true;
    RowFile *file = &files->files[files->joined ? input : 0];
    label_write_rows(&files->style, rows, labels, &file->waiting);
    return flush(file, WAITING_BYTES, error);
}

bool row_files_route(RowFiles *files, const ShoalRows *rows, const ShoalLabel *labels,
                     Error *error) {
    for (size_t row = 0; files->count && row < rows->count; row++) {
        RowFile *file = &files->files[labels[row].node];
        label_write_row(&files->style, rows->records[row], &labels[row], &file->waiting);
        if (!flush(file, WAITING_BYTES, error)) return false;
    }
    return true;
}

bool row_files_flush(RowFiles *files, Error *error) {
    for (size_t i = 0; i < files->opened; i++)
        if (!flush(&files->files[i], 0, error)) return false;
    return true;
}

bool row_files_sync(RowFiles *files, Arena *arena, uint64_t **lengths, Error *error) {
    *lengths = ARENA_NEW(arena, uint64_t, files->count);
    if (!*lengths) return FAIL_MEMORY(error);
    if (!row_files_flush(files, error)) return false;
    for (size_t i = 0; i < files->count; i++) {
        const RowFile *file = &files->files[i];
        if (i < files->opened && fdatasync(file->descriptor) != 0 && errno != EINVAL)
            return FAIL_ERRNO(error, "write", name_of(file));
        (*lengths)[i] = file->length;
    }
    return true;
}

static bool append_part(RowFile *whole, const RowFile *part, Error *error) {
    for (off_t done = 0; (uint64_t)done < part->length;) {
        char *room = buffer_room(&whole->waiting, WAITING_BYTES);
        if (!room) return FAIL_MEMORY(error);
        ssize_t got = pread(part->descriptor, room, WAITING_BYTES, done);
        if (got <= 0) return FAIL_ERRNO(error, "read", name_of(part));
        buffer_advance(&whole->waiting, (size_t)got);
        if (!flush(whole, 0, error)) return false;
        done += got;
    }
    return true;
}

bool row_files_finish(RowFiles *files, Error *error) {
    if (!row_files_flush(files, error)) return false;
    for (size_t i = 1; files->joined && i < files->count; i++)
        if (!append_part(files->files, &files->files[i], error)) return false;
    return true;
}

void row_files_close(RowFiles *files) {
    for (size_t i = 0; i < files->opened; i++) {
        close(files->files[i].descriptor);
        buffer_free(&files->files[i].waiting);
    }
}
