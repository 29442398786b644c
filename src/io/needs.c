#include "io/reader.h"

#include "base/text.h"

#include <string.h>

ReadNeeds read_needs(const char *method, const Settings *settings) {
    bool samples = text_equal(text_of(method), text_of("sample"));
    bool stats = text_equal(text_of(method), text_of("stats"));
    const char *asked = stats && settings->stats ? settings->stats : "";
    return (ReadNeeds){
        .numbers = !samples,
        .texts = stats,
        .counts_values =
            strcasestr(asked, "distinct") || strcasestr(asked, "top") || strcasestr(asked, "all"),
        .records = samples,
        .group = settings->by ? settings->by : settings->truth,
        .time = settings->time,
        .weight = settings->weight,
    };
}
