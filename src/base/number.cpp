#include "base/number.h"

#include <charconv>
#include <cmath>
#include <cstdint>
#include <fast_float/fast_float.h>

size_t number_format(double number, char *text) {
    char *end = text + NUMBER_TEXT_SIZE;
    // A count stays 1000000, where the shortest form is 1e+06.
    bool whole = std::fabs(number) < 1e15 && number == std::trunc(number);
    auto written = whole ? std::to_chars(text, end, static_cast<int64_t>(number))
                         : std::to_chars(text, end, number);
    return static_cast<size_t>(written.ptr - text);
}

size_t number_format_rounded(double number, int digits, char *text) {
    auto written =
        std::to_chars(text, text + NUMBER_TEXT_SIZE, number, std::chars_format::general, digits);
    return static_cast<size_t>(written.ptr - text);
}

size_t number_parse(const char *text, size_t length, char decimal_mark, double *number) {
    size_t plus = length > 1 && text[0] == '+' && text[1] != '-' ? 1 : 0;
    fast_float::parse_options options(fast_float::chars_format::general, decimal_mark);
    auto read = fast_float::from_chars_advanced(text + plus, text + length, *number, options);
    return read.ec == std::errc::invalid_argument ? 0 : static_cast<size_t>(read.ptr - text);
}
