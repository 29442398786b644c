/* Distributed binary Bernoulli sampling. Every row has a random key, and the sample is the rows
 * with the lowest keys; docs/sample.md has the details. */
#include "methods/method.h"
#include "methods/sample/model.h"

static bool check(const Context *context, Error *error) {
    const Settings *settings = &context->settings;
    bool at_rate = settings->rate > 0;
    if (settings->size && at_rate)
        return FAIL(error, SHOAL_BAD_CALL, "sample takes --size or --rate, not both");
    if (!settings->size && !at_rate) {
        return FAIL(error, SHOAL_BAD_CALL,
                    "sample needs --size N, or --rate P with P above 0 and at most 1");
    }
    if (at_rate && has_window(settings)) {
        return FAIL(error, SHOAL_BAD_CALL,
                    "--rate writes rows as they come, so it takes no --window; use --size");
    }
    return true;
}

const Method sample_method = {
    .name = "sample",
    .scope = FOR_SAMPLE,
    .default_batch = 1024,
    .keeps_records = true,
    .summary = {sample_summary_create, sample_summary_destroy, sample_summary_pack,
                sample_summary_unpack},
    .model = {sample_model_create, sample_model_destroy, sample_model_pack, sample_model_unpack},
    .check = check,
    .add = sample_add,
    .merge = sample_merge,
    .trim = sample_trim,
    .advance = sample_advance,
    .describe = sample_describe,
};
