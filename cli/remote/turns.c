/* --tumble: one result for each window, with every site's rows in it.
 *
 * A site reports just before it leaves a window. Its reports on later windows wait here until the
 * other sites have left this one too, or have been waited for as long as --late-after. */
#include "cli/remote/coordinator.h"

#include "base/clock.h"
#include "engine/epoch.h"

#include <stdlib.h>
#include <string.h>

enum { AHEAD_BYTES = 1 << 30 };

/* Without --sites, the first window waits this long for sites that were started together. */
static const double GATHERING_SECONDS = 2, TURNING_SECONDS = 0.1;

bool turns_is_ahead(const Coordinator *coordinator, const Net__Letter *letter, const Feed *report) {
    const Window *window = &coordinator->run.engine->window;
    return letter->kind == NET__KIND__WHOLE && window->tumbles && report && report->rows &&
           window_turn(window, report->newest) > coordinator->turn;
}

static bool comes_before(const Ahead *a, const Ahead *b) {
    if (a->turn != b->turn) return a->turn < b->turn;
    return a->held.born != b->held.born ? a->held.born < b->held.born
                                        : a->held.sequence < b->held.sequence;
}

bool turns_defer(Coordinator *coordinator, Message *message, const Net__Letter *letter,
                 const Feed *report, Error *error) {
    Member *member = roster_admit(&coordinator->roster, letter);
    if (!member || !member_hear(member, letter, clock_seconds()) ||
        !RESERVE(member->ahead, member->ahead_capacity, member->ahead_count + 1)) {
        message_free(message);
        return FAIL_MEMORY(error);
    }
    Ahead ahead = {{message, letter->born, letter->sequence},
                   window_turn(&coordinator->run.engine->window, report->newest)};
    size_t at = member->ahead_count++;
    for (; at && comes_before(&ahead, &member->ahead[at - 1]); at--)
        member->ahead[at] = member->ahead[at - 1];
    member->ahead[at] = ahead;
    member->lags = false;
    if (!coordinator->ahead_tags) coordinator->waiting_since = member->heard;
    coordinator->ahead_tags += message->tag_count;
    coordinator->ahead_bytes += message->bytes.length;
    return !letter->wants_answer || answer_later(coordinator, letter, error);
}

static Message *take_out(Coordinator *coordinator, Member *member, size_t at) {
    Message *message = member->ahead[at].held.message;
    memmove(&member->ahead[at], &member->ahead[at + 1],
            (--member->ahead_count - at) * sizeof(Ahead));
    coordinator->ahead_tags -= message->tag_count;
    coordinator->ahead_bytes -= message->bytes.length;
    return message;
}

bool turns_hold_since(const Coordinator *coordinator, double time) {
    for (size_t i = 0; coordinator->ahead_tags && i < coordinator->roster.count; i++) {
        const Member *member = coordinator->roster.members[i];
        if (member->ahead_count && member->ahead->held.message->arrived < time) return true;
    }
    return false;
}

void turns_forget(Coordinator *coordinator) {
    for (size_t i = 0; coordinator->ahead_tags && i < coordinator->roster.count; i++) {
        Member *member = coordinator->roster.members[i];
        while (member->ahead_count)
            message_free(take_out(coordinator, member, member->ahead_count - 1));
    }
    coordinator->caught_up = false;
}

static bool has_left(const Member *member) {
    for (size_t at = 0; at < member->ahead_count; at++)
        if (member->ahead[at].held.born >= member->born) return true;
    return member->ended;
}

static bool may_turn(const Coordinator *coordinator, double now) {
    double patience = coordinator->run.call->remote.late_after.seconds;
    if (coordinator->ahead_tags > HELD_LIMIT / 2 || coordinator->ahead_bytes > AHEAD_BYTES)
        return true;
    size_t ids, ended;
    roster_count(&coordinator->roster, &ids, &ended);
    bool gathers = !coordinator->wanted_sites && coordinator->turn == INT64_MIN &&
                   now < coordinator->waiting_since + GATHERING_SECONDS;
    if (!coordinator->caught_up || ids < coordinator->wanted_sites || gathers) return false;
    for (size_t i = 0; now < coordinator->waiting_since + patience && i < coordinator->roster.count;
         i++) {
        const Member *member = coordinator->roster.members[i];
        if (!has_left(member) && !member->lags) return false;
    }
    return true;
}

static bool turn_window(Coordinator *coordinator, Error *error) {
    Run *run = &coordinator->run;
    const Roster *roster = &coordinator->roster;
    int64_t next = INT64_MAX;
    for (size_t i = 0; i < roster->count; i++) {
        Member *member = roster->members[i];
        member->lags = !has_left(member);
        if (member->ahead_count) next = MIN(next, member->ahead->turn);
    }
    if (run->engine->rows > coordinator->turned_rows &&
        (!engine_advance(run->engine, error) || !standing_review(coordinator, error) ||
         !run_emit(run, false, error)))
        return false;
    if (!engine_turn(run->engine, next, error)) return false;
    coordinator->turned_rows = run->engine->rows;
    coordinator->turn = next;
    coordinator->waiting_since = clock_seconds();
    for (size_t i = 0; i < roster->count; i++) {
        Member *member = roster->members[i];
        while (member->ahead_count && member->ahead->turn <= next)
            if (!reports_take(coordinator, take_out(coordinator, member, 0), error)) return false;
    }
    return true;
}

bool turns_advance(Coordinator *coordinator, Error *error) {
    double end = clock_seconds() + TURNING_SECONDS;
    while (coordinator->ahead_tags && clock_seconds() < end &&
           may_turn(coordinator, clock_seconds()))
        if (!turn_window(coordinator, error)) return false;
    return true;
}
