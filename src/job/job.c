/* The public API's jobs: checks on what callers pass, around the engine. */
#include "engine/checkpoint.h"
#include "engine/epoch.h"
#include "engine/report.h"
#include "engine/result.h"
#include "engine/row_check.h"
#include "job/status.h"

#include <stdlib.h>

const char *shoal_version(void) {
    return SHOAL_VERSION;
}

void shoal_bytes_free(ShoalBytes *bytes) {
    if (!bytes) return;
    free(bytes->data);
    *bytes = (ShoalBytes){0};
}

static bool named(const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!names || !names[i]) return false;
    return true;
}

ShoalStatus shoal_job_new(const char *const *options, const ShoalColumns *columns, ShoalJob **job,
                          ShoalError *error) {
    static const char *const none[] = {NULL};
    Error cause;
    if (job) *job = NULL;
    bool done = GIVEN(job && columns) &&
                GIVEN(named(columns->numbers, columns->number_count) &&
                      named(columns->texts, columns->text_count)) &&
                engine_new(options ? options : none, columns, job, &cause);
    return status_of(done, &cause, error);
}

void shoal_job_free(ShoalJob *job) {
    engine_free(job);
}

const ShoalColumns *shoal_job_columns(const ShoalJob *job) {
    return job ? &job->context.columns : NULL;
}

ShoalStatus shoal_feed(ShoalJob *job, const char *name, size_t *feed, ShoalError *error) {
    Error cause;
    bool done = GIVEN(job && name && feed) && engine_local_feed(job, name, feed, &cause);
    return status_of(done, &cause, error);
}

static bool has_feed(const Engine *engine, size_t feed, Error *error) {
    if (feed < engine->locals.count) return engine_usable(engine, error);
    return FAIL(error, SHOAL_BAD_CALL, "there is no feed %zu; add one with shoal_feed", feed);
}

ShoalStatus shoal_push(ShoalJob *job, size_t feed, const ShoalRows *rows, ShoalError *error) {
    Error cause;
    bool done = GIVEN(job && rows) && has_feed(job, feed, &cause) &&
                rows_check(&job->context, job->method, rows, &cause) &&
                engine_push(job, feed, rows, &cause);
    return status_of(done, &cause, error);
}

ShoalStatus shoal_feed_end(ShoalJob *job, size_t feed, bool retires, ShoalError *error) {
    Error cause;
    bool done = GIVEN(job) && has_feed(job, feed, &cause) &&
                engine_end_feed(job, feed, retires ? FEED_RETIRED : FEED_ENDED, &cause);
    return status_of(done, &cause, error);
}

ShoalStatus shoal_assign(ShoalJob *job, const ShoalRows *rows, ShoalLabel *labels,
                         ShoalError *error) {
    Error cause;
    bool done = GIVEN(job && rows && labels) && rows_check_numbers(&job->context, rows, &cause) &&
                engine_assign(job, rows, labels, &cause);
    return status_of(done, &cause, error);
}

ShoalStatus shoal_save_checkpoint(ShoalJob *job, ShoalBytes *bytes, ShoalError *error) {
    Error cause;
    Buffer out = {0};
    bool done = GIVEN(job && bytes) && engine_save_checkpoint(job, (ShoalText){0}, &out, &cause);
    return hand_over(done, &out, bytes, &cause, error);
}

ShoalStatus shoal_save_model(ShoalJob *job, ShoalBytes *bytes, ShoalError *error) {
    Error cause;
    Buffer out = {0};
    bool done = GIVEN(job && bytes) && engine_save_model(job, &out, &cause);
    return hand_over(done, &out, bytes, &cause, error);
}

ShoalStatus shoal_load(const void *data, size_t length, size_t threads, ShoalJob **job,
                       ShoalError *error) {
    Error cause;
    bool done = GIVEN(job && (data || !length)) &&
                engine_load((ShoalText){data, length}, threads, job, &cause);
    return status_of(done, &cause, error);
}

ShoalStatus shoal_report(ShoalJob *job, const char *name, ShoalReportKind kind, ShoalBytes *bytes,
                         ShoalError *error) {
    Error cause;
    Buffer out = {0};
    bool done = GIVEN(job && name && bytes) && engine_report(job, name, kind, &out, &cause);
    return hand_over(done, &out, bytes, &cause, error);
}

ShoalStatus shoal_feedback(ShoalJob *job, ShoalBytes *bytes, ShoalError *error) {
    Error cause;
    Buffer out = {0};
    bool done = GIVEN(job && bytes) && engine_feedback(job, &out, &cause);
    return hand_over(done, &out, bytes, &cause, error);
}

ShoalStatus shoal_receive(ShoalJob *job, const void *data, size_t length, ShoalError *error) {
    Error cause;
    bool done =
        GIVEN(job && (data || !length)) && engine_receive(job, (ShoalText){data, length}, &cause);
    return status_of(done, &cause, error);
}

ShoalStatus shoal_advance(ShoalJob *job, ShoalError *error) {
    Error cause;
    bool done = GIVEN(job) && engine_usable(job, &cause) && engine_advance(job, &cause);
    return status_of(done, &cause, error);
}
