#include "engine/tally.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
bool model_score(Model *model, const Round *round, const Intake *intake, Arena *arena,
                 Error *error) {
    return true;
}
bool model_label(Model *model, Round *round, const Intake *intake, Arena *arena, Error *error) {
    return round_label(round, intake, arena, error);
}
bool model_route(const Model *model, const Context *context, const ShoalRows *rows,
                 ShoalLabel *labels, Error *error) {
    return true;
}
bool model_sum_tallies(const Engine *engine, const Model *model, Model *sum, Error *error) {
    return true;
}
bool model_describe_tallies(const Engine *engine, const Model *model, Value *result, Error *error) {
    return true;
}
