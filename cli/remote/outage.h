/* Telling the user when a service is away and when it is back, and giving up if asked to. */
#pragma once

#include "cli/call.h"
#include "cli/console.h"
#include "net/link.h"

/* Fill in the first three. */
typedef struct Outage {
    const Call *call;
    const char *service; /* as in "the broker" */
    const Address *address;
    double since; /* 0 while all is well */
    bool told;
} Outage;

/* `trouble` is NULL when the service works. False after --broker-timeout, or if it is `final`. */
bool outage_note(Outage *outage, const Error *trouble, bool final, Error *error);

/* Gives a link's status, and notes it. */
bool outage_watch(Outage *outage, Link *link, LinkStatus *status, Error *error);

/* Says something on standard error, unless the call is quiet. */
#define REMOTE_SAY(call, ...) ((call)->run.quiet ? (void)0 : console_say(__VA_ARGS__))

/* Packs a message into a field of a checkpoint. */
bool save_message(const void *message, Arena *arena, ProtobufCBinaryData *field, Error *error);
