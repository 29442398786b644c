#include "cli/saved.h"

#include "cli/console.h"
#include "cli/file.h"
#include "cli/print.h"
#include "engine/checkpoint.h"
#include "engine/result.h"

bool saved_load(const char *path, size_t threads, Engine **engine, Error *error) {
    Buffer bytes = {0};
    *engine = NULL;
    bool done = file_read_state(path, &bytes, error);
    if (done && !engine_load(buffer_view(&bytes), threads, engine, error)) {
        error_prefix(error, "%s", path);
        done = false;
    }
    buffer_free(&bytes);
    return done;
}

bool saved_write(const char *path, Engine *engine, Error *error) {
    Buffer model = {0};
    bool done =
        engine_save_model(engine, &model, error) && file_replace(path, buffer_view(&model), error);
    buffer_free(&model);
    return done;
}

bool saved_print(const Call *call, Engine *engine, Error *error) {
    Arena arena = {0};
    Buffer out = {0};
    Value *result = value_root(&arena);
    bool done = engine_describe(engine, result, error);
    if (done) print_result(result, engine, (Printing){call->run.format, true, false}, &out);
    done = done && console_write(&out, error);
    buffer_free(&out);
    arena_free(&arena);
    return done;
}
