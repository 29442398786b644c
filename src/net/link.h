/* A job's place at the broker. A thread of its own keeps the connection alive, makes it again when
 * it breaks, and sends each durable message until the broker has confirmed it. */
#pragma once

#include "net/address.h"
#include "net/letter.h"

/* The most deliveries that AMQP lets a consumer leave unacknowledged. */
enum { HELD_LIMIT = 65535 };

typedef enum LinkRole {
    LINK_SITE,
    LINK_COORDINATOR,
    LINK_SHARER,    /* one of several coordinators */
    LINK_PUBLISHER, /* sends rows to the queues PREFIX.0 and so on */
} LinkRole;

typedef struct LinkSetup {
    Address address;
    LinkRole role;
    const char *job, *id;
    bool fresh; /* first deletes the reports that wait in the broker */
    const char *prefix;
    size_t queue_count;
} LinkSetup;

typedef struct LinkStatus {
    bool connected;
    uint64_t connection;  /* counts them */
    bool has_coordinator; /* when a site connected */
    bool caught_up;       /* all that waited for a coordinator has been taken */
    size_t unconfirmed;
    bool failed;   /* for good */
    Error trouble; /* why it is not connected; empty during the first attempt */
} LinkStatus;

typedef struct Link Link;

/* Returns at once. The setup's texts must last. */
bool link_open(const LinkSetup *setup, Link **link, Error *error);
void link_close(Link *link);

LinkStatus link_status(Link *link);

/* Waits until a message has come, the status has changed, or the time has passed. */
void link_wait(Link *link, double seconds);

/* A site's letter goes to the job's queue. A coordinator's goes to the site that it names, or else
 * to all; it is dropped if the broker is away. */
bool link_send(Link *link, const Net__Letter *letter, Error *error);
bool link_send_rows(Link *link, size_t queue, const char *id, ShoalText rows, Error *error);

/* The next message, or NULL. A site frees it. A coordinator settles it, or frees it to have the
 * broker deliver it again on a later connection. */
Message *link_take(Link *link);

typedef enum Settlement {
    SETTLE_DONE,
    SETTLE_ASIDE, /* moves it to the queue of rejected messages */
    SETTLE_RENEW, /* sends it round again, since the broker tolerates no delivery held for long */
} Settlement;

/* Takes the message over. */
void link_settle(Link *link, Message *message, Settlement settlement);

/* Connects anew, so that the broker delivers again all that is not settled. */
void link_replay(Link *link);

/* Has the job's reports deleted. It counts as unconfirmed until that is done. */
void link_end_job(Link *link);
