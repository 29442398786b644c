#include "cli/remote/roster.h"

#include "base/text.h"
#include "cli/remote/outage.h"

#include <stdio.h>
#include <stdlib.h>

enum { LATE_NAMES_BYTES = 16 << 10 };

static void member_free(Member *member) {
    for (size_t i = 0; i < member->held_count; i++) message_free(member->held[i].message);
    for (size_t i = 0; i < member->ahead_count; i++) message_free(member->ahead[i].held.message);
    free(member->ahead);
    buffer_free(&member->late_below);
    free(member->held);
    free(member->id);
    free(member->name);
    free(member);
}

void roster_free(Roster *roster) {
    for (size_t i = 0; i < roster->count; i++) member_free(roster->members[i]);
    free(roster->members);
}

static size_t first_with_id(const Roster *roster, const char *id) {
    size_t at = 0;
    for (size_t end = roster->count; at < end;) {
        size_t middle = at + (end - at) / 2;
        if (strcmp(roster->members[middle]->id, id) < 0) at = middle + 1;
        else end = middle;
    }
    return at;
}

static bool has_id(const Roster *roster, size_t at, const char *id) {
    return at < roster->count && strcmp(roster->members[at]->id, id) == 0;
}

Member *roster_find(const Roster *roster, const char *id, uint64_t stream) {
    for (size_t at = first_with_id(roster, id); has_id(roster, at, id); at++) {
        Member *member = roster->members[at];
        if ((member->passing ? member->stream : 0) == stream) return member;
    }
    return NULL;
}

Member *roster_sender(const Roster *roster, const Net__Letter *letter) {
    return roster_find(roster, letter->site, letter->passing ? letter->stream : 0);
}

/* No id has a slash, so no other site can have a numbered name. */
static Member *add(Roster *roster, const char *id) {
    size_t first = first_with_id(roster, id), at = first;
    while (has_id(roster, at, id)) at++;
    Member *member = NEW(Member, 1);
    if (!member) return NULL;
    member->id = strdup(id);
    if (at == first) member->name = strdup(id);
    else if (asprintf(&member->name, "%s/%zu", id, at - first + 1) < 0) member->name = NULL;
    if (!member->id || !member->name ||
        !grow(&roster->members, &roster->capacity, roster->count + 1, sizeof(Member *))) {
        member_free(member);
        return NULL;
    }
    memmove(&roster->members[at + 1], &roster->members[at],
            (roster->count++ - at) * sizeof(Member *));
    return roster->members[at] = member;
}

bool member_hear(Member *member, const Net__Letter *letter, double now) {
    member->heard = now;
    buffer_clear(&member->late_below);
    for (size_t i = 0; i < letter->n_late && member->late_below.length < LATE_NAMES_BYTES; i++)
        buffer_append(&member->late_below, letter->late[i], strlen(letter->late[i]) + 1);
    return !member->late_below.failed;
}

Member *roster_admit(Roster *roster, const Net__Letter *letter) {
    Member *member = roster_sender(roster, letter);
    if (member) return member;
    member = add(roster, letter->site);
    if (!member) return NULL;
    member->stream = letter->stream;
    member->passing = letter->passing;
    return member;
}

Member *roster_enter(Roster *roster, const Net__Letter *letter) {
    Member *member = roster_admit(roster, letter);
    if (!member) return NULL;
    member->stream = letter->stream;
    member->born = letter->born;
    member->sequence = letter->sequence;
    if (letter->kind == NET__KIND__WHOLE) member->whole_sequence = letter->sequence;
    member->ended = letter->ended;
    member->raw_bytes = letter->raw_bytes;
    member->bad_rows = letter->bad_rows;
    member->seed = letter->seed;
    return member;
}

static Verdict judge_successor(const Member *member, const Net__Letter *letter, uint64_t rows) {
    if (letter->kind != NET__KIND__WHOLE) return VERDICT_RESEND;
    if (letter->stream != member->stream)
        return member->ended && member->rows && !member->leftover ? VERDICT_ID_USED
                                                                  : VERDICT_RESTART;
    /* It is reading again what its predecessor read, so the job's rows need not fall. */
    return !member->ended && !letter->ended && rows < member->rows ? VERDICT_PASS : VERDICT_RESTART;
}

Verdict roster_judge(const Member *member, const Net__Letter *letter, uint64_t rows, bool trusted) {
    bool whole = letter->kind == NET__KIND__WHOLE, news = letter->kind == NET__KIND__NEWS;
    if (!member || !member->born) return whole ? VERDICT_TAKE : VERDICT_RESEND;
    if (letter->born < member->born) return VERDICT_SUPERSEDED;
    if (letter->born > member->born) return judge_successor(member, letter, rows);
    if (letter->sequence <= member->sequence)
        return (whole || news) && letter->sequence >= member->whole_sequence ? VERDICT_REPEAT
                                                                             : VERDICT_PASS;
    bool follows = news && trusted && letter->sequence == member->sequence + 1;
    return whole || follows ? VERDICT_TAKE : VERDICT_RESEND;
}

void roster_count(const Roster *roster, size_t *ids, size_t *ended) {
    *ids = *ended = 0;
    for (size_t at = 0; at < roster->count; ++*ids) {
        const Member *latest = roster->members[at];
        while (has_id(roster, ++at, latest->id))
            if (roster->members[at]->born > latest->born) latest = roster->members[at];
        *ended += latest->ended;
    }
}

static void let_go(Roster *roster, Member *member, size_t at, Link *link, Settlement settlement) {
    roster->held_tags -= member->held[at].message->tag_count;
    link_settle(link, member->held[at].message, settlement);
    memmove(&member->held[at], &member->held[at + 1], (--member->held_count - at) * sizeof(Held));
}

void roster_release_covered(Roster *roster, Member *member, Link *link) {
    for (size_t at = member->held_count; at--;) {
        const Held *held = &member->held[at];
        if (held->born < member->born ||
            (held->born == member->born && held->sequence < member->whole_sequence))
            let_go(roster, member, at, link, SETTLE_DONE);
    }
}

void roster_hold(Roster *roster, Member *member, Link *link, Held held) {
    for (size_t at = member->held_count; at--;)
        if (member->held[at].born == held.born && member->held[at].sequence == held.sequence)
            let_go(roster, member, at, link, SETTLE_DONE);
    if (RESERVE(member->held, member->held_capacity, member->held_count + 1)) {
        member->held[member->held_count++] = held;
        roster->held_tags += held.message->tag_count;
    } else message_free(held.message);
    roster_release_covered(roster, member, link);
}

void roster_release(Roster *roster, Link *link, double before, Settlement settlement) {
    for (size_t i = 0; i < roster->count; i++) {
        Member *member = roster->members[i];
        for (size_t at = 0; at < member->held_count;) {
            if (member->held[at].message->arrived < before)
                let_go(roster, member, at, link, settlement);
            else at++;
        }
    }
}

bool roster_save(const Roster *roster, Arena *arena, ProtobufCBinaryData *out, Error *error) {
    Net__Roster saved = NET__ROSTER__INIT;
    Net__Letter *letters = ARENA_NEW(arena, Net__Letter, roster->count);
    saved.members = ARENA_NEW(arena, Net__Letter *, roster->count);
    saved.set_aside = roster->set_aside;
    if (arena->failed) return FAIL_MEMORY(error);
    for (; saved.n_members < roster->count; saved.n_members++) {
        const Member *member = roster->members[saved.n_members];
        Net__Letter *letter = saved.members[saved.n_members] = &letters[saved.n_members];
        net__letter__init(letter);
        letter->kind = NET__KIND__WHOLE;
        letter->site = member->id;
        letter->stream = member->stream;
        letter->passing = member->passing;
        letter->born = member->born;
        letter->sequence = member->sequence;
        letter->ended = member->ended;
        letter->raw_bytes = member->raw_bytes;
        letter->bad_rows = member->bad_rows;
        letter->seed = member->seed;
    }
    return save_message(&saved, arena, out, error);
}

/* Members come in the order in which they were named, so each gets its name again. */
bool roster_restore(Roster *roster, ShoalText bytes, double now, Error *error) {
    Arena arena = {0};
    const Net__Roster *saved = wire_unpack(&net__roster__descriptor, bytes, &arena, error);
    bool done = saved;
    if (done) roster->set_aside = saved->set_aside;
    for (size_t i = 0; done && i < saved->n_members; i++) {
        Member *member = roster_enter(roster, saved->members[i]);
        done = member || FAIL_MEMORY(error);
        if (done) member->heard = now;
    }
    arena_free(&arena);
    return done;
}
