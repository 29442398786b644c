/* What affinity propagation keeps at a site and at the coordinator. */
#pragma once

#include "methods/method.h"
#include "model/clusters.h"

/* The most summaries that a site keeps, unless the options `summaries` or `k` call for more. */
enum { MOST_SUMMARIES = 8192, SUMMARIES_PER_CLUSTER = 5 };

typedef enum PreferenceKind { PREFER_AUTO, PREFER_ADAPTIVE, PREFER_FIXED } PreferenceKind;

typedef struct Preference {
    PreferenceKind kind;
    double price; /* minus a fixed preference */
} Preference;

typedef struct AffinitySite {
    Summaries set;
    size_t budget; /* what the site's own data has called for */
    double debt;   /* squared distance absorbed since a row last started a summary */
    bool unconverged;
    double *prices; /* NULL, or under the adaptive rule each summary's last price */
} AffinitySite;

typedef struct AffinityModel {
    Clusters clusters;
    bool unconverged;
    double price; /* at which the clusters were found, or 0 */

    /* View.rows when the clusters were last sought afresh, moved, and compared with the summaries.
     */
    uint64_t solved_rows, updated_rows, checked_rows;
    double solved_error, solved_outside; /* see Fit, in coordinator.c */
    uint64_t solved_print;               /* of the view that was solved */
} AffinityModel;

void *affinity_site_create(const Context *context);
void affinity_site_destroy(void *state);
bool affinity_site_pack(const Context *context, const void *state, Buffer *out, Error *error);
bool affinity_site_unpack(const Context *context, void *state, ShoalText bytes, Error *error);

void *affinity_model_create(const Context *context);
void affinity_model_destroy(void *state);
bool affinity_model_pack(const Context *context, const void *state, Buffer *out, Error *error);
bool affinity_model_unpack(const Context *context, void *state, ShoalText bytes, Error *error);

/* False if the option `preference` is not valid. */
bool preference_parse(const Context *context, Preference *preference);

/* For options that have been checked. */
Preference preference_of(const Context *context);

const Summaries *affinity_summaries(const void *site);
