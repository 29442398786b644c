/* shoal.h for Java. */
#include "base/error.h"
#include "base/text.h"
#include "flink/jni/crossing.h"

/* Rows.java reads these in place. */
_Static_assert(sizeof(ShoalLabel) == 32 && offsetof(ShoalLabel, distance) == 8 &&
                   offsetof(ShoalLabel, column) == 16 && offsetof(ShoalLabel, node) == 20 &&
                   offsetof(ShoalLabel, outlier) == 24,
               "the layout of a label");
_Static_assert(sizeof(ShoalPick) == 16 && offsetof(ShoalPick, weight) == 8, "the layout of a pick");

NATIVE(jlong, jobNew, jbyteArray options, jbyteArray numbers, jbyteArray texts, jbyteArray header) {
    Crossing crossing = CROSSING;
    ShoalColumns columns = {.header = take_text(&crossing, header).bytes};
    columns.numbers = take_list(&crossing, numbers, &columns.number_count);
    columns.texts = take_list(&crossing, texts, &columns.text_count);
    const char *const *list = take_list(&crossing, options, NULL);
    ShoalJob *job = NULL;
    if (crossing_ready(&crossing)) shoal_job_new(list, &columns, &job, &crossing.error);
    crossing_end(&crossing);
    return handle_of(job);
}

NATIVE(jlong, jobLoad, jbyteArray state, jint threads) {
    Crossing crossing = CROSSING;
    ShoalText bytes = take_text(&crossing, state);
    ShoalJob *job = NULL;
    if (crossing_ready(&crossing))
        shoal_load(bytes.bytes, bytes.length, (size_t)threads, &job, &crossing.error);
    crossing_end(&crossing);
    return handle_of(job);
}

NATIVE(void, jobFree, jlong job) {
    shoal_job_free(pointer_of(job));
}

NATIVE(jlong, jobColumns, jlong job) {
    return handle_of(shoal_job_columns(pointer_of(job)));
}

NATIVE(jint, columnCount, jlong handle, jboolean texts) {
    const ShoalColumns *columns = pointer_of(handle);
    return (jint)(texts ? columns->text_count : columns->number_count);
}

NATIVE(jbyteArray, columnName, jlong handle, jboolean texts, jint index) {
    const ShoalColumns *columns = pointer_of(handle);
    return give_text(&CROSSING, text_of((texts ? columns->texts : columns->numbers)[index]));
}

NATIVE(jbyteArray, columnHeader, jlong handle) {
    const ShoalColumns *columns = pointer_of(handle);
    return give_text(&CROSSING, text_of(columns->header));
}

NATIVE(jint, feed, jlong job, jbyteArray name) {
    Crossing crossing = CROSSING;
    const char *text = take_text(&crossing, name).bytes;
    size_t feed = 0;
    if (crossing_ready(&crossing)) shoal_feed(pointer_of(job), text, &feed, &crossing.error);
    crossing_end(&crossing);
    return (jint)feed;
}

static void *address_of(JNIEnv *env, jobject buffer) {
    return buffer ? (*env)->GetDirectBufferAddress(env, buffer) : NULL;
}

/* A span is a start in `bytes` and a length, which is negative for a missing text. */
static const ShoalText *take_spans(Crossing *crossing, jobject buffer, size_t count,
                                   const char *bytes) {
    const int32_t *spans = address_of(crossing->env, buffer);
    ShoalText *texts = spans ? ARENA_NEW(&crossing->arena, ShoalText, count) : NULL;
    for (size_t i = 0; texts && i < count; i++, spans += 2)
        if (spans[1] >= 0) texts[i] = (ShoalText){bytes + spans[0], (size_t)spans[1]};
    return texts;
}

NATIVE(void, push, jlong job, jint feed, jint count, jobject numbers, jobject times,
       jobject weights, jobject texts, jobject groups, jobject records, jobject text_bytes) {
    Crossing crossing = CROSSING;
    const char *bytes = address_of(env, text_bytes);
    size_t size = (size_t)count, width = shoal_job_columns(pointer_of(job))->text_count;
    ShoalRows rows = {.count = size,
                      .numbers = address_of(env, numbers),
                      .times = address_of(env, times),
                      .weights = address_of(env, weights)};
    rows.texts = take_spans(&crossing, texts, size * width, bytes);
    rows.groups = take_spans(&crossing, groups, size, bytes);
    rows.records = take_spans(&crossing, records, size, bytes);
    if (crossing_ready(&crossing))
        shoal_push(pointer_of(job), (size_t)feed, &rows, &crossing.error);
    crossing_end(&crossing);
}

NATIVE(void, feedEnd, jlong job, jint feed, jboolean retires) {
    Crossing crossing = CROSSING;
    shoal_feed_end(pointer_of(job), (size_t)feed, retires, &crossing.error);
    crossing_end(&crossing);
}

NATIVE(void, assign, jlong job, jint count, jobject numbers, jobject labels) {
    Crossing crossing = CROSSING;
    ShoalRows rows = {.count = (size_t)count, .numbers = address_of(env, numbers)};
    shoal_assign(pointer_of(job), &rows, address_of(env, labels), &crossing.error);
    crossing_end(&crossing);
}

NATIVE(jint, kept, jlong job, jint feed, jint count, jobject weights, jobject picks) {
    Crossing crossing = CROSSING;
    ShoalRows rows = {.count = (size_t)count, .weights = address_of(env, weights)};
    size_t kept;
    shoal_kept(pointer_of(job), (size_t)feed, &rows, address_of(env, picks), &kept,
               &crossing.error);
    crossing_end(&crossing);
    return (jint)kept;
}

typedef ShoalStatus Saver(ShoalJob *job, ShoalBytes *bytes, ShoalError *error);

static jbyteArray save(Crossing *crossing, jlong job, Saver *saver) {
    ShoalBytes bytes;
    saver(pointer_of(job), &bytes, &crossing->error);
    return crossing_end_with(crossing, &bytes);
}

NATIVE(jbyteArray, checkpoint, jlong job) {
    return save(&CROSSING, job, shoal_save_checkpoint);
}

NATIVE(jbyteArray, model, jlong job) {
    return save(&CROSSING, job, shoal_save_model);
}

NATIVE(jbyteArray, sample, jlong job) {
    return save(&CROSSING, job, shoal_write_sample);
}

NATIVE(jbyteArray, feedback, jlong job) {
    return save(&CROSSING, job, shoal_feedback);
}

NATIVE(jbyteArray, report, jlong job, jbyteArray name, jint kind) {
    Crossing crossing = CROSSING;
    const char *text = take_text(&crossing, name).bytes;
    ShoalBytes bytes = {0};
    if (crossing_ready(&crossing))
        shoal_report(pointer_of(job), text, (ShoalReportKind)kind, &bytes, &crossing.error);
    return crossing_end_with(&crossing, &bytes);
}

NATIVE(void, receive, jlong job, jbyteArray message) {
    Crossing crossing = CROSSING;
    ShoalText bytes = take_text(&crossing, message);
    if (crossing_ready(&crossing))
        shoal_receive(pointer_of(job), bytes.bytes, bytes.length, &crossing.error);
    crossing_end(&crossing);
}

NATIVE(void, advance, jlong job) {
    Crossing crossing = CROSSING;
    shoal_advance(pointer_of(job), &crossing.error);
    crossing_end(&crossing);
}

NATIVE(jlong, result, jlong job) {
    Crossing crossing = CROSSING;
    ShoalResult *result = NULL;
    shoal_result(pointer_of(job), &result, &crossing.error);
    crossing_end(&crossing);
    return handle_of(result);
}

NATIVE(void, resultFree, jlong result) {
    shoal_result_free(pointer_of(result));
}

NATIVE(jbyteArray, resultJson, jlong result) {
    Crossing crossing = CROSSING;
    const char *json = shoal_result_json(pointer_of(result));
    if (!json) (void)FAIL_MEMORY(&crossing.error);
    return crossing_end(&crossing) ? give_text(&crossing, text_of(json)) : NULL;
}

NATIVE(jdouble, resultNumber, jlong result, jbyteArray path) {
    Crossing crossing = CROSSING;
    const char *text = take_text(&crossing, path).bytes;
    double number =
        crossing_ready(&crossing) ? shoal_result_number(pointer_of(result), "%s", text) : 0;
    crossing_end(&crossing);
    return number;
}

NATIVE(jbyteArray, resultText, jlong result, jbyteArray path) {
    Crossing crossing = CROSSING;
    const char *text = take_text(&crossing, path).bytes;
    ShoalText found = {0};
    if (crossing_ready(&crossing)) found = shoal_result_text(pointer_of(result), "%s", text);
    return crossing_end(&crossing) ? give_text(&crossing, found) : NULL;
}
