/* Resuming a sound file from any saved position. */
#include "tests/fuzz/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char rows[] = "a,b\n1,\"x\ny\"\r\n2,z\n3,w";
    char path[PATH_SIZE];
    int file = memory_file(rows, NULL, 0, path);
    ReaderSetup setup = {.paths = (const char *[]){path, path},
                         .path_count = 2,
                         .options = &(ReadOptions){0},
                         .needs = {.numbers = true, .records = true},
                         .position = {(const char *)data, size},
                         .pool = pool_new(1)};
    digest_file(&setup);
    pool_free(setup.pool);
    close(file);
    return 0;
}
