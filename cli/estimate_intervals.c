/* To first order, each statistic's error is a sum of one term for each block (Cochran, Sampling
 * Techniques, on ratio estimates in cluster samples). The spread of those terms gives the interval.
 * A percentile's interval is that of its rank, read back as values (Woodruff 1952). */
#include "cli/estimate_intervals.h"

#include <math.h>

/* The drawn blocks are evenly spread, so each is compared only with the others of its *zone*: this
 * many neighbours. A trend across the input then does not count as noise. */
enum { ZONE_BLOCKS = 16, LEAST_BLOCKS = 30 };
#define NORMAL_95 1.96
#define SKETCH_RANK_ERROR 0.002 /* at the median, 19 times in 20 */

static const Interval no_interval = {NAN, NAN};

/* One statistic's terms over the blocks. A percentile has two: ranks below it, and up to it. */
typedef struct Terms {
    double block, zone; /* the sums over those being read */
    double sum, squares, cubes;
    double between; /* the part of `squares` that the zones' means explain */
    double end_squares;
} Terms;

/* One group, within the column at hand. */
typedef struct Track {
    double count, mean, variance;
    size_t open_block;           /* plus 1 */
    size_t blocks, value_blocks; /* drawn blocks that hold its rows, and its values */
    bool open_has_value, end_has_value;
} Track;

typedef struct Pass {
    const Context *context;
    const Plan *plan;
    const Summary *summary;
    const BlockSample *sample;
    size_t column;
    Track *tracks;
    double *estimates; /* for each group and statistic */
    Terms *terms;      /* two for each estimate */
    double *shares;    /* likewise; of a percentile, the share of values below it and up to it */
    Cell cell;
} Pass;

bool stat_has_interval(StatKind kind) {
    return kind <= STAT_CV || kind == STAT_PERCENTILE;
}

static double share_below(const Points *sorted, double value, bool inclusive) {
    double below = 0;
    for (size_t i = 0; i < sorted->count; i++) {
        if (sorted->items[i].value > value || (sorted->items[i].value == value && !inclusive))
            break;
        below += sorted->items[i].weight;
    }
    return below / points_weight(sorted);
}

static bool start_group(Pass *pass, size_t group) {
    Cell *cell = &pass->cell;
    if (!cell_read(cell, pass->context, pass->summary, group, pass->column)) return false;
    const Moments *moments = &cell->moments;
    Track *track = &pass->tracks[group];
    *track = (Track){.count = moments->count};
    if (!cell->is_text && moments->count > 0) {
        track->mean = moments_mean(moments);
        track->variance = moments_central(moments, 2) / moments->count;
    }
    for (size_t i = 0, at = group * pass->plan->count; i < pass->plan->count; i++, at++) {
        pass->estimates[at] = cell_number(cell, &pass->plan->stats[i]);
        for (size_t side = 0; side < 2; side++) {
            pass->terms[2 * at + side] = (Terms){0};
            if (pass->plan->stats[i].kind == STAT_PERCENTILE)
                pass->shares[2 * at + side] = share_below(&cell->sorted, pass->estimates[at], side);
        }
    }
    return true;
}

/* Rows of one block and group. The sums are about the group's mean. */
typedef struct Stretch {
    const double *values;
    size_t rows, stride;
    double count, firsts, squares;
} Stretch;

static void sum_stretch(Stretch *stretch, double mean) {
    double count = 0, firsts = 0, squares = 0;
    for (size_t i = 0; i < stretch->rows; i++) {
        double distance = stretch->values[i * stretch->stride] - mean;
        if (isnan(distance)) continue;
        count++;
        firsts += distance;
        squares += distance * distance;
    }
    stretch->count = count;
    stretch->firsts = firsts;
    stretch->squares = squares;
}

static double moment_term(StatKind kind, const Stretch *stretch, const Track *track) {
    double mean = stretch->firsts / track->count;
    double variance = (stretch->squares - stretch->count * track->variance) / track->count;
    switch (kind) {
    case STAT_COUNT: return stretch->count;
    case STAT_MISSING: return (double)stretch->rows - stretch->count;
    case STAT_SUM: return stretch->firsts + stretch->count * track->mean;
    case STAT_MEAN: return mean;
    case STAT_VAR:
    case STAT_STD: return variance;
    case STAT_CV: return variance == 0 ? 0 : variance / (2 * track->variance) - mean / track->mean;
    default: return 0;
    }
}

static void add_rank_terms(Pass *pass, size_t at, const Stretch *stretch, const Track *track) {
    size_t counts[2] = {0};
    for (size_t i = 0; i < stretch->rows; i++) {
        counts[0] += stretch->values[i * stretch->stride] < pass->estimates[at];
        counts[1] += stretch->values[i * stretch->stride] <= pass->estimates[at];
    }
    for (size_t side = 0; side < 2; side++)
        pass->terms[2 * at + side].block +=
            ((double)counts[side] - stretch->count * pass->shares[2 * at + side]) / track->count;
}

/* The last zone takes the blocks that are left over, and end blocks lie beyond it. */
static size_t zone_of(const Pass *pass, size_t block) {
    size_t zones = pass->sample->drawn / ZONE_BLOCKS;
    return block < pass->sample->drawn ? MIN(block / ZONE_BLOCKS, zones - 1) : zones;
}

/* Ends a group's open block, and its zone unless the block `next` is in it too. */
static void close_block(Pass *pass, size_t group, size_t next) {
    Track *track = &pass->tracks[group];
    if (!track->open_block) return;
    size_t drawn = pass->sample->drawn, zone = zone_of(pass, track->open_block - 1);
    bool is_end = track->open_block > drawn, ends_zone = zone != zone_of(pass, next);
    size_t zone_size = ZONE_BLOCKS + (zone + 1 == drawn / ZONE_BLOCKS ? drawn % ZONE_BLOCKS : 0);
    for (size_t i = 0; i < 2 * pass->plan->count; i++) {
        Terms *terms = &pass->terms[2 * group * pass->plan->count + i];
        double term = terms->block;
        terms->block = 0;
        if (is_end) {
            terms->end_squares += term * term;
            continue;
        }
        terms->zone += term;
        terms->squares += term * term;
        terms->cubes += term * term * term;
        if (!ends_zone) continue;
        terms->sum += terms->zone;
        terms->between += terms->zone * terms->zone / (double)zone_size;
        terms->zone = 0;
    }
    track->blocks += !is_end;
    track->value_blocks += !is_end && track->open_has_value;
    track->end_has_value |= is_end && track->open_has_value;
    track->open_has_value = false;
}

static void add_stretch(Pass *pass, size_t block, size_t first, size_t end) {
    size_t group = pass->sample->groups[first], width = summary_width(pass->summary);
    Track *track = &pass->tracks[group];
    if (track->open_block != block + 1) close_block(pass, group, block);
    track->open_block = block + 1;
    Stretch stretch = {.values = pass->sample->cells + first * width + pass->column,
                       .rows = end - first,
                       .stride = width};
    sum_stretch(&stretch, track->mean);
    track->open_has_value |= stretch.count > 0;
    for (size_t i = 0, at = group * pass->plan->count; i < pass->plan->count; i++, at++) {
        StatKind kind = pass->plan->stats[i].kind;
        if (kind == STAT_PERCENTILE) add_rank_terms(pass, at, &stretch, track);
        else pass->terms[2 * at].block += moment_term(kind, &stretch, track);
    }
}

static void walk_blocks(Pass *pass) {
    const BlockSample *sample = pass->sample;
    for (size_t block = 0; block < sample->block_count; block++) {
        size_t first = sample->blocks[block].first, block_end = sample->blocks[block].end;
        while (first < block_end) {
            size_t end = pass->context->settings.by ? first + 1 : block_end;
            while (end < block_end && sample->groups[end] == sample->groups[first]) end++;
            add_stretch(pass, block, first, end);
            first = end;
        }
    }
}

/* How far the truth may lie below and above the estimate, in the terms' unit. */
static Interval margins(const Pass *pass, const Terms *terms, size_t blocks) {
    double drawn = (double)pass->sample->drawn, share = drawn / (double)pass->sample->population;
    double sum = terms->sum, within = terms->squares - terms->between;
    double mean = sum / drawn, squares = MAX(terms->squares - sum * mean, 0);
    /* The second part allows for a stretch that has had a block or two more than its share. */
    double variance = MAX(within, 0) * ZONE_BLOCKS / (ZONE_BLOCKS - 1) + 4 * squares / drawn;
    if (terms->end_squares > squares) variance += terms->end_squares * share;
    double error = sqrt(variance * (1 - share));

    /* Student's t to first order, and Johnson's (1978) allowance for skew on the long side. */
    double cubes = terms->cubes - 3 * mean * terms->squares + 2 * sum * mean * mean;
    double skew = squares > 0 ? fmax(fmin(cubes / squares / sqrt(squares), 1), -1) : 0;
    double lean = skew * (2 * NORMAL_95 * NORMAL_95 + 1) / 6;
    double reach = NORMAL_95 + 2.5 / (double)blocks;
    return (Interval){error * (reach + MAX(-lean, 0)), error * (reach + MAX(lean, 0))};
}

static Interval percentile_interval(const Pass *pass, const Terms *terms, size_t blocks,
                                    double level) {
    Interval below = margins(pass, &terms[0], blocks), up_to = margins(pass, &terms[1], blocks);
    size_t sketch = pass->cell.group * pass->summary->numbers + pass->column;
    double blur = pass->summary->quantiles[sketch].digest
                      ? SKETCH_RANK_ERROR * 2 * sqrt(level * (1 - level))
                      : 0;
    /* Where the true rank is higher than it seems, the true value is lower. */
    double low = level - hypot(MAX(below.high, up_to.high), blur);
    double high = level + hypot(MAX(below.low, up_to.low), blur);
    double beyond = MIN(level, 1 - level) * pass->cell.moments.count;
    if (!(low > 0 && high < 1) || beyond < 5) return no_interval;
    const Points *sorted = &pass->cell.sorted;
    return (Interval){points_quantile(sorted, low), points_quantile(sorted, high)};
}

static Interval count_interval(const Pass *pass, double seen, Interval margin, size_t blocks) {
    double expansion = (double)pass->sample->population / (double)pass->sample->drawn;
    /* By the rule of three, what no block showed may still fill three in every `blocks`. */
    double rows = summary_tallies(pass->summary, pass->cell.group)[TALLY_ROWS];
    if (seen == 0) margin.high = MAX(margin.high, 3 * rows / (double)blocks);
    return (Interval){floor(MAX((seen - margin.low) * expansion, seen)),
                      ceil((seen + margin.high) * expansion)};
}

static Interval interval_of(const Pass *pass, const Stat *stat, size_t at) {
    const Track *track = &pass->tracks[pass->cell.group];
    size_t blocks = stat->kind <= STAT_MISSING ? track->blocks : track->value_blocks;
    if (blocks < LEAST_BLOCKS) return no_interval;
    const Terms *terms = &pass->terms[2 * at];
    if (stat->kind == STAT_PERCENTILE) return percentile_interval(pass, terms, blocks, stat->level);

    Interval margin = margins(pass, terms, blocks);
    double value = pass->estimates[at], low = value - margin.low, high = value + margin.high;
    double expansion = (double)pass->sample->population / (double)pass->sample->drawn;
    switch (stat->kind) {
    case STAT_COUNT:
    case STAT_MISSING: return count_interval(pass, value, margin, blocks);
    case STAT_SUM: return (Interval){low * expansion, high * expansion};
    case STAT_VAR: return (Interval){MAX(low, 0), high};
    case STAT_STD:
        return (Interval){sqrt(MAX(value * value - margin.low, 0)),
                          sqrt(value * value + margin.high)};
    case STAT_CV:
        low = value * (1 - margin.low);
        high = value * (1 + margin.high);
        return (Interval){MIN(low, high), MAX(low, high)};
    default: return (Interval){low, high};
    }
}

/* Missing values, and a count of none, are measured against the rows: 0 has no relative error. */
static double relative_error(const Pass *pass, StatKind kind, double value, Interval interval) {
    if (!isfinite(interval.low) || !isfinite(interval.high)) return INFINITY;
    double scale = fabs(value);
    if (kind == STAT_MISSING || (kind == STAT_COUNT && value == 0))
        scale = summary_tallies(pass->summary, pass->cell.group)[TALLY_ROWS];
    if (kind <= STAT_SUM) {
        double expansion = (double)pass->sample->population / (double)pass->sample->drawn;
        value *= expansion;
        scale *= expansion;
    }
    double distance = MAX(interval.high - value, value - interval.low);
    return distance == 0 ? 0 : distance / scale;
}

static bool is_estimated(const Pass *pass, const Stat *stat) {
    if (stat->kind <= STAT_MISSING) return true;
    const Track *track = &pass->tracks[pass->cell.group];
    bool empty = track->count == 0 && !track->end_has_value && track->blocks >= LEAST_BLOCKS;
    return stat_has_interval(stat->kind) && !pass->cell.is_text && !empty;
}

static bool finish_group(Pass *pass, size_t group, Interval *intervals, double *worst) {
    close_block(pass, group, SIZE_MAX);
    if (!cell_read(&pass->cell, pass->context, pass->summary, group, pass->column)) return false;
    for (size_t i = 0, at = group * pass->plan->count; i < pass->plan->count; i++, at++) {
        const Stat *stat = &pass->plan->stats[i];
        intervals[i] = no_interval;
        if (!is_estimated(pass, stat)) continue;
        intervals[i] = interval_of(pass, stat, at);
        *worst = fmax(*worst, relative_error(pass, stat->kind, pass->estimates[at], intervals[i]));
    }
    return true;
}

bool intervals_find(const Context *context, const Plan *plan, const Summary *summary,
                    const BlockSample *sample, Interval *intervals, double *worst) {
    Arena arena = {0};
    size_t groups = summary->count, width = summary_width(summary), count = groups * plan->count;
    Pass pass = {.context = context,
                 .plan = plan,
                 .summary = summary,
                 .sample = sample,
                 .tracks = ARENA_NEW(&arena, Track, groups),
                 .estimates = ARENA_NEW(&arena, double, count),
                 .terms = ARENA_NEW(&arena, Terms, 2 * count),
                 .shares = ARENA_NEW(&arena, double, 2 * count)};

    *worst = groups ? 0 : INFINITY;
    bool ok = !arena.failed;
    for (; ok && pass.column < width; pass.column++) {
        for (size_t group = 0; ok && group < groups; group++) ok = start_group(&pass, group);
        if (ok) walk_blocks(&pass);
        for (size_t group = 0; ok && group < groups; group++)
            ok = finish_group(&pass, group, intervals + (group * width + pass.column) * plan->count,
                              worst);
    }
    points_free(&pass.cell.sorted);
    arena_free(&arena);
    return ok;
}
