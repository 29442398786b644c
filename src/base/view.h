/* Everything that counts towards a result at one moment. */
#pragma once

#include "base/context.h"

/* One summary, which the engine owns. A site has several under a window, or while a batch is open.
 */
typedef struct Part {
    const void *summary;
    double weight;  /* multiplies the summary's weights: the decay that it has not yet undergone */
    size_t site;    /* in View.sites */
    double start;   /* in a window of rows, the first row of its feed that has not expired */
    double expired; /* at most this many of its rows have left the window */
} Part;

typedef struct SiteView {
    const char *name;
    uint64_t rows;
    bool retired;
} SiteView;

/* Parts come in a fixed order: by site, and within a site from oldest to newest. */
typedef struct View {
    const Part *parts;
    size_t part_count;
    const SiteView *sites;
    size_t site_count;
    uint64_t rows, epoch;

    /* A window of time holds the rows from `start_time` on; otherwise that is -infinity. The oldest
     * parts of a large sliding window may still hold some expired rows. */
    double start_time;
    /* True once per length of the window, when it has just been filled with new rows. */
    bool window_turned;
} View;
