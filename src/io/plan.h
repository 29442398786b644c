/* Which columns a job takes, and where one file has them. */
#pragma once

#include "io/layout.h"
#include "io/names.h"

enum { TIME_PARTS = 6 };

typedef struct Plan {
    const Layout *layout;
    const Missing *missing;
    const ReadOptions *options;
    SimdLevel simd;
    Names names;
    Pool *pool; /* shares out the loading of each block, for a reader that keeps step; or NULL */

    /* The file's field for each wanted cell: the numbers first, and then the rest in the order of
     * the counts. NO_FIELD is a key that JSON Lines have not shown yet. */
    uint32_t *fields;
    const char **wanted_names;
    size_t number_count, text_count, group_count, weight_count, time_count;
    size_t wanted_count;
    bool allows_texts, counts_values;
    bool takes_all_numbers; /* the user named no columns */

    bool records;
    /* Where records must be rewritten to fit under another file's header: that file, and this
     * file's field for each of its own. Otherwise NULL. */
    const Layout *leader;
    uint32_t *leader_fields;
} Plan;

/* Picks the job's columns from its first file, and adds to the note those it leaves out. */
bool columns_choose(const Layout *layout, const ReaderSetup *setup, Arena *arena,
                    ShoalColumns *columns, Buffer *note, Error *error);

/* Completes a plan whose first four members are set. It lives in the layout's arena. */
bool plan_make(Plan *plan, Layout *layout, const Layout *leader, const ShoalColumns *columns,
               const ReadNeeds *needs, Error *error);
