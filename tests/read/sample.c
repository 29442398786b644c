#include "shoal/read.h"

#include <criterion/criterion.h>
#include <string.h>

static const ShoalText RECORDS[] = {{"a\n", 2}, {"b\n", 2}, {"c\n", 2}};
static const double WEIGHTS[] = {4, 0, 2};
static const ShoalRows ROWS = {.count = 3, .records = RECORDS, .weights = WEIGHTS};

static ShoalJob *pushed(const char *const *options) {
    ShoalJob *job;
    size_t feed;
    cr_assert_eq(shoal_job_new(options, &(ShoalColumns){.header = "x\n"}, &job, NULL), SHOAL_OK);
    cr_assert_eq(shoal_feed(job, "input", &feed, NULL), SHOAL_OK);
    cr_assert_eq(shoal_push(job, feed, &ROWS, NULL), SHOAL_OK);
    return job;
}

static void expect_text(ShoalBytes *text, const char *expected) {
    cr_expect(text->length == strlen(expected) && memcmp(text->data, expected, text->length) == 0,
              "%.*s", (int)text->length, (const char *)text->data);
    shoal_bytes_free(text);
}

Test(written_sample, at_a_rate_is_a_header_and_each_blocks_rows) {
    ShoalJob *job =
        pushed((const char *[]){"method=sample", "rate=0.5", "weight=w", "add-weight", NULL});
    ShoalBytes text;
    cr_assert_eq(shoal_write_sample(job, &text, NULL), SHOAL_OK);
    expect_text(&text, "x,sampling_weight\n");
    cr_assert_eq(shoal_write_kept(job, 0, &ROWS, &text, NULL), SHOAL_OK);
    expect_text(&text, "a,1\nc,1\n");

    ShoalPick picks[4];
    size_t count;
    ShoalRows more = {.count = 4, .weights = WEIGHTS}, unweighted = {.count = 3};
    cr_expect_eq(shoal_kept(job, 1, &ROWS, picks, &count, NULL), SHOAL_BAD_CALL);
    cr_expect_eq(shoal_kept(job, 0, &more, picks, &count, NULL), SHOAL_BAD_CALL);
    cr_expect_eq(shoal_kept(job, 0, &unweighted, picks, &count, NULL), SHOAL_BAD_CALL);
    shoal_job_free(job);
}

Test(written_sample, of_a_size_comes_whole) {
    ShoalJob *job = pushed((const char *[]){"method=sample", "size=5", NULL});
    ShoalBytes text;
    cr_assert_eq(shoal_write_sample(job, &text, NULL), SHOAL_OK);
    expect_text(&text, "x\na\nb\nc\n");
    cr_expect_eq(shoal_write_kept(job, 0, &ROWS, &text, NULL), SHOAL_BAD_CALL);
    shoal_job_free(job);
}
