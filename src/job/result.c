/* The public API's results. */
#include "engine/result.h"

#include "job/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct ShoalResult {
    Arena arena;
    Value *root;
    Buffer json;
};

ShoalStatus shoal_result(ShoalJob *job, ShoalResult **result, ShoalError *error) {
    Error cause;
    if (!GIVEN(job && result)) return status_of(false, &cause, error);
    *result = NEW(ShoalResult, 1);
    if (*result) (*result)->root = value_root(&(*result)->arena);
    if (*result && engine_describe(job, (*result)->root, &cause)) return SHOAL_OK;
    if (!*result) (void)FAIL_MEMORY(&cause);
    shoal_result_free(*result);
    *result = NULL;
    return status_of(false, &cause, error);
}

void shoal_result_free(ShoalResult *result) {
    if (!result) return;
    arena_free(&result->arena);
    buffer_free(&result->json);
    free(result);
}

const char *shoal_result_json(ShoalResult *result) {
    if (!result) return NULL;
    if (!result->json.length) value_write_json(result->root, &result->json);
    if (result->json.failed) buffer_free(&result->json);
    return result->json.data;
}

static const Value *find(const ShoalResult *result, const char *format, va_list arguments) {
    char path[256];
    vsnprintf(path, sizeof path, format, arguments);
    return result ? value_find(result->root, path) : NULL;
}

double shoal_result_number(const ShoalResult *result, const char *path, ...) {
    va_list arguments;
    va_start(arguments, path);
    double number = value_find_number(find(result, path, arguments), "");
    va_end(arguments);
    return number;
}

size_t shoal_result_count(const ShoalResult *result, const char *path, ...) {
    va_list arguments;
    va_start(arguments, path);
    const Value *found = find(result, path, arguments);
    va_end(arguments);
    return found ? found->count : 0;
}

ShoalText shoal_result_text(const ShoalResult *result, const char *path, ...) {
    va_list arguments;
    va_start(arguments, path);
    const Value *found = find(result, path, arguments);
    va_end(arguments);
    return found && found->kind == VALUE_TEXT ? found->text : (ShoalText){0};
}
