#include "methods/affinity/search.h"

#include "methods/affinity/exemplars.h"
#include "methods/affinity/judge.h"
#include "methods/affinity/separation.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LLOYD_STEPS = 10,
    MOST_RUNGS = 6,
    MOST_BISECTIONS = 8,
    MOST_TRIMS = 6,
    LEAST_VOTERS = 112,
    VOTERS_PER_CLUSTER = 12,
    SLOPE_PIECES = 16, /* for each cluster, to measure a slope */
    DOUBT_PIECES = 8,  /* for each cluster, to overturn a finding of one */
    LEAST_ROWS = 10,   /* for each cluster, to trust clarity */
};

/* The ratio between the prices that are tried. */
#define RUNG 1.6

/* The lead in score that unseats the incumbent. It keeps ids from churning among near ties. */
#define LOYALTY 0.01

/* Data without gaps has many partitions that are about as clear, so there it takes more, once
 * the incumbent was chosen on TRUSTED_ROWS. */
#define CLARITY_LOYALTY 0.04
#define TRUSTED_ROWS 8000.0

/* The likelihood is trusted if its clusters have a clear silhouette, or if cutting them further
 * gains less than GAUSSIAN_SLOPE. Few pieces for each cluster flatten that slope, so it then takes
 * a fair silhouette too. */
#define CLEAR_SILHOUETTE 0.55
#define FAIR_SILHOUETTE 0.35
#define GAUSSIAN_SLOPE 0.7

/* The likelihood, for each column, that cutting an even spread into hexagons gains. */
#define EVEN_GAIN 0.02

/* What candidates are ranked by. */
typedef enum Criterion { UNDECIDED, BY_LIKELIHOOD, BY_CLARITY, BY_ERROR } Criterion;

typedef struct Candidate {
    uint32_t *groups; /* numbered from 0 without gaps */
    Summaries clusters;
    bool unconverged;
    double price;
} Candidate;

typedef struct Contest {
    Search search;
    Judge judge;
    Criterion criterion;
    size_t k; /* the count of clusters BY_ERROR; the most BY_CLARITY */
    const Merge *tree;
    Summaries voters;   /* the tree's branches, among which messages pass */
    uint32_t *branches; /* each piece's voter */
    Candidate trial;
    uint32_t *spare;
    Finding *best;
    double best_score;
    size_t best_count;
    Arena arena;
} Contest;

static bool contest_open(Contest *contest, const Search *search, Finding *finding) {
    *contest = (Contest){
        .search = *search,
        .judge = {.factors = search->factors},
        .voters.width = search->pieces->width,
        .trial.clusters.width = search->pieces->width,
        .best = finding,
        .best_score = -INFINITY,
    };
    contest->trial.groups = ARENA_NEW(&contest->arena, uint32_t, search->pieces->count);
    contest->spare =
        ARENA_NEW(&contest->arena, uint32_t, MAX(search->pieces->count, search->incumbent->count));
    return !contest->arena.failed;
}

static void contest_close(Contest *contest) {
    summaries_free(&contest->voters);
    summaries_free(&contest->trial.clusters);
    arena_free(&contest->arena);
}

static const Merge *tree_of(const Contest *contest, const Summaries *set, Arena *arena) {
    return summaries_merges(set, contest->search.context, set->weights, contest->search.factors,
                            set->count, arena);
}

/* Renumbers the trial's groups, which are below `limit`, and pools its clusters. */
static bool pool_trial(Contest *contest, size_t limit) {
    const Summaries *pieces = contest->search.pieces;
    Candidate *trial = &contest->trial;
    size_t count = number_groups(trial->groups, pieces->count, limit, contest->spare);
    for (size_t i = 0; i < pieces->count; i++) trial->groups[i] = contest->spare[trial->groups[i]];
    return summaries_pool(pieces, trial->groups, count, contest->search.factors, &trial->clusters);
}

static bool assign_pieces(const Contest *contest, const Summaries *centers, uint32_t *groups) {
    const Search *search = &contest->search;
    return nearest_once(summary_points(centers, search->factors), search->context->simd,
                        search->context->pool, search->pieces->means, search->pieces->count, groups,
                        NULL);
}

/* Lloyd's steps, since rows are labelled by the nearest mean. With a fixed count they stop short of
 * emptying a cluster. */
static bool refine(Contest *contest) {
    Candidate *trial = &contest->trial;
    size_t count = contest->search.pieces->count;
    uint32_t *moved = NEW(uint32_t, count);
    bool ok = moved != NULL;
    for (int step = 0; ok && step < LLOYD_STEPS; step++) {
        size_t clusters = trial->clusters.count;
        ok = assign_pieces(contest, &trial->clusters, moved);
        if (!ok || memcmp(moved, trial->groups, count * sizeof *moved) == 0) break;
        if (contest->criterion == BY_ERROR &&
            number_groups(moved, count, clusters, contest->spare) < clusters)
            break;
        memcpy(trial->groups, moved, count * sizeof *moved);
        ok = pool_trial(contest, clusters);
    }
    free(moved);
    return ok;
}

/* Moves each of the trial's clusters into the group that `spare` names. */
static bool apply_merges(Contest *contest) {
    Candidate *trial = &contest->trial;
    size_t count = trial->clusters.count;
    for (size_t i = 0; i < contest->search.pieces->count; i++)
        trial->groups[i] = contest->spare[trial->groups[i]];
    return pool_trial(contest, count) && (trial->clusters.count == count || refine(contest));
}

/* Merges the trial's clusters down to `left`, or for 0 wherever the likelihood gains. */
static bool merge_clusters(Contest *contest, size_t left) {
    Candidate *trial = &contest->trial;
    size_t count = trial->clusters.count;
    if (count <= MAX(left, 1)) return true;
    Arena arena = {0};
    const Merge *tree = tree_of(contest, &trial->clusters, &arena);
    bool ok =
        tree && (left || judge_prune(&contest->judge, &trial->clusters, tree, contest->spare));
    if (ok && left) ward_cut(tree, count - left, count, contest->spare);
    arena_free(&arena);
    return ok && apply_merges(contest);
}

static bool merge_humps(Contest *contest) {
    const Search *search = &contest->search;
    while (join_humps(search->pieces, contest->trial.groups, &contest->trial.clusters,
                      search->factors, contest->spare))
        if (!apply_merges(contest)) return false;
    return true;
}

static bool measure_trial(const Contest *contest, Separation *separation) {
    const Search *search = &contest->search;
    return measure_separation(search->pieces, contest->trial.groups, &contest->trial.clusters,
                              search->factors, search->context->simd, separation);
}

/* Scores are logarithms, so that a lead means the same under each criterion. */
static bool score_trial(const Contest *contest, double *score) {
    const Summaries *clusters = &contest->trial.clusters;
    Separation separation;
    double error = 0;
    switch (contest->criterion) {
    case UNDECIDED:
    case BY_LIKELIHOOD: *score = judge_score(&contest->judge, clusters); return true;
    case BY_CLARITY:
        if (!measure_trial(contest, &separation)) return false;
        *score = log(MAX(separation.clarity, DBL_MIN));
        return true;
    default:
        for (size_t i = 0; i < clusters->count; i++)
            error += summary_error(clusters, i, contest->search.factors);
        *score = clusters->count == contest->k ? -log(error) : -INFINITY;
        return true;
    }
}

static bool keep_if_best(Contest *contest, double bonus, double *score) {
    if (!score_trial(contest, score)) return false;
    Finding *best = contest->best;
    if (*score == contest->best_score) best->unconverged &= contest->trial.unconverged;
    if (*score + bonus <= contest->best_score) return true;
    contest->best_score = *score + bonus;
    contest->best_count = contest->trial.clusters.count;
    memcpy(best->groups, contest->trial.groups,
           contest->search.pieces->count * sizeof *best->groups);
    best->unconverged = contest->trial.unconverged;
    best->price = contest->trial.price;
    return true;
}

/* Polishes the trial, whose groups are below `limit`, and keeps it if it leads. */
static bool enter(Contest *contest, size_t limit, double bonus) {
    double score;
    return pool_trial(contest, limit) && refine(contest) && merge_clusters(contest, contest->k) &&
           (contest->criterion != BY_LIKELIHOOD || merge_humps(contest)) &&
           keep_if_best(contest, bonus, &score);
}

/* Prices step over some counts, so this merges one pair after another while clarity rises. */
static bool trim_trial(Contest *contest) {
    double last, score;
    if (!score_trial(contest, &last)) return false;
    for (int trim = 0; trim < MOST_TRIMS && contest->trial.clusters.count > 2; trim++) {
        if (!merge_clusters(contest, contest->trial.clusters.count - 1) ||
            !keep_if_best(contest, 0, &score))
            return false;
        if (score <= last) break;
        last = score;
    }
    return true;
}

/* Few clusters need few voters, and a round costs their square. Lloyd's steps restore the detail.
 */
static bool pool_voters(Contest *contest, size_t k) {
    const Summaries *pieces = contest->search.pieces;
    size_t count = MIN(pieces->count, MAX(LEAST_VOTERS, VOTERS_PER_CLUSTER * k));
    contest->branches = ARENA_NEW(&contest->arena, uint32_t, pieces->count);
    if (!contest->branches) return false;
    ward_cut(contest->tree, pieces->count - count, pieces->count, contest->branches);
    return summaries_pool(pieces, contest->branches, count, contest->search.factors,
                          &contest->voters);
}

/* Passes messages at a price, and enters the outcome. Gives the number of exemplars. */
static bool enter_price(Contest *contest, double price, size_t *exemplars) {
    const Search *search = &contest->search;
    Candidate *trial = &contest->trial;
    size_t count = search->pieces->count;
    trial->price = price;
    trial->unconverged = false;
    Election election = {search->context, &contest->voters, search->factors, .price = price};
    if (!elect_exemplars(&election, contest->spare, &trial->unconverged)) return false;
    for (size_t i = 0; i < count; i++) trial->groups[i] = contest->spare[contest->branches[i]];
    *exemplars = number_groups(trial->groups, count, count, contest->spare);
    return enter(contest, count, 0) && (contest->criterion != BY_CLARITY || trim_trial(contest));
}

/* A rival to message passing takes over the state of the best run so far. */
static bool enter_rival(Contest *contest, size_t limit, double bonus) {
    contest->trial.price = contest->best->price;
    contest->trial.unconverged = contest->best->unconverged;
    return enter(contest, limit, bonus);
}

static bool enter_incumbent(Contest *contest) {
    const Summaries *incumbent = contest->search.incumbent;
    double trust = MIN((double)contest->search.incumbent_rows / TRUSTED_ROWS, 1);
    double bonus = MAX(contest->criterion == BY_CLARITY ? trust * CLARITY_LOYALTY : 0, LOYALTY);
    return incumbent->count == 0 || (assign_pieces(contest, incumbent, contest->trial.groups) &&
                                     enter_rival(contest, incumbent->count, bonus));
}

/* The price at which Ward's tree has `k` branches: between the merges that make and unmake them. */
static double price_for(const Contest *contest, size_t k) {
    size_t count = contest->search.pieces->count;
    double above = contest->tree[count - MAX(k, 2)].cost * (k == 1 ? RUNG * RUNG : 1);
    double below = k < count ? contest->tree[count - k - 1].cost : 0;
    return sqrt(above) * sqrt(MAX(below, above / 16));
}

/* Tries prices ever farther from `price`, for as long as the score rises. */
static bool climb(Contest *contest, double price, double ratio) {
    for (int rung = 0; rung < MOST_RUNGS; rung++) {
        double before = contest->best_score;
        size_t exemplars;
        if (!enter_price(contest, price *= ratio, &exemplars)) return false;
        if (contest->best_score <= before) break;
    }
    return true;
}

static bool enter_cut(Contest *contest, size_t k) {
    size_t count = contest->search.pieces->count;
    ward_cut(contest->tree, count - k, count, contest->trial.groups);
    return enter_rival(contest, count, 0);
}

/* Ward's cuts have ragged borders, which can make clusters that overlap look no better than one.
 * So refined cuts get a second chance. Leaves the best in the trial. */
static bool doubt_one_cluster(Contest *contest) {
    size_t count = contest->search.pieces->count;
    contest->best_score += EVEN_GAIN * contest->judge.dimensions;
    for (size_t k = 4; k * DOUBT_PIECES <= count; k *= 2)
        if (!enter_cut(contest, k)) return false;
    memcpy(contest->trial.groups, contest->best->groups, count * sizeof *contest->trial.groups);
    return pool_trial(contest, count);
}

/* The likelihood finds clusters that are round and apart, however unequal. On other data it cuts
 * ever finer, and then it only bounds the count, while clarity chooses. Leaves the tree's best cut
 * entered. */
static bool choose_criterion(Contest *contest) {
    const Summaries *pieces = contest->search.pieces;
    Separation separation;
    if (!judge_prune(&contest->judge, pieces, contest->tree, contest->trial.groups) ||
        !enter_rival(contest, pieces->count, 0) ||
        (contest->best_count == 1 && !doubt_one_cluster(contest)) ||
        !measure_trial(contest, &separation))
        return false;
    contest->criterion = BY_LIKELIHOOD;
    size_t likeliest = contest->best_count;
    if (separation.count < 2 || separation.silhouette >= CLEAR_SILHOUETTE) return true;

    double slope = INFINITY;
    size_t finer = MIN(3 * likeliest, pieces->count);
    bool measurable = likeliest * SLOPE_PIECES <= pieces->count ||
                      (separation.silhouette >= FAIR_SILHOUETTE && 2 * likeliest <= pieces->count);
    if (measurable &&
        !judge_slope(&contest->judge, pieces, contest->tree, likeliest, finer, &slope))
        return false;
    if (slope < GAUSSIAN_SLOPE) return true;

    double most =
        MIN((double)MIN(2 * likeliest, pieces->count), contest->judge.weight / LEAST_ROWS);
    contest->criterion = BY_CLARITY;
    contest->k = MAX((size_t)most, 2);
    contest->best_score = -INFINITY;
    for (size_t k = 2; k <= contest->k; k = next_count(k))
        if (!enter_cut(contest, k)) return false;
    return true;
}

static bool seek_best(Contest *contest) {
    const Summaries *pieces = contest->search.pieces;
    contest->tree = tree_of(contest, pieces, &contest->arena);
    if (!contest->tree || !judge_calibrate(&contest->judge, pieces, contest->tree) ||
        !choose_criterion(contest))
        return false;
    /* The tree's cut stands only if it beats what message passing finds. */
    size_t count = pieces->count, exemplars;
    uint32_t *cut = ARENA_NEW(&contest->arena, uint32_t, count);
    if (!cut || !pool_voters(contest, contest->best_count)) return false;
    memcpy(cut, contest->best->groups, count * sizeof *cut);
    contest->best_score = -INFINITY;
    double price = price_for(contest, contest->best_count);
    if (!enter_price(contest, price, &exemplars) || !climb(contest, price, 1 / RUNG) ||
        !climb(contest, price, RUNG))
        return false;
    memcpy(contest->trial.groups, cut, count * sizeof *cut);
    return enter_rival(contest, count, 0) && enter_incumbent(contest);
}

static bool seek_count(Contest *contest) {
    const Summaries *pieces = contest->search.pieces;
    contest->tree = tree_of(contest, pieces, &contest->arena);
    if (!contest->tree || !pool_voters(contest, contest->k)) return false;
    double price = price_for(contest, contest->k), too_low = 0, too_high = 0;
    size_t exemplars = 0;
    for (int step = 0; step < MOST_BISECTIONS && exemplars != contest->k; step++) {
        if (!enter_price(contest, price, &exemplars)) return false;
        *(exemplars > contest->k ? &too_low : &too_high) = price;
        price = too_high == 0  ? price * RUNG
                : too_low == 0 ? price / RUNG
                               : sqrt(too_low) * sqrt(too_high);
    }
    /* No price need give exactly k, but the tree always does. */
    return enter_cut(contest, contest->k) && enter_incumbent(contest);
}

bool search_count(const Search *search, size_t k, Finding *finding) {
    size_t count = search->pieces->count;
    for (uint32_t i = 0; i < count; i++) finding->groups[i] = count <= k ? i : 0;
    if (count <= k || k == 1) return true;
    Contest contest;
    bool ok = contest_open(&contest, search, finding);
    contest.criterion = BY_ERROR;
    contest.k = k;
    ok = ok && seek_count(&contest);
    contest_close(&contest);
    return ok;
}

bool search_once(const Search *search, Finding *finding, bool *round) {
    const Summaries *pieces = search->pieces;
    *round = false;
    memset(finding->groups, 0, pieces->count * sizeof *finding->groups);
    if (pieces->count <= 1) return true;
    Contest contest;
    bool ok = contest_open(&contest, search, finding) && seek_best(&contest);
    *round = contest.criterion == BY_LIKELIHOOD;
    contest_close(&contest);
    return ok && set_outliers_aside(pieces, search->factors, *round, finding->groups);
}
