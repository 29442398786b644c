/* Sliding-window k-means over many sites. A summary is a Summaries, and the model a KmeansModel. */
#include "methods/method.h"

#include "base/wire.h"
#include "methods/kmeans/coordinator.h"
#include "methods/kmeans/kmeans.pb-c.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Under --decay a piece is forgotten below this many rows' weight. */
#define FADED 1e-3

static bool check(const Context *context, Error *error) {
    const Settings *settings = &context->settings;
    if (settings->k == 0)
        return FAIL(error, SHOAL_BAD_CALL,
                    "--method kmeans needs -k, the number of clusters; --method affinity finds it "
                    "by itself");
    if (settings->summaries && settings->summaries < settings->k)
        return FAIL(error, SHOAL_BAD_CALL, "--summaries must be at least -k, which is %zu",
                    (size_t)settings->k);
    return context->columns.number_count > 0 ||
           FAIL(error, SHOAL_BAD_CALL, "clustering needs at least one numeric column");
}

/* ---- A summary ---- */

static void *create_summary(const Context *context) {
    Summaries *pieces = NEW(Summaries, 1);
    if (pieces) pieces->width = context->columns.number_count;
    return pieces;
}

static void destroy_summary(void *summary) {
    if (summary) summaries_free(summary);
    free(summary);
}

static bool pack_summary(const Context *context, const void *summary, Buffer *out, Error *error) {
    (void)context;
    return summaries_pack(summary, out, error);
}

static bool unpack_summary(const Context *context, void *summary, ShoalText bytes, Error *error) {
    (void)context;
    return summaries_unpack(summary, bytes, error);
}

static bool add(const Context *context, void *summary, const void *state, const Batch *batch,
                Error *error) {
    const KmeansModel *model = state;
    double *factors = NEW(double, context->columns.number_count);
    bool done = factors &&
                scale_for_site(&model->clusters.scale, context, summary, batch->rows.numbers,
                               batch->rows.count, factors) &&
                pieces_add(summary, context, &model->guide, &model->clusters, factors, batch);
    free(factors);
    return done || FAIL_MEMORY(error);
}

static void decay(const Context *context, void *summary, double factor) {
    (void)context;
    summaries_decay(summary, factor, FADED);
}

static bool merge(const Context *context, void *summary, const void *state, const Part *part,
                  Error *error) {
    const KmeansModel *model = state;
    double *factors = NEW(double, context->columns.number_count);
    bool done = factors && summaries_gather(summary, part, 1, pieces_in) &&
                scale_for_site(&model->clusters.scale, context, summary, NULL, 0, factors) &&
                pieces_limit(summary, context, report_budget(&context->settings), factors);
    free(factors);
    return done || FAIL_MEMORY(error);
}

/* ---- The model ---- */

static void destroy_model(void *state) {
    KmeansModel *model = state;
    if (!model) return;
    clusters_free(&model->clusters);
    free(model->guide.centers);
    free(model);
}

static void *create_model(const Context *context) {
    KmeansModel *model = NEW(KmeansModel, 1);
    if (model && clusters_init(&model->clusters, context->columns.number_count)) return model;
    destroy_model(model);
    return NULL;
}

static bool pack_model(const Context *context, const void *state, Buffer *out, Error *error) {
    const KmeansModel *model = state;
    Buffer clusters = {0};
    bool done = clusters_pack(&model->clusters, &clusters, error);
    Shoal__PackedKmeans packed = SHOAL__PACKED_KMEANS__INIT;
    packed.clusters = wire_bytes(buffer_view(&clusters));
    packed.n_guide = model->guide.count * context->columns.number_count;
    packed.guide = model->guide.centers;
    packed.guide_cost = model->guide.cost;
    packed.guide_plain = model->guide.plain;
    packed.solved_rows = model->solved_rows;
    packed.searched_rows = model->searched_rows;
    packed.searched_cost = model->searched_cost;
    done = done && wire_pack(&packed, out, error);
    buffer_free(&clusters);
    return done;
}

static bool restore(KmeansModel *model, size_t width, const Shoal__PackedKmeans *packed,
                    Error *error) {
    Guide *guide = &model->guide;
    if (packed->n_guide % width) return FAIL_DAMAGED(error, "the k-means model");
    if (!RESERVE(guide->centers, guide->capacity, packed->n_guide)) return FAIL_MEMORY(error);
    for (size_t at = 0; at < packed->n_guide; at++) {
        /* A mean may round a little past the limit. */
        if (!(fabs(packed->guide[at]) <= 2 * VALUE_LIMIT))
            return FAIL_DAMAGED(error, "the k-means model");
        guide->centers[at] = packed->guide[at];
    }
    guide->count = packed->n_guide / width;
    guide->cost = packed->guide_cost;
    guide->plain = packed->guide_plain;
    model->solved_rows = packed->solved_rows;
    model->searched_rows = packed->searched_rows;
    model->searched_cost = packed->searched_cost;
    return clusters_unpack(&model->clusters, wire_text(packed->clusters), error);
}

static bool unpack_model(const Context *context, void *state, ShoalText bytes, Error *error) {
    Arena arena = {0};
    const Shoal__PackedKmeans *packed =
        wire_unpack(&shoal__packed_kmeans__descriptor, bytes, &arena, error);
    bool done = packed && restore(state, context->columns.number_count, packed, error);
    arena_free(&arena);
    return done;
}

/* ---- Results ---- */

static void describe_shortfall(size_t found, size_t k, Value *result) {
    if (found == 0 || found >= k) return;
    char message[160];
    snprintf(message, sizeof message,
             "-k is %zu, but there %s only %zu distinct row%s to cluster; give a smaller -k", k,
             found == 1 ? "is" : "are", found, found == 1 ? "" : "s");
    value_string(result, "problem", message);
    Value *note = value_find(result, "note"), *problem = value_find(result, "problem");
    if (!note) value_string(result, "note", message);
    else if (problem) note->text = problem->text;
}

/* Once a site has retired, adds "site_groups": the active sites as one, and the retired as one. */
static bool describe_retired(const Clusters *clusters, const Context *context, const View *view,
                             Value *result, Error *error) {
    bool any = false;
    for (size_t site = 0; site < view->site_count; site++) any |= view->sites[site].retired;
    if (!any) return true;
    Part *parts = NEW(Part, view->part_count);
    if (!parts) return FAIL_MEMORY(error);
    const SiteView groups[] = {{.name = "active"}, {.name = "retired", .retired = true}};
    View grouped = {parts, 0, groups, .site_count = COUNT_OF(groups)};
    for (size_t group = 0; group < COUNT_OF(groups); group++) {
        for (size_t at = 0; at < view->part_count; at++) {
            if (view->sites[view->parts[at].site].retired != groups[group].retired) continue;
            parts[grouped.part_count] = view->parts[at];
            parts[grouped.part_count++].site = group;
        }
    }
    Context asking = *context;
    asking.settings.per_site = true;
    bool done =
        clusters_describe_sites(clusters, &asking, &grouped, pieces_in, NULL, result, error);
    Value *list = value_find(result, "site_clusters");
    if (list) list->key = "site_groups";
    free(parts);
    return done;
}

static bool describe(const Context *context, const void *state, const View *view, Value *result,
                     Error *error) {
    const Clusters *clusters = &((const KmeansModel *)state)->clusters;
    if (!clusters_describe(clusters, context, result, error)) return false;
    value_number(result, "cost", pieces_error(&clusters->groups, clusters->scale.factors));
    describe_shortfall(clusters->groups.count, context->settings.k, result);
    return describe_retired(clusters, context, view, result, error) &&
           clusters_describe_sites(clusters, context, view, pieces_in, NULL, result, error);
}

static bool label(const Context *context, const void *state, const void *summary,
                  const ShoalRows *rows, ShoalLabel *labels, Error *error) {
    (void)summary;
    return clusters_label(&((const KmeansModel *)state)->clusters, context, rows, labels, error);
}

const Method kmeans_method = {
    .name = "kmeans",
    .scope = FOR_CLUSTERERS,
    .default_batch = 8192,
    .skips_missing = true,
    .summary = {create_summary, destroy_summary, pack_summary, unpack_summary},
    .model = {create_model, destroy_model, pack_model, unpack_model},
    .check = check,
    .add = add,
    .decay = decay,
    .merge = merge,
    .advance = kmeans_advance,
    .describe = describe,
    .label = label,
};
