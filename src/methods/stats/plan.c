#include "methods/stats/plan.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"

#include <ctype.h>
#include <stdio.h>

static const Stat named_stats[] = {
    {STAT_COUNT, 0, "count"},
    {STAT_MISSING, 0, "missing"},
    {STAT_SUM, 0, "sum"},
    {STAT_MEAN, 0, "mean"},
    {STAT_VAR, 0, "var"},
    {STAT_STD, 0, "std"},
    {STAT_CV, 0, "cv"},
    {STAT_MIN, 0, "min"},
    {STAT_MAX, 0, "max"},
    {STAT_SKEWNESS, 0, "skewness"},
    {STAT_KURTOSIS, 0, "kurtosis"},
    {STAT_PERCENTILE, 0.5, "median"},
    {STAT_HISTOGRAM, 0, "histogram"},
    {STAT_DISTINCT, 0, "distinct"},
    {STAT_TOP, 0, "top"},
};

static const char all_stats[] = "count,missing,sum,mean,var,std,cv,min,max,skewness,kurtosis,"
                                "p1,p25,median,p75,p99,histogram,distinct,top";

static bool read_percentile(Stat *stat) {
    const char *digits = stat->name + 1;
    size_t length = strlen(digits);
    if (stat->name[0] != 'p' || !length || strspn(digits, "0123456789.") != length) return false;
    /* Read as hundredths, since 99.9 / 100 is not the double nearest to 0.999. */
    char hundredths[STAT_NAME_SIZE + 3];
    length = (size_t)snprintf(hundredths, sizeof hundredths, "%se-2", digits);
    stat->kind = STAT_PERCENTILE;
    return number_parse(hundredths, length, '.', &stat->level) == length && stat->level <= 1;
}

static bool read_stat(ShoalText name, Stat *stat) {
    if (name.length >= STAT_NAME_SIZE) return false;
    *stat = (Stat){0};
    for (size_t i = 0; i < name.length; i++)
        stat->name[i] = (char)tolower((unsigned char)name.bytes[i]);
    for (size_t i = 0; i < COUNT_OF(named_stats); i++) {
        if (strcmp(stat->name, named_stats[i].name) != 0) continue;
        *stat = named_stats[i];
        return true;
    }
    return read_percentile(stat);
}

/* The least and greatest values come from the moments, where they are exact. */
static void note_needs(Needs *needs, const Stat *stat) {
    StatKind kind = stat->kind;
    bool extreme = kind == STAT_PERCENTILE && (stat->level == 0 || stat->level == 1);
    needs->moments |= kind <= STAT_KURTOSIS || kind == STAT_HISTOGRAM || extreme;
    needs->shape |= kind == STAT_SKEWNESS || kind == STAT_KURTOSIS;
    needs->quantiles |= kind == STAT_PERCENTILE || kind == STAT_HISTOGRAM;
    needs->distinct |= kind == STAT_DISTINCT;
    needs->top |= kind == STAT_TOP;
}

static bool add_stat(Plan *plan, ShoalText name, Error *error) {
    Stat stat;
    if (!read_stat(name, &stat))
        return FAIL(error, SHOAL_BAD_CALL,
                    "--stats: '%.*s' is not a statistic; choose from count, missing, sum, mean, "
                    "var, std, cv, min, max, skewness, kurtosis, median, p0 to p100, histogram, "
                    "distinct, top and all",
                    (int)MIN(name.length, 80), name.bytes);
    for (size_t i = 0; i < plan->count; i++)
        if (strcmp(plan->stats[i].name, stat.name) == 0) return true;
    if (plan->count == STAT_LIMIT)
        return FAIL(error, SHOAL_BAD_CALL, "--stats takes at most %d statistics", STAT_LIMIT);
    plan->stats[plan->count++] = stat;
    note_needs(&plan->needs, &stat);
    return true;
}

static bool add_list(Plan *plan, const char *list, Error *error) {
    ShoalText name;
    while (text_next_item(&list, &name)) {
        bool all = name.length == 3 && strncasecmp(name.bytes, "all", 3) == 0;
        if (!(all ? add_list(plan, all_stats, error) : add_stat(plan, name, error))) return false;
    }
    return true;
}

bool plan_read(const Settings *settings, Plan *plan, Error *error) {
    plan->count = 0;
    plan->needs = (Needs){.moments = has_window(settings)}; /* to notice a shift */
    if (settings->stats && !add_list(plan, settings->stats, error)) return false;
    return plan->count || FAIL(error, SHOAL_BAD_CALL, "--stats names no statistic");
}
