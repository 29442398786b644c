/* Labelling an epoch's rows, and what is counted from the labels: scores and nodes' loads. */
#pragma once

#include "engine/engine.h"
#include "engine/round.h"

/* For --truth: scores rows that the model has not yet learnt from. */
bool model_score(Model *model, const Round *round, const Intake *intake, Arena *arena,
                 Error *error);

/* Labels rows that it has learnt from, and sends each to a node. */
bool model_label(Model *model, Round *round, const Intake *intake, Arena *arena, Error *error);

bool model_route(Model *model, const Context *context, const ShoalRows *rows, ShoalLabel *labels,
                 Error *error);

/* At a coordinator, which sees no rows: places the clusters by their weights. */
bool model_plan(const Engine *engine, Model *model, const View *view, Arena *arena, Error *error);

/* Fills in a zeroed Model with this model's tallies plus those of the remote feeds. */
bool model_sum_tallies(const Engine *engine, const Model *model, Model *sum, Error *error);
bool model_describe_tallies(const Engine *engine, const Model *model, Value *result, Error *error);
