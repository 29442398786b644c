#include "io/reader.h"

#include "base/text.h"
#include "methods/stats/plan.h"

/* A wrong --stats is the job's to refuse. */
static bool counts_values(const Settings *settings) {
    Plan plan;
    Error ignored;
    return plan_read(settings, &plan, &ignored) && (plan.needs.distinct || plan.needs.top);
}

ReadNeeds read_needs(const char *method, const Settings *settings) {
    bool samples = text_equal(text_of(method), text_of("sample"));
    bool stats = text_equal(text_of(method), text_of("stats"));
    return (ReadNeeds){
        .numbers = !samples,
        .texts = stats,
        .counts_values = stats && counts_values(settings),
        .records = samples,
        .group = settings->by ? settings->by : settings->truth,
        .time = settings->time,
        .weight = settings->weight,
    };
}
