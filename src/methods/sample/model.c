#include "methods/sample/model.h"

#include "base/wire.h"
#include "methods/sample/sample.pb-c.h"

#include <stdlib.h>

void *sample_model_create(const Context *context) {
    (void)context;
    return NEW(Model, 1);
}

void sample_model_destroy(void *state) {
    Model *model = state;
    if (!model) return;
    groups_free(&model->names);
    free(model->limits);
    free(model);
}

uint64_t sample_limit(const Model *model, ShoalText name) {
    uint32_t index = model ? groups_find(&model->names, name) : GROUP_ABSENT;
    return index == GROUP_ABSENT ? UINT64_MAX : model->limits[index];
}

bool sample_lower_limit(Model *model, ShoalText name, uint64_t key, Error *error) {
    uint32_t index;
    if (!RESERVE(model->limits, model->limit_capacity, model->limit_count + 1))
        return FAIL_MEMORY(error);
    if (!groups_index(&model->names, &name, 1, &index, error)) return false;
    if (index == model->limit_count) model->limits[model->limit_count++] = key;
    model->limits[index] = MIN(model->limits[index], key);
    return true;
}

bool sample_model_pack(const Context *context, const void *state, Buffer *out, Error *error) {
    (void)context;
    const Model *model = state;
    Arena arena = {0};
    Sample__PackedModel packed = SAMPLE__PACKED_MODEL__INIT;
    packed.rows = model->rows;
    packed.home = model->home;
    packed.n_limits = model->limit_count;
    packed.limits = ARENA_NEW(&arena, Sample__PackedLimit *, model->limit_count);
    Sample__PackedLimit *limits = ARENA_NEW(&arena, Sample__PackedLimit, model->limit_count);
    for (size_t i = 0; !arena.failed && i < model->limit_count; i++) {
        ShoalText name = groups_text(&model->names, i);
        sample__packed_limit__init(&limits[i]);
        limits[i].name = wire_bytes(name);
        limits[i].unnamed = !name.bytes;
        limits[i].key = model->limits[i];
        packed.limits[i] = &limits[i];
    }
    bool ok = arena.failed ? FAIL_MEMORY(error) : wire_pack(&packed, out, error);
    arena_free(&arena);
    return ok;
}

bool sample_model_unpack(const Context *context, void *state, ShoalText bytes, Error *error) {
    (void)context;
    Model *model = state;
    Arena arena = {0};
    const Sample__PackedModel *packed =
        wire_unpack(&sample__packed_model__descriptor, bytes, &arena, error);
    bool ok = packed;
    if (ok) {
        model->rows = packed->rows;
        model->home = packed->home;
    }
    for (size_t i = 0; ok && i < packed->n_limits; i++) {
        const Sample__PackedLimit *limit = packed->limits[i];
        ShoalText name = limit->unnamed ? (ShoalText){0} : wire_text(limit->name);
        ok = sample_lower_limit(model, name, limit->key, error);
    }
    arena_free(&arena);
    return ok;
}

/* Under a window the threshold rises again as rows expire, so a limit would drop rows too soon. */
static bool has_limits(const Settings *settings) {
    return settings->size && !has_window(settings);
}

static bool reads_feed(const View *view, uint64_t id) {
    for (size_t i = 0; i < view->part_count; i++) {
        const Summary *summary = view->parts[i].summary;
        if (!summary->merged && summary->feed_count && summary->feeds[0].id == id) return true;
    }
    return false;
}

static bool has_reports(const View *view) {
    for (size_t i = 0; i < view->part_count; i++)
        if (((const Summary *)view->parts[i].summary)->merged) return true;
    return false;
}

static bool draw_limits(const Context *context, Model *model, const View *view, Error *error) {
    Summary *all = sample_gather(context, view, error);
    if (!all) return false;
    bool own = (model->at_home || !model->limit_count) && all->feed_count && !has_reports(view);
    model->home = own ? all->feeds[0].id : 0;
    model->at_home = own;
    model->rows = view->rows;

    bool ok = true;
    for (size_t i = 0; ok && i < all->stratum_count; i++) {
        uint64_t limit = all->strata[i].lowest.limit;
        if (limit < UINT64_MAX)
            ok = sample_lower_limit(model, groups_text(&all->names, i), limit, error);
    }
    sample_summary_destroy(all);
    return ok;
}

bool sample_advance(const Context *context, void *state, const View *view, bool settle,
                    Error *error) {
    Model *model = state;
    if (!has_limits(&context->settings)) return true;
    if (model->home && !model->at_home) {
        model->at_home = reads_feed(view, model->home);
        if (!model->at_home) model->home = 0;
    }
    /* Limits fall as 1 / rows, so they are drawn anew when the rows have grown by an eighth. */
    uint64_t slack = settle ? 0 : model->rows / 8;
    if (view->rows <= context->settings.size || view->rows <= model->rows + slack) return true;
    /* A lone site already knows its limits. */
    if (view->part_count == 1 && !has_reports(view)) return true;
    return draw_limits(context, model, view, error);
}

typedef struct News {
    uint64_t limit, since_row;
} News;

static bool is_news(const Candidate *candidate, const void *argument) {
    const News *news = argument;
    return candidate->key <= news->limit && candidate->row >= news->since_row;
}

void sample_trim(const Context *context, void *state, const void *model, uint64_t since_row) {
    Summary *summary = state;
    if (!has_limits(&context->settings)) return;
    for (size_t i = 0; i < summary->stratum_count; i++) {
        Lowest *lowest = &summary->strata[i].lowest;
        (void)lowest_prune(lowest, &summary->rule); /* failing, it only leaves more to send */
        News news = {sample_limit(model, groups_text(&summary->names, i)),
                     summary->feed_count == 1 ? since_row : 0};
        lowest_retain(lowest, &summary->rule, is_news, &news);
    }
}
