#include "methods/affinity/site.h"

#include "methods/affinity/compress.h"
#include "methods/affinity/exemplars.h"

#include <stdlib.h>

enum { RUN = 2048 }; /* rows that meet the same summaries */

/* A summary that has faded below this weight is forgotten. */
#define FADED 0.05

/* A summary takes rows within REACH times its mean squared radius. A light summary's radius is
 * drawn towards the usual one, as if by PRIOR_ROWS rows. */
#define REACH 5.0
#define PRIOR_ROWS 4.0

/* Rows that start a summary though in reach, per summary, as the site's error grows by a factor e.
 */
#define SEEDING 0.5

typedef struct Intake {
    const double *rows;
    size_t count;
    uint32_t *targets;
    double *distances, *reaches;
} Intake;

/* Fills in each summary's reach, and gives their whole squared error. */
static double measure_reaches(const Work *work, double *reaches) {
    const Summaries *set = &work->site->set;
    double total = 0;
    for (size_t i = 0; i < set->count; i++)
        total += reaches[i] = summary_error(set, i, work->factors);
    double prior = PRIOR_ROWS * total / summaries_weight(set);
    for (size_t i = 0; i < set->count; i++) {
        reaches[i] = REACH * (reaches[i] + prior) / (set->weights[i] + PRIOR_ROWS);
        if (work->preference.kind == PREFER_FIXED)
            reaches[i] = MIN(reaches[i], work->preference.price);
    }
    return total;
}

/* Rows out of reach start summaries. So does a row now and then, in proportion to its squared
 * distance as in Meyerson's online facility location: that is how a summary that covers too much
 * comes to share its ground. */
static bool sort_rows(const Work *work, const Intake *intake) {
    AffinitySite *site = work->site;
    double error = measure_reaches(work, intake->reaches), debt = site->debt;
    double rent = error / (SEEDING * (double)site->set.count);
    bool seeds = work->preference.kind == PREFER_AUTO;
    for (size_t i = 0; i < intake->count; i++) {
        if (intake->targets[i] == NO_GROUP) continue;
        bool in_reach = intake->distances[i] <= intake->reaches[intake->targets[i]];
        if (in_reach && seeds) debt += intake->distances[i];
        if (in_reach && debt <= rent) continue;
        if (in_reach) debt = 0;
        intake->targets[i] = NO_GROUP;
        if (!summaries_add_row(&site->set, intake->rows + i * site->set.width, 1)) return false;
    }
    site->debt = debt;
    return true;
}

/* As in StrAP (Zhang, Furtlehner and Sebag 2008), a row that fits a summary joins it at once. */
static bool take_rows(const Work *work, const double *rows, size_t count) {
    Summaries *set = &work->site->set;
    if (set->count == 0) return summaries_add_rows(set, rows, count);
    Arena arena = {0};
    Intake intake = {rows, count, ARENA_NEW(&arena, uint32_t, count),
                     ARENA_NEW(&arena, double, count), ARENA_NEW(&arena, double, set->count)};
    bool ok = !arena.failed &&
              nearest_once(summary_points(set, work->factors), work->context->simd,
                           work->context->pool, rows, count, intake.targets, intake.distances) &&
              sort_rows(work, &intake) &&
              summaries_absorb(set, work->context, rows, count, intake.targets, intake.distances,
                               work->factors);
    arena_free(&arena);
    return ok;
}

static bool add_in_runs(const Work *work, const ShoalRows *rows) {
    Summaries *set = &work->site->set;
    for (size_t first = 0, count; first < rows->count; first += count) {
        count = MIN(rows->count - first, set->count ? RUN : RUN / 2);
        if (!take_rows(work, rows->numbers + first * set->width, count) ||
            !compress_to_budget(work, false))
            return false;
    }
    return true;
}

static bool add_rows(const Work *work, const ShoalRows *rows) {
    Summaries *set = &work->site->set;
    size_t held = set->count;
    switch (work->preference.kind) {
    case PREFER_AUTO: return add_in_runs(work, rows);
    case PREFER_FIXED:
        return take_rows(work, rows->numbers, rows->count) &&
               (set->count == held || compress_at_price(work));
    default:
        return summaries_add_rows(set, rows->numbers, rows->count) &&
               compress_adaptively(work, held);
    }
}

bool affinity_site_add(const Context *context, void *summary, const void *model, const Batch *batch,
                       Error *error) {
    double *factors = NEW(double, context->columns.number_count);
    Work work = {context, summary, model, factors, preference_of(context)};
    bool ok = factors &&
              scale_for_site(&work.model->clusters.scale, context, &work.site->set,
                             batch->rows.numbers, batch->rows.count, factors) &&
              add_rows(&work, &batch->rows);
    free(factors);
    return ok || FAIL_MEMORY(error);
}

void affinity_site_decay(const Context *context, void *summary, double factor) {
    (void)context;
    AffinitySite *site = summary;
    for (size_t i = 0, kept = 0; site->prices && i < site->set.count; i++)
        if (site->set.weights[i] * factor >= FADED) site->prices[kept++] = site->prices[i];
    summaries_decay(&site->set, factor, FADED);
    site->debt *= factor;
}

static bool compress_merged(const Work *work) {
    if (work->preference.kind == PREFER_FIXED) return compress_at_price(work);
    return compress_to_budget(work, true);
}

bool affinity_site_merge(const Context *context, void *summary, const void *model, const Part *part,
                         Error *error) {
    const AffinitySite *other = part->summary;
    double *factors = NEW(double, context->columns.number_count);
    Work work = {context, summary, model, factors, preference_of(context)};
    AffinitySite *site = work.site;
    bool was_empty = site->set.count == 0;
    site->budget = MAX(site->budget, other->budget);
    site->unconverged |= other->unconverged;
    free(site->prices);
    site->prices = NULL;
    bool ok = factors && summaries_add_all(&site->set, &other->set, part->weight) &&
              (was_empty || (scale_for_site(&work.model->clusters.scale, context, &site->set, NULL,
                                            0, factors) &&
                             compress_merged(&work)));
    free(factors);
    return ok || FAIL_MEMORY(error);
}
