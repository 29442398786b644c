#include "engine/model.h"

#include "base/wire.h"
#include "model/agreement.h"
#include "model/placement.h"

static const StateType AGREEMENT = {agreement_create, agreement_destroy, agreement_pack,
                                    agreement_unpack};
static const StateType PLACEMENT = {placement_create, placement_destroy, placement_pack,
                                    placement_unpack};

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

static bool state_create(const StateType *type, const Context *context, void **state,
                         Error *error) {
    *state = type->create(context);
    return *state || FAIL_MEMORY(error);
}

static bool state_unpack(const StateType *type, const Context *context, ProtobufCBinaryData bytes,
                         void **state, Error *error) {
    return state_create(type, context, state, error) &&
           type->unpack(context, *state, wire_text(bytes), error);
}

bool model_create(Model *model, const Context *context, const Method *method, Error *error) {
    const Settings *settings = &context->settings;
    return state_create(&method->model, context, &model->method, error) &&
           (!settings->truth || state_create(&AGREEMENT, context, &model->agreement, error)) &&
           (!settings->nodes || (placement_check(context, error) &&
                                 state_create(&PLACEMENT, context, &model->placement, error)));
}

void model_free(Model *model, const Method *method) {
    if (model->method) method->model.destroy(model->method);
    if (model->agreement) agreement_destroy(model->agreement);
    if (model->placement) placement_destroy(model->placement);
    *model = (Model){0};
}

bool model_store(const Model *model, const Context *context, const Method *method, Arena *arena,
                 Stored__Model **message, Error *error) {
    if (!model->method && !model->agreement && !model->placement) return true;
    Stored__Model *packed = *message = ARENA_NEW(arena, Stored__Model, 1);
    if (!packed) return FAIL_MEMORY(error);
    stored__model__init(packed);
    return state_pack(&method->model, context, model->method, arena, &packed->method, error) &&
           state_pack(&AGREEMENT, context, model->agreement, arena, &packed->agreement, error) &&
           state_pack(&PLACEMENT, context, model->placement, arena, &packed->placement, error);
}

bool model_restore_tallies(Model *tallies, const Stored__Model *message, const Context *context,
                           Error *error) {
    if (!message) return true;
    return (!context->settings.truth ||
            state_unpack(&AGREEMENT, context, message->agreement, &tallies->agreement, error)) &&
           (!context->settings.nodes ||
            state_unpack(&PLACEMENT, context, message->placement, &tallies->placement, error));
}

bool model_restore(Model *model, const Stored__Model *message, const Context *context,
                   const Method *method, Error *error) {
    if (!message) return FAIL_DAMAGED(error, "the model");
    Model read = {0};
    bool done = state_unpack(&method->model, context, message->method, &read.method, error) &&
                model_restore_tallies(&read, message, context, error);
    model_free(done ? model : &read, method);
    if (done) *model = read;
    return done;
}

bool model_follow(Model *model, const Stored__Model *message, const Context *context,
                  const Method *method, Error *error) {
    Model leader = {0};
    Buffer plan = {0};
    bool done = model_restore(&leader, message, context, method, error) &&
                (!leader.placement ||
                 (placement_pack_plan(leader.placement, &plan, error) &&
                  placement_adopt_plan(context, model->placement, buffer_view(&plan), error)));
    if (done) {
        void *own = model->method;
        model->method = leader.method;
        leader.method = own;
    }
    model_free(&leader, method);
    buffer_free(&plan);
    return done;
}

bool model_copy(Model *copy, const Model *model, const Context *context, const Method *method,
                Error *error) {
    Arena arena = {0};
    Stored__Model *message = NULL;
    bool done = model_store(model, context, method, &arena, &message, error) &&
                (model->method ? model_restore(copy, message, context, method, error)
                               : model_restore_tallies(copy, message, context, error));
    arena_free(&arena);
    return done;
}
