#include "methods/affinity/noise.h"

#include "methods/affinity/separation.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PASSES = 2 };

static bool search_the_rest(const Search *search, Finding *finding, bool *round) {
    const Summaries *pieces = search->pieces;
    Summaries rest = {.width = pieces->width};
    Search narrower = *search;
    narrower.pieces = &rest;
    Finding found = {.groups = NEW(uint32_t, pieces->count)};
    bool ok = found.groups != NULL;
    for (size_t i = 0; ok && i < pieces->count; i++)
        if (finding->groups[i] != NO_GROUP) ok = summaries_add_one(&rest, pieces, i, 1);
    ok = ok && search_once(&narrower, &found, round);
    for (size_t i = 0, next = 0; ok && i < pieces->count; i++)
        if (finding->groups[i] != NO_GROUP) finding->groups[i] = found.groups[next++];
    finding->unconverged = found.unconverged;
    finding->price = found.price;
    summaries_free(&rest);
    free(found.groups);
    return ok;
}

/* Scattered far rows can hide round clusters, so the search is repeated without them. If that shows
 * no more clusters and ever more far rows, they are a long tail, and the first finding stands. */
static bool search_past_noise(const Search *search, Finding *finding, uint32_t *groups,
                              uint32_t *places) {
    size_t count = search->pieces->count;
    Finding trimmed = *finding;
    trimmed.groups = memcpy(groups, finding->groups, count * sizeof *groups);
    bool round = true, far = false;
    for (int pass = 0;; pass++) {
        far = false;
        if (round && !set_far_pieces_aside(search->pieces, search->factors, groups, &far))
            return false;
        if (!far || pass == MOST_PASSES) break;
        if (!search_the_rest(search, &trimmed, &round)) return false;
    }
    if (far && number_groups(groups, count, count, places) <=
                   number_groups(finding->groups, count, count, places))
        return true;
    trimmed.groups = memcpy(finding->groups, groups, count * sizeof *groups);
    *finding = trimmed;
    return true;
}

bool search_best(const Search *search, Finding *finding) {
    size_t count = search->pieces->count;
    uint32_t *scratch = NEW(uint32_t, 2 * count);
    bool round, ok = scratch && search_once(search, finding, &round) &&
                     (!round || search_past_noise(search, finding, scratch, scratch + count));
    free(scratch);
    return ok;
}
