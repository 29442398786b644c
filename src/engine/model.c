#include "engine/model.h"

#include "base/wire.h"

bool state_pack(const StateType *type, const Context *context, const void *state, Arena *arena,
                ProtobufCBinaryData *bytes, Error *error) {
    if (!state) return true;
    Buffer packed = {0};
    bool done = type->pack(context, state, &packed, error);
    *bytes = (ProtobufCBinaryData){packed.length,
                                   (uint8_t *)arena_copy(arena, packed.data, packed.length)};
    if (done && (packed.failed || arena->failed)) done = FAIL_MEMORY(error);
    buffer_free(&packed);
    return done;
}

bool model_create(Model *model, const Context *context, const Method *method, Error *error) {
    model->method = method->model.create(context);
    return model->method || FAIL_MEMORY(error);
}

void model_free(Model *model, const Method *method) {
    if (model->method) method->model.destroy(model->method);
    *model = (Model){0};
}

bool model_pack(const Model *model, const Context *context, const Method *method, Arena *arena,
                Stored__Model **message, Error *error) {
    if (!model->method && !model->agreement && !model->placement) return true;
    *message = ARENA_NEW(arena, Stored__Model, 1);
    if (!*message) return FAIL_MEMORY(error);
    stored__model__init(*message);
    return state_pack(&method->model, context, model->method, arena, &(*message)->method, error);
}

bool model_unpack_tallies(Model *tallies, const Stored__Model *message, const Context *context,
                          Error *error) {
    (void)tallies, (void)message, (void)context, (void)error;
    return true;
}

bool model_unpack(Model *model, const Stored__Model *message, const Context *context,
                  const Method *method, Error *error) {
    if (!message) return FAIL_DAMAGED(error, "the model");
    Model read = {.method = method->model.create(context)};
    if (!read.method) return FAIL_MEMORY(error);
    bool done = method->model.unpack(context, read.method, wire_text(message->method), error) &&
                model_unpack_tallies(&read, message, context, error);
    model_free(done ? model : &read, method);
    if (done) *model = read;
    return done;
}

bool model_follow(Model *model, const Stored__Model *message, const Context *context,
                  const Method *method, Error *error) {
    return model_unpack(model, message, context, method, error);
}

bool model_copy(Model *copy, const Model *model, const Context *context, const Method *method,
                Error *error) {
    Arena arena = {0};
    Stored__Model *message = NULL;
    bool done = model_pack(model, context, method, &arena, &message, error) &&
                model_unpack(copy, message, context, method, error);
    arena_free(&arena);
    return done;
}
