/* What sites and coordinators send one another. */
#pragma once

#include "engine/engine.h"
#include "engine/snapshot.h"
#include "engine/stored.h"

bool engine_report(Engine *engine, const char *name, ShoalReportKind kind, Buffer *out,
                   Error *error);
bool engine_feedback(Engine *engine, Buffer *out, Error *error);

/* Takes a report or feedback. A refusal leaves the engine as it was. */
bool engine_receive(Engine *engine, ShoalText bytes, Error *error);

/* Merges the parts of one feed, or of all when `only` is NULL, into a remote feed in their image.
 */
bool feed_condense(Feed *condensed, const Engine *engine, const Snapshot *snapshot,
                   const Feed *only, Error *error);

/* Fills a new feed with all that the engine would report. */
bool report_fill(Feed *report, Engine *engine, ShoalReportKind kind, Error *error);

/* Lets a remote feed's report stand in for its last one. It takes the report's summaries. */
bool engine_absorb(Engine *engine, Feed *report, Error *error);

/* Whether reports may hold only news, which the coordinator adds up. */
bool engine_accumulates(const Engine *engine);

/* Reads a report whose options and columns match, under `name` unless that is NULL. Free it after a
 * failure too. */
bool report_read(const Engine *engine, const Opened *opened, const char *name, Feed **report,
                 Error *error);

/* Empties a remote feed, so that `successor`, which may be NULL, counts whatever its rows. */
void engine_withdraw(Engine *engine, Feed *feed, const Feed *successor);

/* Starts the method's model again, when the rows that it came from no longer count. */
bool engine_forget_model(Engine *engine, Error *error);
