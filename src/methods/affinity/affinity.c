/* Two-level streaming affinity propagation; docs/affinity.md describes it. */
#include "methods/affinity/coordinator.h"
#include "methods/affinity/site.h"

#include <inttypes.h>

static bool check(const Context *context, Error *error) {
    const Settings *settings = &context->settings;
    Preference preference;
    if (!preference_parse(context, &preference))
        return FAIL(error, SHOAL_BAD_CALL,
                    "--preference takes auto, adaptive or a number that is not positive, such as "
                    "--preference=-50, not '%s'",
                    settings->preference);
    if (settings->k && preference.kind != PREFER_AUTO)
        return FAIL(error, SHOAL_BAD_CALL,
                    "-k and --preference both set the number of clusters: give one of them");
    if (settings->summaries && settings->summaries < settings->k)
        return FAIL(error, SHOAL_BAD_CALL, "--summaries %" PRIu64 " is too few for -k %" PRIu64,
                    settings->summaries, settings->k);
    if (context->columns.number_count == 0)
        return FAIL(error, SHOAL_BAD_CALL, "clustering needs at least one column of numbers");
    return true;
}

static bool describe(const Context *context, const void *state, const View *view, Value *result,
                     Error *error) {
    const AffinityModel *model = state;
    if (!clusters_describe(&model->clusters, context, result, error)) return false;
    value_flag(result, "converged", !model->unconverged);
    if (model->price > 0) value_number(result, "preference", -model->price);
    size_t count = model->clusters.groups.count;
    if (count > 0 && count < context->settings.k && !value_find(result, "note"))
        value_string(result, "note",
                     "there are fewer distinct rows than -k asks for, so there are fewer clusters");
    return clusters_describe_sites(&model->clusters, context, view, affinity_summaries, NULL,
                                   result, error);
}

static bool label(const Context *context, const void *model, const void *summary,
                  const ShoalRows *rows, ShoalLabel *labels, Error *error) {
    (void)summary;
    return clusters_label(&((const AffinityModel *)model)->clusters, context, rows, labels, error);
}

const Method affinity_method = {
    .name = "affinity",
    .scope = FOR_CLUSTERERS,
    .default_batch = 500,
    .skips_missing = true,
    .summary = {affinity_site_create, affinity_site_destroy, affinity_site_pack,
                affinity_site_unpack},
    .model = {affinity_model_create, affinity_model_destroy, affinity_model_pack,
              affinity_model_unpack},
    .check = check,
    .add = affinity_site_add,
    .decay = affinity_site_decay,
    .merge = affinity_site_merge,
    .advance = affinity_advance,
    .describe = describe,
    .label = label,
};
