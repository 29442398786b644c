#include "methods/affinity/state.h"

#include "base/number.h"
#include "base/wire.h"
#include "methods/affinity/affinity.pb-c.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool preference_parse(const Context *context, Preference *preference) {
    const char *text = context->settings.preference;
    *preference = (Preference){PREFER_AUTO, 0};
    if (!text || strcmp(text, "auto") == 0) return true;
    preference->kind = PREFER_ADAPTIVE;
    if (strcmp(text, "adaptive") == 0) return true;
    double number = NAN;
    size_t length = strlen(text);
    bool whole = number_parse(text, length, '.', &number) == length;
    *preference = (Preference){PREFER_FIXED, 0 - number};
    return whole && isfinite(number) && number <= 0;
}

Preference preference_of(const Context *context) {
    Preference preference;
    preference_parse(context, &preference);
    return preference;
}

const Summaries *affinity_summaries(const void *site) {
    return &((const AffinitySite *)site)->set;
}

void *affinity_site_create(const Context *context) {
    AffinitySite *site = NEW(AffinitySite, 1);
    if (site) site->set.width = context->columns.number_count;
    return site;
}

void affinity_site_destroy(void *state) {
    AffinitySite *site = state;
    if (!site) return;
    summaries_free(&site->set);
    free(site->prices);
    free(site);
}

bool affinity_site_pack(const Context *context, const void *state, Buffer *out, Error *error) {
    (void)context;
    const AffinitySite *site = state;
    Buffer set = {0};
    bool ok = summaries_pack(&site->set, &set, error);
    Shoal__AffinitySite message = SHOAL__AFFINITY_SITE__INIT;
    message.summaries = wire_bytes(buffer_view(&set));
    message.budget = site->budget;
    message.debt = site->debt;
    message.unconverged = site->unconverged;
    message.n_prices = site->prices ? site->set.count : 0;
    message.prices = site->prices;
    ok = ok && wire_pack(&message, out, error);
    buffer_free(&set);
    return ok;
}

static bool is_amount(double number) {
    return isfinite(number) && number >= 0;
}

static bool read_site(AffinitySite *site, const Shoal__AffinitySite *message, Error *error) {
    if (!summaries_unpack(&site->set, wire_text(message->summaries), error)) return false;
    bool sound = message->budget <= MOST_SUMMARIES && is_amount(message->debt) &&
                 (message->n_prices == 0 || message->n_prices == site->set.count);
    for (size_t i = 0; i < message->n_prices; i++) sound &= is_amount(message->prices[i]);
    if (!sound) return FAIL_DAMAGED(error, "a summary");
    site->budget = message->budget;
    site->debt = message->debt;
    site->unconverged = message->unconverged;
    if (message->n_prices == 0) return true;
    site->prices = NEW(double, message->n_prices);
    if (!site->prices) return FAIL_MEMORY(error);
    memcpy(site->prices, message->prices, message->n_prices * sizeof(double));
    return true;
}

bool affinity_site_unpack(const Context *context, void *state, ShoalText bytes, Error *error) {
    (void)context;
    Arena arena = {0};
    const Shoal__AffinitySite *message =
        wire_unpack(&shoal__affinity_site__descriptor, bytes, &arena, error);
    bool ok = message && read_site(state, message, error);
    arena_free(&arena);
    return ok;
}

void *affinity_model_create(const Context *context) {
    AffinityModel *model = NEW(AffinityModel, 1);
    if (!model || clusters_init(&model->clusters, context->columns.number_count)) return model;
    affinity_model_destroy(model);
    return NULL;
}

void affinity_model_destroy(void *state) {
    AffinityModel *model = state;
    if (model) clusters_free(&model->clusters);
    free(model);
}

bool affinity_model_pack(const Context *context, const void *state, Buffer *out, Error *error) {
    (void)context;
    const AffinityModel *model = state;
    Buffer clusters = {0};
    bool ok = clusters_pack(&model->clusters, &clusters, error);
    Shoal__AffinityModel message = SHOAL__AFFINITY_MODEL__INIT;
    message.clusters = wire_bytes(buffer_view(&clusters));
    message.unconverged = model->unconverged;
    message.price = model->price;
    message.solved_rows = model->solved_rows;
    message.updated_rows = model->updated_rows;
    message.checked_rows = model->checked_rows;
    message.solved_error = model->solved_error;
    message.solved_outside = model->solved_outside;
    message.solved_print = model->solved_print;
    ok = ok && wire_pack(&message, out, error);
    buffer_free(&clusters);
    return ok;
}

static bool read_model(AffinityModel *model, const Shoal__AffinityModel *message, Error *error) {
    if (!is_amount(message->price) || !is_amount(message->solved_error) ||
        !is_amount(message->solved_outside))
        return FAIL_DAMAGED(error, "the model");
    model->unconverged = message->unconverged;
    model->price = message->price;
    model->solved_rows = message->solved_rows;
    model->updated_rows = message->updated_rows;
    model->checked_rows = message->checked_rows;
    model->solved_error = message->solved_error;
    model->solved_outside = message->solved_outside;
    model->solved_print = message->solved_print;
    return clusters_unpack(&model->clusters, wire_text(message->clusters), error);
}

bool affinity_model_unpack(const Context *context, void *state, ShoalText bytes, Error *error) {
    (void)context;
    Arena arena = {0};
    const Shoal__AffinityModel *message =
        wire_unpack(&shoal__affinity_model__descriptor, bytes, &arena, error);
    bool ok = message && read_model(state, message, error);
    arena_free(&arena);
    return ok;
}
