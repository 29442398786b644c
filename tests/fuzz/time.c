#include "io/timestamp.h"

#include <math.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const formats[] = {NULL, "ms", "%d/%m/%Y %T.%f%z", "%s"};
    if (size == 0) return 0;
    ShoalText text = {(const char *)data + 1, size - 1};
    double seconds;
    if (timestamp_parse(text, formats[data[0] % 4], '.', &seconds) && !isfinite(seconds)) abort();
    return 0;
}
