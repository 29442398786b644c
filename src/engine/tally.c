#include "engine/tally.h"

#include "model/agreement.h"
#include "model/placement.h"

bool model_score(Model *model, const Round *round, const Intake *intake, Arena *arena,
                 Error *error) {
    if (!model->agreement || round->rows.count == 0) return true;
    Round unseen = *round;
    unseen.whole = NULL;
    unseen.labels = NULL;
    return round_label(&unseen, intake, arena, error) &&
           agreement_update(intake->context, model->agreement, &round->rows, unseen.labels, error);
}

bool model_label(Model *model, Round *round, const Intake *intake, Arena *arena, Error *error) {
    return round_label(round, intake, arena, error) &&
           model_route(model, intake->context, &round->rows, round->labels, error);
}

bool model_route(Model *model, const Context *context, const ShoalRows *rows, ShoalLabel *labels,
                 Error *error) {
    for (size_t row = 0; row < rows->count; row++) labels[row].node = -1;
    return !model->placement || rows->count == 0 ||
           placement_route(context, model->placement, rows, labels, error);
}

bool model_plan(const Engine *engine, Model *model, const View *view, Arena *arena, Error *error) {
    if (!model->placement) return true;
    Value *result = value_root(arena);
    if (!result) return FAIL_MEMORY(error);
    if (!engine->method->describe(&engine->context, model->method, view, result, error))
        return false;
    const Value *clusters = value_find(result, "clusters");
    uint64_t *ids = ARENA_NEW(arena, uint64_t, clusters ? clusters->count : 0);
    double *weights = ARENA_NEW(arena, double, clusters ? clusters->count : 0);
    if (arena->failed) return FAIL_MEMORY(error);
    size_t count = 0;
    FOR_EACH_VALUE (cluster, clusters) {
        ids[count] = (uint64_t)value_find_number(cluster, "id");
        weights[count++] = value_find_number(cluster, "weight");
    }
    return !count || placement_plan(&engine->context, model->placement, ids, weights, count, error);
}

bool model_sum_tallies(const Engine *engine, const Model *model, Model *sum, Error *error) {
    const Context *context = &engine->context;
    const Model tallies = {NULL, model->agreement, model->placement};
    if (!model->agreement && !model->placement) return true;
    if (!model_copy(sum, &tallies, context, engine->method, error)) return false;
    for (size_t i = 0; i < engine->remotes.count; i++) {
        const Model *more = &engine->remotes.feeds[i]->tallies;
        if ((more->agreement &&
             !agreement_merge(context, sum->agreement, more->agreement, error)) ||
            (more->placement && !placement_merge(context, sum->placement, more->placement, error)))
            return false;
    }
    return true;
}

bool model_describe_tallies(const Engine *engine, const Model *model, Value *result, Error *error) {
    const Context *context = &engine->context;
    Model sum = {0};
    bool done = model_sum_tallies(engine, model, &sum, error) &&
                (!sum.agreement || agreement_describe(context, sum.agreement, result, error)) &&
                (!sum.placement || placement_describe(context, sum.placement, result, error));
    model_free(&sum, engine->method);
    return done;
}
