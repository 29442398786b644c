/* Each row joins its nearest seed: one of the summary's pieces or, in a fresh summary, of the
 * guide's centres. Where those fit badly, more seeds are drawn from the rows in proportion to their
 * squared distance, several a round, as in k-means|| (Bahmani and others 2012). A steady stream
 * thus costs one search a row. */
#include "methods/kmeans/site.h"

#include "base/random.h"
#include "methods/kmeans/survey.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 4, FEW_COLUMNS = 4 /* in which more pieces cost little and gain most */ };

enum { LONG_STREAM = 100 }; /* rows for each piece */

/* A batch that costs this many times what it should is seeded afresh. */
#define MISFIT 1.25
/* A row is a stray beyond 1 + STRAY / sqrt(columns) times the mean cost. */
#define STRAY 6.0
/* Seeding strays goes on while a round saves this share of the cost. */
#define STRAY_SAVING 0.02
/* A seed moves this share of the way to its cluster's centre, if its piece is no farther from that
 * than NEAR_HOME times its own squared radius. */
#define PULL 0.8
#define NEAR_HOME 10.0

size_t report_budget(const Settings *settings) {
    if (settings->summaries) return settings->summaries;
    return MAX(4 * settings->k + MIN(4 * settings->k, 512), 256);
}

bool has_lean_panes(const Settings *settings) {
    return has_window(settings) && !settings->tumble && !settings->summaries;
}

static size_t pane_budget(const Context *context, const Guide *guide) {
    const Settings *settings = &context->settings;
    if (!has_lean_panes(settings)) return report_budget(settings);
    if (guide->plain) return MAX(settings->k + settings->k / 4 + 8, 32);
    size_t budget = MAX(2 * settings->k + 8, 64);
    return context->columns.number_count <= FEW_COLUMNS ? 5 * budget / 2 : budget;
}

/* Every row is measured against every piece. Once a stream is long, its pieces are well placed,
 * and fewer do. */
static size_t stream_budget(const Context *context, const Guide *guide, const Summaries *pieces) {
    size_t budget = pane_budget(context, guide), fewer = MAX(2 * context->settings.k + 16, 64);
    bool is_long = summaries_weight(pieces) >= (double)(LONG_STREAM * budget);
    bool may_shrink = !context->settings.summaries && pieces->width > FEW_COLUMNS;
    return is_long && may_shrink ? MIN(budget, fewer) : budget;
}

double pieces_error(const Summaries *pieces, const double *factors) {
    double error = 0;
    for (size_t at = 0; at < pieces->count; at++) error += summary_error(pieces, at, factors);
    return error;
}

/* A new row costs more than those that made the pieces. 0 if they are too few to tell. */
static double expected_cost(const Summaries *pieces, const double *factors) {
    double weight = summaries_weight(pieces), count = (double)pieces->count;
    if (weight <= 1.5 * count) return 0;
    return pieces_error(pieces, factors) / weight * (weight + count) / (weight - count);
}

bool pieces_limit(Summaries *pieces, const Context *context, size_t budget, const double *factors) {
    return pieces->count <= budget + budget / 2 ||
           summaries_reduce(pieces, context, budget, factors, NULL);
}

/* Seeds close to their cluster's centre cut the next rows along the clusters' borders. So the
 * stream takes true Lloyd steps, which the coordinator cannot take on pieces that straddle a
 * border. */
static bool draw_inwards(Guide *guide, const Context *context, const Summaries *pieces,
                         const Clusters *clusters) {
    const double *factors = clusters->scale.factors;
    size_t width = pieces->width;
    uint32_t *homes = NEW(uint32_t, pieces->count);
    bool done = homes && clusters_nearest(clusters, context, pieces->means, pieces->count, homes);
    double added = 0;
    for (size_t at = 0; done && at < pieces->count; at++) {
        if (homes[at] == NO_GROUP) continue;
        const double *home = summary_mean(&clusters->groups, homes[at]);
        double *center = guide->centers + at * width;
        double error = pieces->weights[at] * squared_distance(center, home, factors, width);
        if (error > NEAR_HOME * summary_error(pieces, at, factors)) continue;
        for (size_t column = 0; column < width; column++)
            center[column] += PULL * (home[column] - center[column]);
        added += PULL * PULL * error;
    }
    if (added > 0) guide->cost += added / summaries_weight(pieces);
    free(homes);
    return done;
}

static bool guide_from(Guide *guide, const Context *context, const Summaries *pieces,
                       const Clusters *clusters, const double *factors) {
    if (pieces->count == 0) return true;
    if (!RESERVE(guide->centers, guide->capacity, pieces->count * pieces->width)) return false;
    guide->count = pieces->count;
    guide->cost = expected_cost(pieces, factors);
    memcpy(guide->centers, pieces->means, pieces->count * pieces->width * sizeof(double));
    return draw_inwards(guide, context, pieces, clusters);
}

bool guide_set(Guide *guide, const Context *context, const Summaries *pieces,
               const Clusters *clusters) {
    const double *factors = clusters->scale.factors;
    size_t budget = pane_budget(context, guide);
    if (pieces->count <= budget + budget / 6)
        return guide_from(guide, context, pieces, clusters, factors);
    Summaries fewer = {.width = pieces->width};
    bool done = summaries_add_all(&fewer, pieces, 1) &&
                summaries_reduce(&fewer, context, budget, factors, NULL) &&
                guide_from(guide, context, &fewer, clusters, factors);
    summaries_free(&fewer);
    return done;
}

typedef struct Cover {
    const Context *context;
    const double *factors;
    size_t width, budget;
    size_t own_count, seed_count; /* the first seeds are the summary's pieces */
    Covered all;
    Survey survey; /* of `all`, kept up to date */
    Random random;
    Arena arena;
} Cover;

static bool make_covered(Cover *cover, Covered *covered, const double *rows, size_t count) {
    *covered = (Covered){rows, count, ARENA_NEW(&cover->arena, uint32_t, count),
                         ARENA_NEW(&cover->arena, double, count)};
    return !cover->arena.failed;
}

static bool search(const Cover *cover, const double *seeds, size_t count, const Covered *covered) {
    const Context *context = cover->context;
    return nearest_once((Points){seeds, count, cover->width, cover->factors}, context->simd,
                        context->pool, covered->rows, covered->count, covered->seeds,
                        covered->distances);
}

static bool survey_all(Cover *cover) {
    return survey_take(&cover->survey, cover->all, cover->seed_count, cover->context->pool);
}

/* A new seed that no row has taken. */
static bool is_idle(const Cover *cover, size_t seed) {
    return seed >= cover->own_count && cover->survey.first_rows[seed] == NO_ROW;
}

static size_t count_busy_seeds(const Cover *cover) {
    size_t count = 0;
    for (size_t seed = 0; seed < cover->seed_count; seed++) count += !is_idle(cover, seed);
    return count;
}

/* Draws up to `wanted` rows at even steps through the cost, which must be positive. */
static size_t draw_seeds(Cover *cover, const Covered *covered, double cost, size_t wanted,
                         double *drawn) {
    double step = cost / (double)wanted, left = step * random_unit(&cover->random);
    size_t count = 0;
    for (size_t row = 0; row < covered->count && count < wanted; row++) {
        if (!(covered->distances[row] > 0)) continue;
        left -= covered->distances[row];
        if (left > 0) continue;
        left = step - fmod(-left, step);
        memcpy(drawn + count++ * cover->width, covered->rows + row * cover->width,
               cover->width * sizeof *drawn);
    }
    return count;
}

/* One round. `rival` is room for a second search of the same rows. */
static bool add_seeds(Cover *cover, const Covered *covered, const Covered *rival, double cost,
                      size_t wanted) {
    wanted = MIN(wanted, covered->count);
    double *drawn = NEW(double, wanted * cover->width);
    size_t count = drawn ? draw_seeds(cover, covered, cost, wanted, drawn) : 0;
    bool done = drawn && search(cover, drawn, count, rival);
    for (size_t row = 0; done && row < covered->count; row++) {
        if (!(rival->distances[row] < covered->distances[row])) continue;
        covered->seeds[row] = (uint32_t)cover->seed_count + rival->seeds[row];
        covered->distances[row] = rival->distances[row];
    }
    cover->seed_count += count;
    free(drawn);
    return done;
}

/* Numbers the new seeds in the order of their first rows, without the idle ones. */
static bool order_seeds(Cover *cover) {
    uint32_t *numbers = NEW(uint32_t, cover->seed_count), *seeds = cover->all.seeds;
    if (!numbers) return false;
    for (uint32_t seed = 0; seed < cover->seed_count; seed++)
        numbers[seed] = seed < cover->own_count ? seed : NO_CENTER;
    cover->seed_count = cover->own_count;
    for (size_t row = 0; row < cover->all.count; row++) {
        if (seeds[row] == NO_CENTER) continue;
        if (numbers[seeds[row]] == NO_CENTER) numbers[seeds[row]] = (uint32_t)cover->seed_count++;
        seeds[row] = numbers[seeds[row]];
    }
    free(numbers);
    return survey_all(cover);
}

/* Goes on until there are `target` seeds, or every row is one. */
static bool seed_all(Cover *cover, size_t target) {
    Covered rival;
    if (!make_covered(cover, &rival, cover->all.rows, cover->all.count)) return false;
    size_t at_once = (target - cover->seed_count + ROUNDS - 1) / ROUNDS;
    size_t enough = MAX(target - at_once / 2, cover->context->settings.k);
    for (size_t round = 0; cover->seed_count < enough && round < 2 * target; round++) {
        double cost = cover->survey.cost;
        if (!(cost > 0)) break;
        if (!add_seeds(cover, &cover->all, &rival, cost, at_once) || !order_seeds(cover))
            return false;
    }
    return true;
}

/* Counts the rows beyond `reach`, and lists them unless `places` is NULL. */
static size_t find_strays(const Cover *cover, double reach, size_t *places) {
    size_t count = 0;
    for (size_t first = 0; first < cover->all.count; first += SURVEY_ROWS) {
        if (cover->survey.patches[first / SURVEY_ROWS].farthest <= reach) continue;
        for (size_t row = first; row < MIN(first + SURVEY_ROWS, cover->all.count); row++) {
            if (!(cover->all.distances[row] > reach)) continue;
            if (places) places[count] = row;
            count++;
        }
    }
    return count;
}

/* Gives far rows seeds of their own, so that a small or new cluster is not lost in another. */
static bool seed_strays(Cover *cover) {
    const Covered *all = &cover->all;
    size_t width = cover->width;
    double cost = cover->survey.cost, left = 0;
    double reach = (1 + STRAY / sqrt((double)width)) * cost / (double)cover->survey.complete;
    size_t count = find_strays(cover, reach, NULL);
    if (count == 0) return true;
    double *rows = ARENA_NEW(&cover->arena, double, (count * width));
    size_t *places = ARENA_NEW(&cover->arena, size_t, count);
    Covered strays, rival;
    if (!make_covered(cover, &strays, rows, count) || !make_covered(cover, &rival, rows, count))
        return false;
    find_strays(cover, reach, places);
    for (size_t at = 0; at < count; at++) {
        memcpy(rows + at * width, all->rows + places[at] * width, width * sizeof *rows);
        strays.seeds[at] = all->seeds[places[at]];
        left += strays.distances[at] = all->distances[places[at]];
    }
    /* A seed for each share of the cost that one piece has, so chance strays get few. */
    size_t wanted =
        (size_t)fmin(ceil(left / cost * (double)cover->budget), (double)cover->budget / 8 + 1);
    if (!add_seeds(cover, &strays, &rival, left, wanted)) return false;
    for (size_t at = 0; at < count; at++) {
        all->seeds[places[at]] = strays.seeds[at];
        all->distances[places[at]] = strays.distances[at];
    }
    return survey_all(cover);
}

/* A new piece starts, weightless, at its first row, so the mean of equal rows is exact. Those of
 * idle seeds go again at the end. */
static bool absorb(Cover *cover, Summaries *pieces) {
    const Covered *all = &cover->all;
    if (!summaries_reserve(pieces, cover->seed_count)) return false;
    while (pieces->count < cover->seed_count) {
        size_t row = is_idle(cover, pieces->count) ? 0 : cover->survey.first_rows[pieces->count];
        if (!summaries_add_row(pieces, all->rows + row * cover->width, 0)) return false;
    }
    bool done = summaries_absorb(pieces, cover->context, all->rows, all->count, all->seeds,
                                 all->distances, cover->factors);
    summaries_decay(pieces, 1, 0);
    return done;
}

/* One Lloyd step for the new seeds, which as single rows cut the data in poor places. */
static bool settle_seeds(Cover *cover, const Summaries *pieces) {
    Summaries moved = {.width = cover->width};
    bool done = summaries_add_all(&moved, pieces, 1) && absorb(cover, &moved) &&
                search(cover, moved.means, moved.count, &cover->all) && survey_all(cover);
    summaries_free(&moved);
    return done;
}

static bool improve(Cover *cover, const Summaries *pieces, double expected) {
    const Survey *survey = &cover->survey;
    size_t budget = cover->budget, k = cover->context->settings.k;
    bool misfit = survey->cost > MISFIT * expected * (double)survey->complete;
    bool reseeds = misfit || count_busy_seeds(cover) < MAX(budget - budget / 4, k);
    if (reseeds &&
        !(order_seeds(cover) && seed_all(cover, misfit ? cover->seed_count + budget : budget) &&
          settle_seeds(cover, pieces)))
        return false;
    for (size_t round = 0; round < 2 * (size_t)ROUNDS && survey->cost > 0; round++) {
        double before = survey->cost;
        if (!seed_strays(cover)) return false;
        if (survey->cost > (1 - STRAY_SAVING) * before) break;
    }
    return !reseeds || order_seeds(cover);
}

static bool cover_rows(Cover *cover, Summaries *pieces, Guide start) {
    const Covered *all = &cover->all;
    for (size_t row = 0; start.count == 0 && row < all->count; row++) {
        const double *values = all->rows + row * cover->width;
        if (row_is_complete(values, cover->width)) start = (Guide){(double *)values, .count = 1};
    }
    cover->seed_count = start.count;
    return search(cover, start.centers, start.count, all) && survey_all(cover) &&
           improve(cover, pieces, start.cost) && absorb(cover, pieces);
}

bool pieces_add(Summaries *pieces, const Context *context, const Guide *guide,
                const Clusters *clusters, const double *factors, const Batch *batch) {
    size_t budget = stream_budget(context, guide, pieces), count = batch->rows.count;
    if (pieces->count + count <= budget)
        return summaries_add_rows(pieces, batch->rows.numbers, count);
    Cover cover = {
        .context = context,
        .factors = factors,
        .width = pieces->width,
        .budget = budget,
        .own_count = pieces->count,
        /* Not cleared, which would take their lines from the other cores' caches. */
        .all = {batch->rows.numbers, count, reallocarray(NULL, count, sizeof(uint32_t)),
                reallocarray(NULL, count, sizeof(double))},
        .random = {hash_pair(context->settings.seed, batch->first_row)},
    };
    Guide own = {0};
    bool done = cover.all.seeds && cover.all.distances &&
                guide_from(&own, context, pieces, clusters, factors) &&
                cover_rows(&cover, pieces, own.count ? own : *guide) &&
                pieces_limit(pieces, context, budget, factors);
    free(own.centers);
    free(cover.all.seeds);
    free(cover.all.distances);
    survey_free(&cover.survey);
    arena_free(&cover.arena);
    return done;
}
