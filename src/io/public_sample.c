#include "io/public_sample.h"

#include "engine/result.h"
#include "io/record.h"
#include "job/status.h"
#include "shoal/read.h"

#include <stdlib.h>

static const char WEIGHT_COLUMN[] = "sampling_weight";

static void write_row(const Context *context, RecordStyle style, ShoalText record, double weight,
                      Buffer *out) {
    const Value cell = {.kind = VALUE_NUMBER, .key = WEIGHT_COLUMN, .number = weight};
    if (context->settings.add_weight) record_write(style, record, &cell, 1, out);
    else buffer_append(out, record.bytes, record.length);
}

void sample_write(const ShoalJob *job, const Value *result, Buffer *out) {
    const Context *context = &job->context;
    const char *header = context->columns.header;
    RecordStyle style = record_style_of(header);
    if (header && context->settings.add_weight)
        record_write_header(style, header, &(Value){.key = WEIGHT_COLUMN}, 1, out);
    else if (header) buffer_text(out, header);
    if (!result || context->settings.rate > 0) return;
    FOR_EACH_VALUE (row, value_find(result, "sample"))
        write_row(context, style, value_find(row, "record")->text, value_find_number(row, "weight"),
                  out);
}

bool sample_write_kept(const ShoalJob *job, size_t feed, const ShoalRows *rows, Buffer *out,
                       Error *error) {
    ShoalPick *picks = reallocarray(NULL, MAX(rows->count, 1), sizeof *picks);
    if (!picks) return FAIL_MEMORY(error);
    size_t count;
    bool done = shoal_kept(job, feed, rows, picks, &count, error) == SHOAL_OK;
    RecordStyle style = record_style_of(job->context.columns.header);
    for (size_t i = 0; i < count; i++)
        write_row(&job->context, style, rows->records[picks[i].index], picks[i].weight, out);
    free(picks);
    return done && (!out->failed || FAIL_MEMORY(error));
}

static bool write_held(ShoalJob *job, Buffer *out, Error *error) {
    if (!job->method->keeps_records) return FAIL(error, SHOAL_BAD_CALL, "this job is not a sample");
    Arena arena = {0};
    Value *result = value_root(&arena);
    bool done = engine_describe(job, result, error);
    if (done) sample_write(job, result, out);
    arena_free(&arena);
    return done && (!out->failed || FAIL_MEMORY(error));
}

ShoalStatus shoal_write_sample(ShoalJob *job, ShoalBytes *text, ShoalError *error) {
    Error cause;
    Buffer out = {0};
    bool done = GIVEN(job && text) && write_held(job, &out, &cause);
    return hand_over(done, &out, text, &cause, error);
}

ShoalStatus shoal_write_kept(const ShoalJob *job, size_t feed, const ShoalRows *rows,
                             ShoalBytes *text, ShoalError *error) {
    Error cause;
    Buffer out = {0};
    bool done = GIVEN(job && rows && text && (rows->records || !rows->count)) &&
                sample_write_kept(job, feed, rows, &out, &cause);
    return hand_over(done, &out, text, &cause, error);
}
