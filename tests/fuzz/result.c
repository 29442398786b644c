/* A line that `shoal watch` reads, and all that the server makes of it. */
#include "serve/abridge.h"
#include "serve/metrics.h"
#include "serve/parse.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Buffer json = {0}, metrics = {0};
    Error error;
    Value *result = value_root(&arena);
    if (result_parse((ShoalText){(const char *)data, size}, result, &error)) {
        metrics_of_result(result, &metrics);
        value_write_json(result_abridge(result, &arena), &json);
        /* It goes into a script element. */
        if (memchr(json.data, '<', json.length)) abort();
    }
    buffer_free(&json);
    buffer_free(&metrics);
    arena_free(&arena);
    return 0;
}
