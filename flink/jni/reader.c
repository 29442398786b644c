/* read.h for Java. A block stays in native memory, and goes from the reader straight to a job. */
#include "base/error.h"
#include "base/text.h"
#include "flink/jni/crossing.h"

#include <stdlib.h>

enum { OPTION_IS_FLAG = 4 };

/* What a Java Reader holds. */
typedef struct Reading {
    ShoalReader *reader;
    ShoalRows block;
} Reading;

static ShoalReader *reader_of(jlong handle) {
    return ((Reading *)pointer_of(handle))->reader;
}

NATIVE(jint, optionUse, jbyteArray name) {
    Crossing crossing = CROSSING;
    const char *text = take_text(&crossing, name).bytes;
    bool is_flag = false;
    jint use = crossing_ready(&crossing) ? (jint)shoal_option_use(text, &is_flag) : 0;
    crossing_end(&crossing);
    return is_flag ? use | OPTION_IS_FLAG : use;
}

NATIVE(jlong, readerOpen, jbyteArray options, jbyteArray path, jbyteArray like, jlong columns,
       jboolean records, jlong start, jlong end, jbyteArray position) {
    Crossing crossing = CROSSING;
    ShoalInput input = {.columns = pointer_of(columns),
                        .records = records,
                        .start = (uint64_t)start,
                        .end = (uint64_t)end};
    input.options = take_list(&crossing, options, NULL);
    input.path = take_text(&crossing, path).bytes;
    input.like = take_text(&crossing, like).bytes;
    input.position = take_text(&crossing, position);
    Reading *reading = NEW(Reading, 1);
    if (!reading) (void)FAIL_MEMORY(&crossing.error);
    else if (crossing_ready(&crossing))
        shoal_reader_open(&input, &reading->reader, &crossing.error);
    if (crossing_end(&crossing)) return handle_of(reading);
    free(reading);
    return 0;
}

NATIVE(void, readerFree, jlong reader) {
    shoal_reader_free(reader_of(reader));
    free(pointer_of(reader));
}

NATIVE(jlong, readerColumns, jlong reader) {
    return handle_of(shoal_reader_columns(reader_of(reader)));
}

NATIVE(jint, readerNext, jlong reader) {
    Crossing crossing = CROSSING;
    Reading *reading = pointer_of(reader);
    bool ended = false;
    shoal_reader_next(reading->reader, 0, &reading->block, &ended, &crossing.error);
    crossing_end(&crossing);
    return ended ? -1 : (jint)reading->block.count;
}

NATIVE(jbyteArray, readerPosition, jlong reader) {
    Crossing crossing = CROSSING;
    ShoalBytes bytes;
    shoal_reader_position(reader_of(reader), &bytes, &crossing.error);
    return crossing_end_with(&crossing, &bytes);
}

NATIVE(jlong, readerBadRows, jlong reader) {
    return (jlong)shoal_reader_bad_rows(reader_of(reader));
}

NATIVE(jbyteArray, readerNote, jlong reader) {
    return give_text(&CROSSING, text_of(shoal_reader_note(reader_of(reader))));
}

NATIVE(jlong, readerEdge, jlong reader, jlong offset) {
    Crossing crossing = CROSSING;
    uint64_t edge = 0;
    shoal_reader_edge(reader_of(reader), (uint64_t)offset, &edge, &crossing.error);
    crossing_end(&crossing);
    return (jlong)edge;
}

static bool fits(const ShoalJob *job, const Reading *reading, Error *error) {
    const ShoalColumns *ours = shoal_job_columns(job),
                       *read = shoal_reader_columns(reading->reader);
    return (ours->number_count == read->number_count && ours->text_count == read->text_count) ||
           FAIL(error, SHOAL_BAD_CALL, "the file is not read with the job's columns");
}

NATIVE(void, pushBlock, jlong job, jint feed, jlong reader) {
    Crossing crossing = CROSSING;
    const Reading *reading = pointer_of(reader);
    if (fits(pointer_of(job), reading, &crossing.error))
        shoal_push(pointer_of(job), (size_t)feed, &reading->block, &crossing.error);
    crossing_end(&crossing);
}

NATIVE(jbyteArray, keptBlock, jlong job, jint feed, jlong reader) {
    Crossing crossing = CROSSING;
    const Reading *reading = pointer_of(reader);
    ShoalBytes text = {0};
    if (fits(pointer_of(job), reading, &crossing.error))
        shoal_write_kept(pointer_of(job), (size_t)feed, &reading->block, &text, &crossing.error);
    return crossing_end_with(&crossing, &text);
}

NATIVE(jbyteArray, labelHeader, jlong reader, jboolean by_node) {
    Crossing crossing = CROSSING;
    ShoalBytes header;
    shoal_reader_label_header(reader_of(reader), by_node, &header, &crossing.error);
    return crossing_end_with(&crossing, &header);
}

/* Gives the parts one after another, and fills in their lengths, of which there is at least one.
 * By node, it also fills in each part's number of rows. */
NATIVE(jbyteArray, labelBlock, jlong job, jlong reader, jboolean by_node, jintArray lengths,
       jintArray rows) {
    Crossing crossing = CROSSING;
    const Reading *reading = pointer_of(reader);
    jsize count = (*env)->GetArrayLength(env, lengths);
    ShoalBytes *parts = ARENA_NEW(&crossing.arena, ShoalBytes, (size_t)count);
    ShoalLabel *labels = ARENA_NEW(&crossing.arena, ShoalLabel, reading->block.count);
    jint *counts = ARENA_NEW(&crossing.arena, jint, (size_t)count);
    if (crossing_ready(&crossing) && fits(pointer_of(job), reading, &crossing.error) &&
        shoal_assign(pointer_of(job), &reading->block, labels, &crossing.error) == SHOAL_OK &&
        shoal_reader_label_rows(reading->reader, labels, by_node ? (size_t)count : 0, parts,
                                &crossing.error) == SHOAL_OK &&
        by_node) {
        for (size_t row = 0; row < reading->block.count; row++) counts[labels[row].node]++;
        (*env)->SetIntArrayRegion(env, rows, 0, count, counts);
    }
    Buffer all = {0};
    for (jsize i = 0; parts && i < count; i++) {
        (*env)->SetIntArrayRegion(env, lengths, i, 1, &(jint){(jint)parts[i].length});
        if (parts[i].length) buffer_append(&all, parts[i].data, parts[i].length);
        shoal_bytes_free(&parts[i]);
    }
    if (all.failed) (void)FAIL_MEMORY(&crossing.error);
    return crossing_end_with(&crossing, &(ShoalBytes){(uint8_t *)all.data, all.length});
}
