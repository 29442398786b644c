#include "tests/fuzz/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzz_reading("{\"a\":1,\"g\":\"x\"}\n", "g", data, size);
}
