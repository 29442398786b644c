/* Checkpoints, models, reports and feedback. The checksum is mended first, so that the fuzzer
 * reaches the decoders behind it. */
#include "base/random.h"
#include "engine/checkpoint.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 40, WIDEST = 8, CHECKSUM_SIZE = 8 };

static void feed_rows(ShoalJob *job) {
    double numbers[ROWS * WIDEST], times[ROWS];
    ShoalText texts[ROWS * WIDEST];
    ShoalLabel labels[ROWS];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        numbers[i] = (double)(i * i % 17);
        times[i % ROWS] = (double)(i % ROWS);
        texts[i] = (ShoalText){&"abcd"[i % 4], 1};
    }
    ShoalRows rows = {ROWS, numbers, texts, texts, times, times, texts};
    size_t feed;
    shoal_assign(job, &rows, labels, NULL);
    if (shoal_feed(job, "input", &feed, NULL) == SHOAL_OK) shoal_push(job, feed, &rows, NULL);
}

/* Whatever was accepted must be safe to go on with. */
static void carry_on(ShoalJob *job, const uint8_t *data, size_t size) {
    ShoalResult *result;
    ShoalBytes bytes;
    shoal_result(job, &result, NULL);
    shoal_result_free(result);
    shoal_receive(job, data, size, NULL);
    feed_rows(job);
    shoal_advance(job, NULL);
    shoal_report(job, "site", SHOAL_REPORT_NEWS, &bytes, NULL);
    shoal_bytes_free(&bytes);
    shoal_save_model(job, &bytes, NULL);
    shoal_bytes_free(&bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *mended = size > CHECKSUM_SIZE ? malloc(size) : NULL;
    if (!mended) return 0;
    uint64_t checksum = htole64(hash_bytes(data, size - CHECKSUM_SIZE, 0));
    memcpy(mempcpy(mended, data, size - CHECKSUM_SIZE), &checksum, CHECKSUM_SIZE);
    ShoalJob *job = NULL;
    if (shoal_load(mended, size, 1, &job, NULL) == SHOAL_OK) {
        const ShoalColumns *columns = shoal_job_columns(job);
        if (columns->number_count <= WIDEST && columns->text_count <= WIDEST)
            carry_on(job, mended, size);
    }
    shoal_job_free(job);
    free(mended);
    return 0;
}
