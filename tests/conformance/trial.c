#include "tests/conformance/trial.h"

#include "base/random.h"
#include "engine/configure.h"

#include <math.h>
#include <stdio.h>

static Arena kept;

void for_each_method(void (*check)(Trial trial)) {
    for (const Method *const *method = methods; *method; method++) check((Trial){*method, ""});
}

void for_each_trial(void (*check)(Trial trial)) {
    static const struct {
        const char *options;
        unsigned scope;
    } variants[] = {
        {"", FOR_JOBS},
        {"sites=3", FOR_JOBS},
        {"decay=0.3", FOR_CLUSTERERS | FOR_STATS},
        {"window=400", FOR_JOBS},
        {"window=70000 sites=2", FOR_JOBS},
        {"window=400 tumble", FOR_JOBS},
        {"window=500s time=t", FOR_JOBS},
        {"window=400s time=t tumble", FOR_JOBS},
        {"by=g", FOR_STATS | FOR_SAMPLE},
        {"weight=w", FOR_SAMPLE},
        {"truth=g nodes=2", FOR_CLUSTERERS},
    };
    for (const Method *const *method = methods; *method; method++)
        for (size_t i = 0; i < COUNT_OF(variants); i++)
            if ((*method)->scope & variants[i].scope) check((Trial){*method, variants[i].options});
}

static const char *needed_options(const Method *method) {
    if (method->scope & FOR_STATS) return "stats=all";
    if (method->scope & FOR_SAMPLE) return "size=25";
    return strcmp(method->name, "affinity") == 0 ? "" : "k=3";
}

ShoalJob *trial_job(Trial trial, const char *more) {
    char words[512], *rest = words;
    snprintf(words, sizeof words, "method=%s batch=200 %s %s %s", trial.method->name,
             needed_options(trial.method), trial.variant, more);
    const char *options[32] = {0}, *names[WIDTH] = {"x", "y"};
    for (size_t count = 0; (options[count] = strtok_r(rest, " ", &rest)); count++) continue;
    ShoalColumns columns = {names, trial.method->keeps_records ? 0 : WIDTH, .header = "x,y\n"};
    ShoalJob *job;
    ASSERT_OK(shoal_job_new(options, &columns, &job, &error));
    return job;
}

ShoalRows trial_rows(size_t first, size_t count) {
    static const char *const classes[] = {"a", "b", "c"};
    double *numbers = ARENA_NEW(&kept, double, count *WIDTH);
    double *times = ARENA_NEW(&kept, double, count), *weights = ARENA_NEW(&kept, double, count);
    ShoalText *groups = ARENA_NEW(&kept, ShoalText, count);
    ShoalText *records = ARENA_NEW(&kept, ShoalText, count);
    for (size_t i = 0; i < count; i++) {
        size_t row = first + i;
        Random random = {hash_mix(row)};
        size_t blob = random_below(&random, 3);
        numbers[i * WIDTH] = 20 * (double)blob + random_normal(&random);
        numbers[i * WIDTH + 1] = 30 * (double)(blob % 2) + random_normal(&random);
        times[i] = 1.7e9 + (double)row - (row % 50 == 49 ? 600 * random_unit(&random) : 0);
        weights[i] = 1 + (double)blob;
        groups[i] = (ShoalText){classes[blob], 1};
        char text[32];
        size_t length = (size_t)snprintf(text, sizeof text, "%zu,%zu\n", row, blob);
        records[i] = (ShoalText){arena_copy(&kept, text, length), length};
    }
    return (ShoalRows){count, numbers, NULL, groups, times, weights, records};
}

void trial_push(ShoalJob *job, const char *feed, ShoalRows rows) {
    size_t number;
    ASSERT_OK(shoal_feed(job, feed, &number, &error));
    ASSERT_OK(shoal_push(job, number, &rows, &error));
}

static ShoalResult *result_of(ShoalJob *job) {
    ShoalResult *result;
    ASSERT_OK(shoal_result(job, &result, &error));
    return result;
}

const char *trial_json(ShoalJob *job) {
    ShoalResult *result = result_of(job);
    const char *json = shoal_result_json(result);
    json = arena_copy(&kept, json, strlen(json));
    shoal_result_free(result);
    return json;
}

double trial_number(ShoalJob *job, const char *path) {
    ShoalResult *result = result_of(job);
    double number = shoal_result_number(result, "%s", path);
    shoal_result_free(result);
    return number;
}

double trial_mass(ShoalJob *job) {
    ShoalResult *result = result_of(job);
    double mass = fmax(shoal_result_number(result, "outliers"), 0) +
                  fmax(shoal_result_number(result, "stats/0/count"), 0);
    for (size_t i = 0; i < shoal_result_count(result, "clusters"); i++)
        mass += shoal_result_number(result, "clusters/%zu/weight", i);
    for (size_t i = 0; i < shoal_result_count(result, "sample"); i++)
        mass += shoal_result_number(result, "sample/%zu/weight", i);
    shoal_result_free(result);
    return mass;
}
