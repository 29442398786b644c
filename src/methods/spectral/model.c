#include "methods/spectral/model.h"

#include "base/random.h"
#include "base/wire.h"
#include "methods/spectral/pile.h"
#include "methods/spectral/spectral.pb-c.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* This many rows outside every known piece may be a new class. So may as many equal ones. */
enum { FEWEST_NEW = 3 };

/* A site's own answer stands if it was found from this share of all the weight. */
#define LEADING_SHARE 0.8

/* One update of the model. */
typedef struct Update {
    const Context *context;
    Model *model;
    const View *view;
    Arena arena;
    Sample all;   /* the parts as one */
    Spot *before; /* where the old model puts each row of `all` */
    size_t piece_count;
    bool led; /* the pieces are those of a leading part */
} Update;

/* ---- Gathering ---- */

static uint64_t stamp_of(const View *view) {
    uint64_t stamp = hash_pair(view->rows, view->part_count);
    for (const Part *part = view->parts; part < view->parts + view->part_count; part++) {
        const Summaries *set = &((const Sample *)part->summary)->set;
        stamp = hash_bytes(&part->weight, sizeof part->weight, stamp);
        if (set->count) stamp = hash_bytes(set->weights, set->count * sizeof(double), stamp);
        if (set->count) stamp = hash_bytes(set->means, set->width * sizeof(double), stamp);
    }
    return stamp;
}

static const Part *find_leader(const View *view) {
    const Part *leader = NULL;
    double most = 0, total = 0;
    for (const Part *part = view->parts; part < view->parts + view->part_count; part++) {
        const Sample *sample = part->summary;
        double weight = solved_weight(sample) * part->weight;
        total += summaries_weight(&sample->set) * part->weight;
        if (weight > most) leader = part;
        most = MAX(most, weight);
    }
    return most >= LEADING_SHARE * total ? leader : NULL;
}

/* The scale comes from exact moments, so thinning in the old one does not bias it. */
static bool gather(Update *update) {
    const View *view = update->view;
    Scale *scale = &update->model->clusters.scale;
    const Part *leader = find_leader(view);
    size_t capacity = 0, budget = 2 * sample_budget(update->context);
    for (size_t at = 0; at < view->part_count; at++)
        capacity += ((const Sample *)view->parts[at].summary)->set.count;
    Pile pile;
    if (!pile_init(&pile, update->context, capacity, &update->arena)) return false;
    for (const Part *part = view->parts; part < view->parts + view->part_count; part++)
        pile_add_sample(&pile, part->summary, part->weight, part == leader);
    update->led = leader != NULL;
    return (pile.count <= budget || pile_scale(&pile, scale->factors)) &&
           pile_thin(&pile, budget, &update->all) &&
           scale_update(scale, update->context, &update->all.set);
}

/* ---- Finding pieces ---- */

typedef struct Chart {
    Atlas atlas;
    uint32_t *pieces; /* of the rows of `all`, counted from 0 without gaps */
    double *fences;
    bool *strays;
} Chart;

/* Lays out the rows that have a piece. The caller frees the atlas. */
static bool draw_chart(Update *update, Chart *chart) {
    const Summaries *set = &update->all.set;
    *chart = (Chart){.pieces = ARENA_NEW(&update->arena, uint32_t, set->count),
                     .fences = ARENA_NEW(&update->arena, double, set->count),
                     .strays = ARENA_NEW(&update->arena, bool, set->count)};
    if (update->arena.failed) return false;
    size_t limit = 0;
    for (size_t at = 0; at < set->count; at++) {
        chart->pieces[at] = update->all.marks[at].piece;
        if (chart->pieces[at] != NO_NODE) limit = MAX(limit, chart->pieces[at] + (size_t)1);
    }
    return labels_compact(chart->pieces, set->count, limit, &update->arena, &update->piece_count) &&
           atlas_fill(&chart->atlas, set->width, set->exemplars, chart->pieces, set->count,
                      update->model->clusters.scale.factors) &&
           atlas_fences(&chart->atlas, update->context, update->piece_count, chart->fences,
                        chart->strays);
}

/* Gives the other parts' rows the leader's pieces, and says whether those then need no solve. */
static bool follow_leader(Update *update, bool *enough) {
    Sample *all = &update->all;
    size_t unsolved = 0, k = update->context->settings.k;
    for (size_t at = 0; at < all->set.count; at++) unsolved += all->marks[at].piece == NO_NODE;
    Chart chart;
    Spot *spots = ARENA_NEW(&update->arena, Spot, all->set.count);
    bool ok = draw_chart(update, &chart) &&
              (unsolved == 0 || atlas_find(&chart.atlas, update->context, all->set.exemplars,
                                           all->set.count, spots));
    double outside = 0;
    for (size_t at = 0; ok && at < all->set.count; at++) {
        all->marks[at].piece = chart.pieces[at];
        if (chart.pieces[at] != NO_NODE || spots[at].group == NO_GROUP) continue;
        all->marks[at].piece = spots[at].group;
        if (spots[at].distance > chart.fences[spots[at].group]) outside += all->marks[at].copies;
    }
    *enough = outside < FEWEST_NEW && (k ? update->piece_count == k : update->piece_count > 0);
    arena_free(&chart.atlas.arena);
    return ok;
}

static bool was_inside(const Update *update, size_t row) {
    Spot spot = update->before[row];
    return spot.group != NO_GROUP && spot.distance <= update->model->clusters.fences[spot.group];
}

static bool find_pieces(Update *update) {
    Sample *all = &update->all;
    bool enough = false;
    if (update->led && !follow_leader(update, &enough)) return false;
    if (enough) return true;
    for (size_t at = 0; !update->led && at < all->set.count; at++)
        all->marks[at].piece = was_inside(update, at) ? update->before[at].group : NO_NODE;
    Pile pile = {.context = update->context,
                 .arena = &update->arena,
                 .width = all->set.width,
                 .count = all->set.count,
                 .rows = ARENA_NEW(&update->arena, const double *, all->set.count),
                 .marks = all->marks};
    if (!pile.rows) return false;
    for (size_t at = 0; at < pile.count; at++) pile.rows[at] = summary_exemplar(&all->set, at);
    return pile_scale(&pile, update->model->clusters.scale.factors) &&
           pile_solve(&pile, &update->model->scale);
}

/* ---- Making clusters of them ---- */

/* At least half of a piece's rows are inside its fence, so every piece becomes a cluster. */
static bool replace_clusters(Update *update, Chart *chart, Error *error) {
    const Summaries *set = &update->all.set;
    Model *model = update->model;
    Overlap *overlaps = ARENA_NEW(&update->arena, Overlap, set->count);
    if (!overlaps) return FAIL_MEMORY(error);
    Grouping grouping = {set, chart->pieces, update->piece_count, overlaps, 0};
    for (size_t at = 0; at < set->count; at++) {
        if (chart->strays[at] && update->all.marks[at].copies < FEWEST_NEW)
            chart->pieces[at] = NO_GROUP;
        else if (was_inside(update, at))
            overlaps[grouping.overlap_count++] =
                (Overlap){update->before[at].group, chart->pieces[at], set->weights[at]};
    }
    if (!atlas_fill(&chart->atlas, set->width, set->exemplars, chart->pieces, set->count,
                    model->clusters.scale.factors))
        return FAIL_MEMORY(error);
    if (!clusters_update(&model->clusters, update->context, &grouping, update->view->rows, error))
        return false;
    memcpy(model->clusters.fences, chart->fences, update->piece_count * sizeof(double));
    Atlas old = model->atlas;
    model->atlas = chart->atlas;
    chart->atlas = old;
    return true;
}

static bool find_before(Update *update) {
    const Summaries *set = &update->all.set;
    update->before = ARENA_NEW(&update->arena, Spot, set->count);
    return update->before && atlas_find(&update->model->atlas, update->context, set->exemplars,
                                        set->count, update->before);
}

/* Small batches are left to add up to a quarter of what the model knows, or of a sample. */
static bool is_due(const Context *context, const Model *model, const View *view) {
    uint64_t worth = MIN(model->atlas.count, sample_budget(context)) / 4;
    return view->window_turned || view->rows < model->rows_seen ||
           view->rows - model->rows_seen >= worth;
}

bool model_advance(const Context *context, Model *model, const View *view, bool settle,
                   Error *error) {
    if (!settle && !is_due(context, model, view)) return true;
    uint64_t stamp = stamp_of(view);
    if (stamp == model->stamp) return true;
    Update update = {context, model, view, .all.set.width = context->columns.number_count};
    Chart chart = {0};
    bool ok = gather(&update) && find_before(&update) && find_pieces(&update) &&
              draw_chart(&update, &chart);
    ok = ok ? replace_clusters(&update, &chart, error) : FAIL_MEMORY(error);
    if (ok) {
        model->stamp = stamp;
        model->rows_seen = view->rows;
    }
    arena_free(&chart.atlas.arena);
    sample_clear(&update.all);
    arena_free(&update.arena);
    return ok;
}

/* ---- Bytes ---- */

bool model_pack(const Model *model, Buffer *out, Error *error) {
    Buffer clusters = {0};
    bool ok = clusters_pack(&model->clusters, &clusters, error);
    Shoal__SpectralModel state = SHOAL__SPECTRAL_MODEL__INIT;
    state.clusters = wire_bytes(buffer_view(&clusters));
    state.n_rows = model->atlas.count * model->clusters.groups.width;
    state.rows = model->atlas.rows;
    state.n_members = model->atlas.count;
    state.members = model->atlas.groups;
    state.stamp = model->stamp;
    state.rows_seen = model->rows_seen;
    state.scale = model->scale;
    ok = ok && wire_pack(&state, out, error);
    buffer_free(&clusters);
    return ok;
}

static bool read_model(Model *model, const Shoal__SpectralModel *state, Error *error) {
    const Summaries *groups = &model->clusters.groups;
    bool sound = state->n_rows == state->n_members * groups->width &&
                 groups->count <= MOST_PIECES && isfinite(state->scale) && state->scale >= 0;
    for (size_t at = 0; sound && at < state->n_rows; at++)
        sound = fabs(state->rows[at]) <= VALUE_LIMIT;
    for (size_t at = 0; sound && at < state->n_members; at++)
        sound = state->members[at] < groups->count;
    if (!sound) return FAIL_DAMAGED(error, "the spectral model");
    model->stamp = state->stamp;
    model->rows_seen = state->rows_seen;
    model->scale = state->scale;
    return atlas_fill(&model->atlas, groups->width, state->rows, state->members, state->n_members,
                      model->clusters.scale.factors) ||
           FAIL_MEMORY(error);
}

bool model_unpack(Model *model, ShoalText bytes, Error *error) {
    Arena arena = {0};
    const Shoal__SpectralModel *state =
        wire_unpack(&shoal__spectral_model__descriptor, bytes, &arena, error);
    bool ok = state && clusters_unpack(&model->clusters, wire_text(state->clusters), error) &&
              read_model(model, state, error);
    arena_free(&arena);
    return ok;
}
