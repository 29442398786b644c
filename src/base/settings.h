/* The options of a job. A count or text that is not given is 0 or NULL. */
#pragma once

#include "base/option.h"

enum { SCALE_AUTO, SCALE_STANDARD, SCALE_NONE };
enum { PLACE_LARGEST_FIRST, PLACE_MIN_MIN };

typedef struct Settings {
    const char *method;
    uint64_t sites, threads, seed, batch;
    Span window;
    bool tumble;
    double decay;
    const char *time, *by, *weight, *truth; /* column names */

    uint64_t k;
    int scale;
    bool per_site;
    const char *preference;
    uint64_t summaries, max_rounds;
    double damping, smoothing;

    uint64_t nodes;
    const char *capacities;
    int placement;
    double imbalance;

    const char *stats;
    uint64_t bins, top;

    uint64_t size;
    double rate;
    bool add_weight;
} Settings;

extern const Option settings_options[];

static inline bool has_window(const Settings *settings) {
    return settings->window.rows || settings->window.seconds > 0;
}
