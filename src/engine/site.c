#include "engine/site.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

Pane *site_pane(Site *site, const Context *context, const Method *method, int64_t index) {
    size_t at = site->count;
    while (at && site->panes[at - 1].index >= index) at--;
    if (at < site->count && site->panes[at].index == index) return &site->panes[at];
    if (!RESERVE(site->panes, site->capacity, site->count + 1)) return NULL;
    void *summary = method->summary.create(context);
    if (!summary) return NULL;
    memmove(&site->panes[at + 1], &site->panes[at], (site->count++ - at) * sizeof(Pane));
    site->panes[at] = (Pane){.index = index, .oldest = INFINITY, .summary = summary};
    return &site->panes[at];
}

void site_expire(Site *site, const Method *method, int64_t first_index) {
    size_t gone = 0;
    while (gone < site->count && site->panes[gone].index < first_index)
        method->summary.destroy(site->panes[gone++].summary);
    site->count -= gone;
    if (gone) memmove(site->panes, site->panes + gone, site->count * sizeof(Pane));
}

void site_free(Site *site, const Method *method) {
    for (size_t i = 0; i < site->count; i++) method->summary.destroy(site->panes[i].summary);
    free(site->panes);
    *site = (Site){0};
}

/* Consecutive rows that fall in one pane, or that have all expired. */
typedef struct Run {
    size_t count;
    double oldest;
} Run;

static Run run_by_time(const Intake *intake, const double *times, size_t count) {
    Run run = {1, times[0]};
    if (times[0] < intake->start) return run;
    int64_t pane = window_pane(intake->window, times[0]);
    for (; run.count < count; run.count++) {
        double time = times[run.count];
        if (time < intake->start || window_pane(intake->window, time) != pane) break;
        run.oldest = MIN(run.oldest, time);
    }
    return run;
}

static Run run_by_number(const Intake *intake, uint64_t first_row, size_t count) {
    const Window *window = intake->window;
    double first = (double)first_row, end = first + (double)count;
    if (first < intake->start) end = fmin(end, intake->start);
    else if (window->length > 0)
        end = fmin(end, (double)(window_pane(window, first) + 1) * window->pane);
    return (Run){MAX((size_t)(end - first), 1), first};
}

bool site_add(Site *site, const Intake *intake, const Batch *batch, const void **whole,
              Error *error) {
    const Context *context = intake->context;
    *whole = NULL;
    for (size_t done = 0, count = batch->rows.count; done < count;) {
        Run run = intake->window->timed
                      ? run_by_time(intake, batch->rows.times + done, count - done)
                      : run_by_number(intake, batch->first_row + done, count - done);
        Batch piece = {rows_slice(&batch->rows, &context->columns, done, run.count), batch->feed,
                       batch->first_row + done};
        done += run.count;
        if (run.oldest < intake->start) continue;
        Pane *pane =
            site_pane(site, context, intake->method, window_pane(intake->window, run.oldest));
        if (!pane) return FAIL_MEMORY(error);
        if (!intake->method->add(context, pane->summary, intake->model, &piece, error))
            return false;
        pane->rows += run.count;
        pane->oldest = fmin(pane->oldest, run.oldest);
        if (run.count == count) *whole = pane->summary;
    }
    return true;
}
