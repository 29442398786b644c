#include "tests/io/harness.h"

#include "base/random.h"
#include "io/timestamp.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

Test(times, spellings) {
    const double noon = 1709208000; /* 2024-02-29 12:00 UTC */
    const struct {
        const char *text, *format;
        double seconds;
    } cases[] = {
        {"2024-02-29T12:00:00Z", NULL, noon},
        {"2024-02-29 12:00:00.25", NULL, noon + 0.25},
        {"2024-02-29T17:30:00+05:30", NULL, noon},
        {"2024-02-29 04:00 -0800", NULL, noon},
        {"2024/2/29 12:00:00 UTC", NULL, noon},
        {"20240229T120000Z", NULL, noon},
        {"2024-02-29", NULL, noon - 43200},
        {"2024 2 29 12", NULL, noon},
        {"1709208000", NULL, noon},
        {"1709208000250", NULL, noon + 0.25},
        {"1709208000000000", NULL, noon},
        {"1709208000000000000", NULL, noon},
        {"1500", "ms", 1.5},
        {"29/02/2024 13.00.00 +0100", "%d/%m/%Y %H.%M.%S %z", noon},
        {"29 Feb 2024 12:00:00.5Z", "%d %b %Y %T.%fZ", noon + 0.5},
        {"1709208000", "%s", noon},
        {"2023-02-29T12:00:00", NULL, NAN},
        {"2024-13-01", NULL, NAN},
        {"2024-01-01T25:00:00", NULL, NAN},
        {"2024-01-01T10:00:00 PM", NULL, NAN},
        {"01/02/2024", NULL, NAN},
        {"inf", NULL, NAN},
        {"", NULL, NAN},
        {"31/02/2024", "%d/%m/%Y", NAN},
        {"01/02/2024 x", "%d/%m/%Y", NAN},
    };
    setenv("TZ", "EAST-9", 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double seconds;
        bool read = timestamp_parse(text_of(cases[i].text), cases[i].format, '.', &seconds);
        cr_expect(read ? seconds == cases[i].seconds : isnan(cases[i].seconds), "%s",
                  cases[i].text);
    }
}

Test(times, agree_with_the_c_library) {
    Random random = {1};
    for (int i = 0; i < 20000; i++) {
        time_t moment = (time_t)random_below(&random, 30000000000) - 15000000000;
        struct tm parts;
        char text[40];
        strftime(text, sizeof text, i % 2 ? "%FT%TZ" : "%Y/%m/%d %T", gmtime_r(&moment, &parts));
        double seconds;
        cr_assert(timestamp_parse(text_of(text), NULL, '.', &seconds) && seconds == (double)moment,
                  "%s", text);
    }
}

Test(times, in_columns) {
    static const Case cases[] = {
        {"y,m,d,h,a\n1970,1,2,1,5\n", "--time=y,m,d,h", "a|\n5|90000|\n"},
        {"d;t;a\n02/01/1970;01.00.00;5\n", "--time=d,t --time-format=%d/%m/%Y~%H.%M.%S",
         "a|\n5|90000|\n"},
        {"t,a\n02/01/1970,5\n", "--time=t",
         "error: line 2: column 't': '02/01/1970' is not an ISO 8601"},
        {"t,a\n1,5\n,6\n", "--time=t", "error: line 3: column 't': '' is a missing time"},
    };
    check_cases(cases, COUNT_OF(cases));
}
