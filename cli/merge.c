/* Models saved apart, as one. */
#include "base/random.h"
#include "cli/file.h"
#include "cli/saved.h"
#include "engine/checkpoint.h"
#include "engine/configure.h"
#include "engine/epoch.h"
#include "engine/report.h"
#include "methods/sample/rekey.h"

#include <stdio.h>

static bool absorb(Engine *merged, Engine *part, const char *name, uint64_t salt, Error *error) {
    Feed *report = feed_new(name, 1);
    if (!report) return FAIL_MEMORY(error);
    bool done = engine_matches(merged, part->options, &part->context.columns, error) &&
                report_fill(report, part, SHOAL_REPORT_WHOLE, error);
    /* A window of time has several panes, whose keys must stay comparable. */
    if (done && part->method->keeps_records && report->sites->count == 1)
        done = sample_rekey(&part->context, report->sites->panes->summary, salt, error);
    done = done && engine_absorb(merged, report, error);
    feed_free(report, part->method);
    return done;
}

static bool merge_file(const Call *call, size_t number, Engine **merged, Error *error) {
    const char *path = call->words[number];
    for (size_t earlier = 0; earlier < number; earlier++)
        if (file_same(path, call->words[earlier]))
            return FAIL(error, SHOAL_BAD_CALL, "%s is given twice", path);
    Engine *part;
    if (!saved_load(path, 0, &part, error)) return false;
    /* Sites stand in order of name, and so in the order of the files. */
    char name[1024];
    int digits = snprintf(NULL, 0, "%zu", call->word_count);
    snprintf(name, sizeof name, "%0*zu %s", digits, number + 1, path);
    bool done =
        (*merged || engine_new(part->options, &part->context.columns, merged, error)) &&
        absorb(*merged, part, name, hash_pair(call->settings.seed ^ part->rows, number), error);
    if (!done) error_prefix(error, "cannot merge %s", path);
    engine_free(part);
    return done;
}

bool merge_command(Call *call, Error *error) {
    if (!call->word_count)
        return FAIL(error, SHOAL_BAD_CALL, "merge needs models, each from --save MODEL");
    Engine *merged = NULL;
    bool done = true;
    for (size_t i = 0; done && i < call->word_count; i++)
        done = merge_file(call, i, &merged, error);
    if (done) merged->context.settings.add_weight |= call->settings.add_weight;
    done = done && engine_advance(merged, error);
    done = done && (!call->run.save || saved_write(call->run.save, merged, error)) &&
           saved_print(call, merged, error);
    engine_free(merged);
    return done;
}
