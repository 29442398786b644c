/* How the sites stand: who is late and who was refused, for results and for a parent. */
#include "cli/remote/coordinator.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"

#include <stdlib.h>

enum { LATE_NAMES_UPWARD = 100 };

/* A late site's name; below another coordinator, with that one's name before it. */
typedef void LateVisitor(void *argument, const char *name);

static bool visit_late(const Roster *roster, LateVisitor *visit, void *argument) {
    Buffer path = {0};
    for (size_t i = 0; i < roster->count; i++) {
        const Member *member = roster->members[i];
        const Buffer *below = &member->late_below;
        if (member->late) visit(argument, member->name);
        for (size_t at = 0; at < below->length; at += strlen(below->data + at) + 1) {
            buffer_clear(&path);
            buffer_printf(&path, "%s/%s", member->name, below->data + at);
            if (!path.failed) visit(argument, path.data);
        }
    }
    bool failed = path.failed;
    buffer_free(&path);
    return !failed;
}

static void list_for_parent(void *argument, const char *name) {
    Coordinator *coordinator = argument;
    Net__Letter *letter = &coordinator->parent->self;
    char *copy = arena_copy(&coordinator->late_names, name, strlen(name));
    if (copy && letter->late && letter->n_late < LATE_NAMES_UPWARD)
        letter->late[letter->n_late++] = copy;
}

static uint64_t bad_rows_of(const Roster *roster) {
    uint64_t sum = 0;
    for (size_t i = 0; i < roster->count; i++) sum += roster->members[i]->bad_rows;
    return sum;
}

/* UINT64_MAX, which no seed is, if the sites differ. */
static uint64_t common_seed(const Roster *roster) {
    for (size_t i = 1; i < roster->count; i++)
        if (roster->members[i]->seed != roster->members[0]->seed) return UINT64_MAX;
    return roster->count ? roster->members[0]->seed : UINT64_MAX;
}

static bool inform_parent(Coordinator *coordinator, Error *error) {
    Net__Letter *letter = &coordinator->parent->self;
    arena_free(&coordinator->late_names);
    coordinator->late_names = (Arena){0};
    letter->raw_bytes = coordinator->raw_bytes;
    letter->bad_rows = bad_rows_of(&coordinator->roster);
    letter->seed = common_seed(&coordinator->roster);
    letter->late = ARENA_NEW(&coordinator->late_names, char *, LATE_NAMES_UPWARD);
    letter->n_late = 0;
    return (visit_late(&coordinator->roster, list_for_parent, coordinator) &&
            !coordinator->late_names.failed) ||
           FAIL_MEMORY(error);
}

static void add_to_hash(void *argument, const char *name) {
    uint64_t *hash = argument;
    *hash = hash_bytes(name, strlen(name), *hash);
}

bool standing_review(Coordinator *coordinator, Error *error) {
    const Call *call = coordinator->run.call;
    double limit = clock_seconds() - call->remote.late_after.seconds;
    size_t newly_late = 0;
    const char *first = NULL;
    coordinator->raw_bytes = 0;
    for (size_t i = 0; i < coordinator->roster.count; i++) {
        Member *member = coordinator->roster.members[i];
        bool late = !member->ended && (member->lags || member->heard < limit);
        if (late && !member->late && !newly_late++) first = member->name;
        member->late = late;
        coordinator->raw_bytes += member->raw_bytes;
    }
    uint64_t hash = 0;
    if (!visit_late(&coordinator->roster, add_to_hash, &hash)) return FAIL_MEMORY(error);
    coordinator->run.changed |= hash != coordinator->late_hash;
    coordinator->late_hash = hash;
    if (newly_late == 1) REMOTE_SAY(call, "the site %s is late", first);
    if (newly_late > 1)
        REMOTE_SAY(call, "the site %s and %zu more are late", first, newly_late - 1);
    return !coordinator->parent || inform_parent(coordinator, error);
}

static int compare_feed(const void *name, const void *feed) {
    return strcmp(name, (*(Feed *const *)feed)->name);
}

/* A result lists its sites in the order of the engine's feeds. */
static bool mark_late(const Coordinator *coordinator, Value *sites) {
    const FeedList *feeds = &coordinator->run.engine->remotes;
    bool *late = NEW(bool, feeds->count);
    if (!late) return false;
    for (size_t i = 0; feeds->count && i < coordinator->roster.count; i++) {
        const Member *member = coordinator->roster.members[i];
        if (!member->late) continue;
        Feed **found =
            bsearch(member->name, feeds->feeds, feeds->count, sizeof(Feed *), compare_feed);
        if (found) late[found - feeds->feeds] = true;
    }
    Value *site = sites->first;
    for (size_t i = 0; site && i < feeds->count; i++, site = site->next)
        if (late[i]) value_find(site, "state")->text = text_of("late");
    free(late);
    return true;
}

static void list_in_result(void *list, const char *name) {
    value_string(list, NULL, name);
}

static void describe_refusals(const Coordinator *coordinator, Value *result) {
    Value *list = value_list(result, "refused");
    for (size_t i = 0; i < MIN(coordinator->refusal_count, REFUSALS_KEPT); i++) {
        Value *entry = value_object(list, NULL);
        value_string(entry, "name", coordinator->refusals[i].id);
        value_string(entry, "reason", coordinator->refusals[i].reason.message);
    }
}

bool standing_describe(void *self, Run *run, Value *result, Error *error) {
    (void)run;
    const Coordinator *coordinator = self;
    const Roster *roster = &coordinator->roster;
    double bad_rows = (double)bad_rows_of(roster);
    value_find(result, "skipped")->number += bad_rows;
    Value *bad = value_find(result, "bad_rows"), *seed = value_find(result, "seed");
    if (bad) bad->number = bad_rows;
    else if (bad_rows > 0) value_number(result, "bad_rows", bad_rows);
    if (seed) seed->number = (double)common_seed(roster);
    if (seed && common_seed(roster) == UINT64_MAX) seed->kind = VALUE_NULL;

    bool done = mark_late(coordinator, value_find(result, "sites")) &&
                visit_late(roster, list_in_result, value_list(result, "late_sites"));
    describe_refusals(coordinator, result);
    value_number(result, "set_aside", (double)roster->set_aside);
    value_number(result, "raw_bytes", (double)coordinator->raw_bytes);
    if (coordinator->store) value_number(result, "rebuilds", (double)coordinator->rebuilds);
    return done || FAIL_MEMORY(error);
}
