/* Adaptive spectral clustering of a stream.
 *
 * A site solves each batch together with its sample of earlier rows, which supplies the classes
 * that the batch lacks and the warm start. The coordinator adopts that answer if one site has
 * nearly all the rows, and otherwise solves the union of the samples. */
#include "methods/method.h"
#include "methods/spectral/model.h"
#include "methods/spectral/pile.h"

#include <stdlib.h>

/* A batch's rows follow their piece if this share of it lies in one cluster. */
#define WHOLE_PIECE 0.95

/* ---- State ---- */

static void *create_summary(const Context *context) {
    Sample *sample = NEW(Sample, 1);
    if (sample) sample->set.width = context->columns.number_count;
    return sample;
}

static void destroy_summary(void *sample) {
    if (sample) sample_clear(sample);
    free(sample);
}

static bool pack_summary(const Context *context, const void *sample, Buffer *out, Error *error) {
    (void)context;
    return sample_pack(sample, out, error);
}

static bool unpack_summary(const Context *context, void *sample, ShoalText bytes, Error *error) {
    (void)context;
    return sample_unpack(sample, bytes, error);
}

static void destroy_model(void *state) {
    Model *model = state;
    if (!model) return;
    clusters_free(&model->clusters);
    arena_free(&model->atlas.arena);
    free(model);
}

static void *create_model(const Context *context) {
    Model *model = NEW(Model, 1);
    if (model && clusters_init(&model->clusters, context->columns.number_count)) return model;
    destroy_model(model);
    return NULL;
}

static bool pack_model(const Context *context, const void *model, Buffer *out, Error *error) {
    (void)context;
    return model_pack(model, out, error);
}

static bool unpack_model(const Context *context, void *model, ShoalText bytes, Error *error) {
    (void)context;
    return model_unpack(model, bytes, error);
}

static bool check(const Context *context, Error *error) {
    return context->columns.number_count > 0 ||
           FAIL(error, SHOAL_BAD_CALL, "spectral clustering needs a column of numbers");
}

/* ---- At a site ---- */

static bool scale_pile(Pile *pile, const Model *model, const Sample *own, const ShoalRows *rows) {
    double *factors = ARENA_NEW(pile->arena, double, pile->width);
    return factors &&
           scale_for_site(&model->clusters.scale, pile->context, &own->set, rows->numbers,
                          rows->count, factors) &&
           pile_scale(pile, factors);
}

/* While the sample has room for every row, the coordinator will see them all, and solves alone.
 * A small batch is not worth a solve either: its rows wait in the sample without a piece. */
static bool add(const Context *context, void *summary, const void *model, const Batch *batch,
                Error *error) {
    Sample *sample = summary;
    size_t count = batch->rows.count, budget = sample_budget(context);
    uint32_t *pieces = NEW(uint32_t, count);
    Arena arena = {0};
    Pile pile;
    bool solves = false,
         ok = pieces && pile_init(&pile, context, sample->set.count + count, &arena);
    if (ok) {
        pile_add_sample(&pile, sample, 1, true);
        pile_add_batch(&pile, batch, pieces);
        solves = pile.count > budget && count >= budget / 4;
        ok = (pile.count <= budget || scale_pile(&pile, model, sample, &batch->rows)) &&
             (!solves || pile_solve(&pile, &sample->scale)) && pile_thin(&pile, budget, sample);
    }
    if (ok && solves) {
        for (size_t row = 0; row < count; row++)
            if (pieces[row] != NO_NODE) pieces[row] = pile.marks[pieces[row]].piece;
        sample->batch_pieces = pieces;
        sample->batch_count = count;
    } else {
        free(pieces);
    }
    arena_free(&arena);
    return ok || FAIL_MEMORY(error);
}

static void decay(const Context *context, void *sample, double factor) {
    (void)context;
    sample_decay(sample, factor);
}

/* Pieces of different solves do not compare, so only those of the heavier side stay. */
static bool merge(const Context *context, void *summary, const void *model, const Part *part,
                  Error *error) {
    Sample *sample = summary;
    const Sample *other = part->summary;
    size_t budget = sample_budget(context);
    bool other_leads = solved_weight(other) * part->weight > solved_weight(sample);
    Arena arena = {0};
    Pile pile;
    bool ok = pile_init(&pile, context, sample->set.count + other->set.count, &arena);
    if (ok) {
        pile_add_sample(&pile, sample, 1, !other_leads);
        pile_add_sample(&pile, other, part->weight, other_leads);
        const Sample *fuller = other->set.count > sample->set.count ? other : sample;
        ok = (pile.count <= budget || scale_pile(&pile, model, fuller, &(ShoalRows){0})) &&
             pile_thin(&pile, budget, sample);
    }
    arena_free(&arena);
    return ok || FAIL_MEMORY(error);
}

/* ---- At the coordinator ---- */

static bool advance(const Context *context, void *model, const View *view, bool settle,
                    Error *error) {
    return model_advance(context, model, view, settle, error);
}

static const Summaries *summaries_of(const void *summary) {
    return &((const Sample *)summary)->set;
}

static bool place(const void *model, const Context *context, const double *rows, size_t count,
                  uint32_t *indices) {
    Spot *spots = NEW(Spot, count);
    bool ok = spots && atlas_find(&((const Model *)model)->atlas, context, rows, count, spots);
    for (size_t row = 0; ok && row < count; row++) indices[row] = spots[row].group;
    free(spots);
    return ok;
}

/* Joins the note on the scale, if there is one. */
static bool note_estimate(size_t k, Value *result) {
    Value *earlier = value_find(result, "note");
    Buffer note = {0};
    buffer_printf(&note, "k is estimated as %zu; -k sets it", k);
    if (earlier) buffer_printf(&note, "; %.*s", (int)earlier->text.length, earlier->text.bytes);
    bool ok = !note.failed;
    if (ok && earlier)
        earlier->text = (ShoalText){arena_copy(result->arena, note.data, note.length), note.length};
    else if (ok) value_string(result, "note", note.data);
    buffer_free(&note);
    return ok;
}

static bool describe(const Context *context, const void *state, const View *view, Value *result,
                     Error *error) {
    const Model *model = state;
    size_t k = model->clusters.groups.count;
    if (!clusters_describe(&model->clusters, context, result, error) ||
        !clusters_describe_sites(&model->clusters, context, view, summaries_of,
                                 &(Placer){place, model}, result, error))
        return false;
    value_number(result, "representatives", (double)model->atlas.count);
    return context->settings.k || k == 0 || note_estimate(k, result) || FAIL_MEMORY(error);
}

/* ---- Labels ---- */

typedef struct Poll {
    uint32_t cluster;
    double lead, agreeing, total;
} Poll;

/* Finds the cluster that holds nearly all of each piece, by Boyer and Moore's majority vote. */
static Poll *poll_pieces(const Context *context, const Model *model, const Sample *sample,
                         Arena *arena) {
    const Summaries *set = &sample->set;
    size_t pieces = 0;
    for (size_t at = 0; at < set->count; at++) pieces = MAX(pieces, sample->marks[at].piece + 1);
    Poll *polls = ARENA_NEW(arena, Poll, pieces);
    Spot *spots = ARENA_NEW(arena, Spot, set->count);
    if (arena->failed || !atlas_find(&model->atlas, context, set->exemplars, set->count, spots))
        return NULL;
    for (size_t at = 0; at < set->count; at++) {
        Poll *poll = &polls[sample->marks[at].piece];
        if (poll->lead == 0) poll->cluster = spots[at].group;
        poll->lead += poll->cluster == spots[at].group ? 1 : -1;
    }
    for (size_t at = 0; at < set->count; at++) {
        Poll *poll = &polls[sample->marks[at].piece];
        poll->total += set->weights[at];
        if (poll->cluster == spots[at].group) poll->agreeing += set->weights[at];
    }
    return polls;
}

static bool label(const Context *context, const void *state, const void *summary,
                  const ShoalRows *rows, ShoalLabel *labels, Error *error) {
    const Model *model = state;
    const Sample *sample = summary;
    size_t width = context->columns.number_count;
    bool own = sample && sample->batch_pieces && sample->batch_count == rows->count;
    Arena arena = {0};
    const Poll *polls = own ? poll_pieces(context, model, sample, &arena) : NULL;
    Spot *spots = ARENA_NEW(&arena, Spot, rows->count);
    bool ok = spots && (polls || !own) &&
              atlas_find(&model->atlas, context, rows->numbers, rows->count, spots);
    for (size_t row = 0; ok && row < rows->count; row++) {
        Spot spot = spots[row];
        bool placed = spot.group != NO_GROUP;
        uint32_t cluster = spot.group;
        if (own && placed && sample->batch_pieces[row] != NO_NODE) {
            const Poll *poll = &polls[sample->batch_pieces[row]];
            if (poll->agreeing >= WHOLE_PIECE * poll->total) cluster = poll->cluster;
        }
        clusters_label_row(&model->clusters, cluster, rows->numbers + row * width,
                           placed ? model->atlas.rows + spot.anchor * width : NULL,
                           placed ? model->clusters.fences[spot.group] : 0, &labels[row]);
    }
    arena_free(&arena);
    return ok || FAIL_MEMORY(error);
}

const Method spectral_method = {
    .name = "spectral",
    .scope = FOR_CLUSTERERS,
    .default_batch = 4096,
    .skips_missing = true,
    .summary = {create_summary, destroy_summary, pack_summary, unpack_summary},
    .model = {create_model, destroy_model, pack_model, unpack_model},
    .check = check,
    .add = add,
    .decay = decay,
    .merge = merge,
    .advance = advance,
    .describe = describe,
    .label = label,
};
