/* The sites that a coordinator knows, and what becomes of each letter from one.
 *
 * An id names one input. If that input is passing (a pipe, a followed file or a queue), a site that
 * comes back with other rows is a second member under the same id, and both count. */
#pragma once

#include "net/link.h"

typedef struct Held {
    Message *message;
    uint64_t born, sequence;
} Held;

/* A report on a tumbling window that is still to come. */
typedef struct Ahead {
    Held held;
    int64_t turn;
} Ahead;

typedef struct Member {
    char *id;
    char *name; /* of its feed: the id, with a number if that is taken */
    uint64_t stream, born, sequence, whole_sequence;
    uint64_t rows, raw_bytes, bad_rows, seed;
    bool passing, ended;
    bool leftover; /* its report waited in the broker when this coordinator started */
    bool late;
    bool lags; /* a tumbling window has closed without it */
    double heard;
    Buffer late_below; /* names, each ending in NUL */

    /* Letters that the broker keeps for this coordinator's successor. */
    Held *held;
    size_t held_count, held_capacity;
    Ahead *ahead; /* in order */
    size_t ahead_count, ahead_capacity;
} Member;

/* Start from {0}. */
typedef struct Roster {
    Member **members; /* in order of id */
    size_t count, capacity;
    size_t held_tags;
    uint64_t set_aside;
} Roster;

void roster_free(Roster *roster);

/* `stream` is 0 for an input that is not passing. */
Member *roster_find(const Roster *roster, const char *id, uint64_t stream);
Member *roster_sender(const Roster *roster, const Net__Letter *letter);

/* Both add the sender if need be, and give NULL when memory runs out. The second also brings its
 * entry up to date. */
Member *roster_admit(Roster *roster, const Net__Letter *letter);
Member *roster_enter(Roster *roster, const Net__Letter *letter);
bool member_hear(Member *member, const Net__Letter *letter, double now);

typedef enum Verdict {
    VERDICT_TAKE,
    VERDICT_RESTART,    /* take it, in place of an earlier process's rows */
    VERDICT_REPEAT,     /* it has been taken, and is still worth keeping */
    VERDICT_PASS,       /* it says nothing new */
    VERDICT_RESEND,     /* it builds on a report that is missing */
    VERDICT_SUPERSEDED, /* a later process has the id */
    VERDICT_ID_USED,
} Verdict;

/* `member` may be NULL. `rows` are those of the report; `trusted` says that news builds on this
 * coordinator's feedback. */
Verdict roster_judge(const Member *member, const Net__Letter *letter, uint64_t rows, bool trusted);

/* Counts the ids, and those of them whose latest member has ended. */
void roster_count(const Roster *roster, size_t *ids, size_t *ended);

/* Takes a message over, and acknowledges those that the member's latest whole report covers. */
void roster_hold(Roster *roster, Member *member, Link *link, Held held);
void roster_release_covered(Roster *roster, Member *member, Link *link);

/* Settles every message that arrived before a time. */
void roster_release(Roster *roster, Link *link, double before, Settlement settlement);

bool roster_save(const Roster *roster, Arena *arena, ProtobufCBinaryData *out, Error *error);
bool roster_restore(Roster *roster, ShoalText bytes, double now, Error *error);
