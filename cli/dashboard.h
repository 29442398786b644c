/* Joins a run to the web server (--serve) and to the self-contained page (--report). */
#pragma once

#include "base/option.h"

typedef struct Run Run;

typedef struct DashboardOptions {
    const char *serve, *report;
    const char *token, *hosts, *certificate, *key;
} DashboardOptions;

extern const Option dashboard_options[];

/* Adds a watcher to the run if the options ask for one. It comes before any input is read. */
bool dashboard_attach(Run *run, Error *error);
