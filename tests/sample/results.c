#include "base/memory.h"
#include "base/text.h"
#include "tests/sample/support.h"
#include "tests/support/shell.h"

#include <math.h>

Test(results, a_size_above_the_rows_gives_them_all_in_input_order) {
    ShoalJob *job = new_job("size=1000000000000 sites=3 batch=4", 1);
    push_rows(job, "first", &(Population){0}, 0, 30);
    push_rows(job, "second", &(Population){0}, 30, 50);
    ShoalResult *result = result_of(job);
    cr_assert_eq(shoal_result_count(result, "sample"), 50);
    for (size_t i = 0; i < 50; i++) {
        cr_assert_eq(sampled_row(result, i), i);
        cr_assert_eq(shoal_result_number(result, "sample/%zu/row", i), (double)(i % 30));
        cr_assert_eq(shoal_result_number(result, "sample/%zu/weight", i), 1);
    }
    cr_assert(text_equal(shoal_result_text(result, "sample/5/site"), text_of("first/1")));
    cr_assert(text_equal(shoal_result_text(result, "header"), text_of("id")));
    cr_assert_eq(shoal_result_number(result, "shares/0/rows"), 12);
    cr_assert_eq(shoal_result_number(result, "round"), 0);
    shoal_result_free(result);
    shoal_job_free(job);
}

Test(results, the_round_follows_the_share_of_rows_kept) {
    ShoalJob *job = new_job("size=1000", 1);
    push_rows(job, "feed", &(Population){0}, 0, 45000);
    ShoalResult *result = result_of(job);
    cr_assert_eq(shoal_result_number(result, "round"), 5);
    shoal_result_free(result);
    shoal_job_free(job);
}

Test(results, strata_are_counted_and_the_missing_group_is_one) {
    const ShoalText groups[] = {{"b", 1}, {0}, {"b", 1}, {"", 0}, {"b", 1}};
    ShoalJob *job = new_job("size=2 by=g", 1);
    push_rows(job, "feed", &(Population){.groups = groups}, 0, 5);
    ShoalResult *result = result_of(job);
    ASSERT_CONTAINS(shoal_result_json(result),
                    "\"strata\": [{\"group\": \"\", \"rows\": 1, \"kept\": 1}, "
                    "{\"group\": \"b\", \"rows\": 3, \"kept\": 2}, "
                    "{\"group\": null, \"rows\": 1, \"kept\": 1}]");
    shoal_result_free(result);
    shoal_job_free(job);
}

Test(results, rows_of_weight_zero_are_never_drawn) {
    ShoalJob *job = new_job("size=10 weight=w", 1);
    push_rows(job, "feed", &(Population){.weights = (double[]){0, 3, 0}}, 0, 3);
    ShoalResult *result = result_of(job);
    cr_assert_eq(shoal_result_count(result, "sample"), 1);
    cr_assert_eq(sampled_row(result, 0), 1);
    shoal_result_free(result);
    shoal_job_free(job);
}

Test(results, wrong_options_are_refused_by_name) {
    const char *const cases[][2] = {
        {"", "--size"},         {"size=5 rate=0.5", "not both"}, {"rate=0", "above 0"},
        {"rate=1.5", "--rate"}, {"rate=-0.1", "--rate"},         {"rate=0.5 window=9", "--window"},
        {"size=0", "--size"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ShoalJob *job;
        ShoalError error;
        cr_assert_eq(try_job(cases[i][0], 1, &job, &error), SHOAL_BAD_CALL, "%s", cases[i][0]);
        ASSERT_CONTAINS(error.message, cases[i][1]);
    }
}

Test(results, a_negative_or_missing_weight_is_refused) {
    ShoalJob *job = new_job("size=5 weight=w", 1);
    size_t feed;
    ASSERT_OK(shoal_feed(job, "feed", &feed, &error));
    const double weights[] = {-1, NAN, INFINITY};
    for (size_t i = 0; i < COUNT_OF(weights); i++) {
        ShoalRows rows = {1, .weights = &weights[i], .records = &(ShoalText){"x", 1}};
        ShoalError error;
        cr_assert_eq(shoal_push(job, feed, &rows, &error), SHOAL_BAD_DATA);
        ASSERT_CONTAINS(error.message, "weight");
    }
    shoal_job_free(job);
}
