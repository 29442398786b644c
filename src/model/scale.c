#include "model/scale.h"

#include "numeric/ward.h"

#include <math.h>
#include <stdlib.h>

/* `auto` compares the widest column's standard deviation with a typical wide column's. */
#define RATIO_TO_START 7.0
#define RATIO_TO_STAY 4.0

/* A spread this small beside the mean is rounding, and one this small outright cannot be inverted
 * safely. Such columns count as constant. */
#define RELATIVE_NOISE 1e-14
#define LEAST_SPREAD 1e-70

enum { BINS = 128, MOST_MODES = 24, ROWS_PER_MODE = 8 };

static void reset(Scale *scale) {
    scale->standard = false;
    scale->widest = 0;
    for (size_t column = 0; column < scale->width; column++) scale->factors[column] = 1;
}

bool scale_init(Scale *scale, size_t width) {
    *scale = (Scale){.width = width, .factors = NEW(double, width)};
    if (scale->factors) reset(scale);
    return scale->factors != NULL;
}

void scale_free(Scale *scale) {
    free(scale->factors);
    *scale = (Scale){0};
}

static void measure_spreads(const Summaries *all, double *means, double *spreads) {
    size_t width = all->width;
    double inverse = 1 / summaries_weight(all);
    const double *origin = all->means;
    for (size_t i = 0; i < all->count; i++)
        for (size_t column = 0; column < width; column++)
            means[column] +=
                all->weights[i] * inverse * (summary_mean(all, i)[column] - origin[column]);
    for (size_t column = 0; column < width; column++) means[column] += origin[column];
    for (size_t i = 0; i < all->count; i++)
        for (size_t column = 0; column < width; column++) {
            double gap = summary_mean(all, i)[column] - means[column];
            spreads[column] += summary_errors(all, i)[column] + all->weights[i] * gap * gap;
        }
    for (size_t column = 0; column < width; column++) {
        double spread = sqrt(spreads[column] * inverse);
        bool varies = spread > MAX(LEAST_SPREAD, RELATIVE_NOISE * fabs(means[column]));
        spreads[column] = varies ? spread : 0;
    }
}

/* Fills in the weight and mean of each occupied bin of a column, and gives their number. */
static size_t bin_column(const Summaries *all, size_t column, double *weights, double *means,
                         double *error) {
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < all->count; i++) {
        low = MIN(low, summary_mean(all, i)[column]);
        high = MAX(high, summary_mean(all, i)[column]);
    }
    for (size_t i = 0; i < all->count; i++) {
        double value = summary_mean(all, i)[column] - low;
        size_t bin = high > low ? (size_t)(value / (high - low) * (BINS - 1)) : 0;
        double gap = value - means[bin], share = all->weights[i] / (weights[bin] + all->weights[i]);
        *error += summary_errors(all, i)[column] + gap * gap * weights[bin] * share;
        means[bin] += gap * share;
        weights[bin] += all->weights[i];
    }
    size_t used = 0;
    for (size_t bin = 0; bin < BINS; bin++)
        if (weights[bin] > 0) {
            means[used] = means[bin];
            weights[used++] = weights[bin];
        }
    return used;
}

/* A column can be wide because its units are small, or because groups and stray rows lie far apart
 * along it. Only the first calls for scaling, so this narrows `spread` to that within the column's
 * modes. Cutting one mode into k parts divides its variance by k^2 at best; more shows k modes. */
static bool narrow_to_modes(const Summaries *all, size_t column, SimdLevel simd, double *spread) {
    double weights[BINS] = {0}, means[BINS] = {0}, error = 0, one = 1;
    uint32_t members[BINS];
    Merge merges[BINS];
    size_t count = bin_column(all, column, weights, means, &error);
    for (uint32_t i = 0; i < count; i++) members[i] = i;
    if (!ward_merges(&(WardPoints){means, weights, &one, 1}, members, count, simd, merges))
        return false;
    ward_sort(merges, count - 1);

    double weight = summaries_weight(all), best = *spread * *spread / 2;
    for (size_t modes = count; modes > 1; modes--) {
        double variance = error / weight, score = variance * (double)(modes * modes);
        if (modes <= MOST_MODES && (double)(modes * ROWS_PER_MODE) <= weight && score < best) {
            best = score;
            *spread = sqrt(variance);
        }
        error += merges[count - modes].cost;
    }
    return true;
}

static int descending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a < b) - (a > b);
}

/* The spread a third of the way down the columns that vary, so that columns that hardly vary have
 * no say. Infinite if fewer than two do. */
static double typical_spread(const double *spreads, size_t width, double *sorted) {
    size_t count = 0;
    for (size_t column = 0; column < width; column++)
        if (spreads[column] > 0) sorted[count++] = spreads[column];
    qsort(sorted, count, sizeof *sorted, descending);
    return count < 2 ? INFINITY : sorted[(count + 2) / 3];
}

/* Gives the widest column that swamps the rest, or the width if none does. It must be wider than
 * the typical column both overall and within its modes. `scratch` has two places a column. */
static bool find_swamping(const Summaries *all, const double *spreads, double ratio, SimdLevel simd,
                          double *scratch, size_t *found) {
    size_t width = *found = all->width;
    double limit = ratio * typical_spread(spreads, width, scratch), *within = scratch + width;
    bool any = false;
    for (size_t column = 0; column < width; column++) any |= spreads[column] > limit;
    if (!any) return true;
    for (size_t column = 0; column < width; column++) {
        within[column] = spreads[column];
        if (!narrow_to_modes(all, column, simd, &within[column])) return false;
    }
    double limit_within = MIN(limit, ratio * typical_spread(within, width, scratch));
    for (size_t column = 0; column < width; column++)
        if (spreads[column] > limit && within[column] > limit_within &&
            (*found == width || spreads[column] > spreads[*found]))
            *found = column;
    return true;
}

bool scale_update(Scale *scale, const Context *context, const Summaries *all) {
    if (all->count == 0) return true;
    scale->known = true;
    if (context->settings.scale == SCALE_NONE) return true;
    size_t width = scale->width, widest = 0;
    double *spreads = NEW(double, 3 * width);
    if (!spreads) return false;
    measure_spreads(all, spreads + width, spreads);
    bool ok = true;
    if (context->settings.scale == SCALE_AUTO) {
        double ratio = scale->standard ? RATIO_TO_STAY : RATIO_TO_START;
        ok = find_swamping(all, spreads, ratio, context->simd, spreads + width, &widest);
    }
    reset(scale);
    if (widest < width) {
        scale->standard = true;
        scale->widest = widest;
        for (size_t column = 0; column < width; column++)
            if (spreads[column] > 0) scale->factors[column] = 1 / spreads[column];
    }
    free(spreads);
    return ok;
}

bool scale_for_site(const Scale *model, const Context *context, const Summaries *own,
                    const double *rows, size_t row_count, double *factors) {
    if (model->known || context->settings.scale == SCALE_NONE) {
        for (size_t column = 0; column < model->width; column++)
            factors[column] = model->factors[column];
        return true;
    }
    Scale scale = {.width = model->width, .factors = factors};
    Summaries all = {.width = model->width};
    reset(&scale);
    bool ok = summaries_add_all(&all, own, 1) && summaries_add_rows(&all, rows, row_count) &&
              scale_update(&scale, context, &all);
    summaries_free(&all);
    return ok;
}

void scale_describe(const Scale *scale, const Context *context, Value *result) {
    value_string(result, "scale", scale->standard ? "standard" : "none");
    if (!scale->standard || context->settings.scale != SCALE_AUTO) return;
    Buffer note = {0};
    buffer_printf(&note,
                  "columns are standardised, because the spread of %s would swamp the rest; "
                  "--scale none turns this off",
                  context->columns.numbers[scale->widest]);
    if (note.failed && result) result->arena->failed = true;
    else value_string(result, "note", note.data);
    buffer_free(&note);
}
