/* The coordinator's state: the method's model, and the tallies that --truth and --nodes keep. */
#pragma once

#include "engine/state.pb-c.h"
#include "methods/method.h"

/* A part that the job does not need is NULL. */
typedef struct Model {
    void *method, *agreement, *placement;
} Model;

/* These fill in a zeroed Model; free it after a failure too. */
bool model_create(Model *model, const Context *context, const Method *method, Error *error);
bool model_copy(Model *copy, const Model *model, const Context *context, const Method *method,
                Error *error);
bool model_restore_tallies(Model *tallies, const Stored__Model *message, const Context *context,
                           Error *error);
void model_free(Model *model, const Method *method);

bool model_store(const Model *model, const Context *context, const Method *method, Arena *arena,
                 Stored__Model **message, Error *error);

/* Both replace a model, which stays as it was on failure. Following feedback keeps its tallies. */
bool model_restore(Model *model, const Stored__Model *message, const Context *context,
                   const Method *method, Error *error);
bool model_follow(Model *model, const Stored__Model *message, const Context *context,
                  const Method *method, Error *error);

/* The bytes live in the arena. */
bool state_pack(const StateType *type, const Context *context, const void *state, Arena *arena,
                ProtobufCBinaryData *bytes, Error *error);
