/* One connection to RabbitMQ, for one thread. After any failure it is only good for closing. */
#pragma once

#include "net/address.h"

#include <amqp.h>

/* AMQP's names take 255 bytes. */
typedef struct Name {
    char text[256];
} Name;

/* shoal/JOB/PART, or shoal/JOB/PART/ID. */
Name job_name(const char *job, const char *part, const char *id);

typedef struct Session {
    const Address *address;
    amqp_connection_state_t state;
    int code;     /* the broker's reply code, if it closed a channel or the connection */
    bool refused; /* trying again will not help */
    Error error;
} Session;

bool session_open(Session *session, const Address *address);

/* A polite close waits until the broker has dealt with all that was sent. */
void session_close(Session *session, bool politely);

/* Whether the last call that waits for a reply succeeded. If the broker only closed the channel,
 * the session may go on with another. */
bool session_replied(Session *session, amqp_channel_t channel);

/* The same for a call that returns a status. */
bool session_sent(Session *session, int status);

bool session_channel(Session *session, amqp_channel_t channel);

typedef struct QueueFacts {
    uint32_t messages, consumers;
} QueueFacts;

typedef struct QueuePlan {
    const char *rejects_to; /* a queue for the messages that a consumer rejects, or NULL */
    bool one_consumer;      /* at a time; others stand by */
} QueuePlan;

/* Declares a durable quorum queue. */
bool session_declare(Session *session, amqp_channel_t channel, const char *queue, QueuePlan plan,
                     QueueFacts *facts);

/* The same, but a queue that exists is taken as it is, whatever its type. */
bool session_find_or_declare(Session *session, amqp_channel_t channel, const char *queue);

/* With a `prefetch` of 0, deliveries need no acknowledgement. */
bool session_consume(Session *session, amqp_channel_t channel, const char *queue,
                     uint16_t prefetch);

typedef struct Posting {
    const char *exchange, *key;
    bool durable; /* it is stored, and comes back if no queue takes it */
    const char *id, *reply_to;
} Posting;

bool session_publish(Session *session, amqp_channel_t channel, Posting posting, ShoalText body);

typedef enum EventKind { EVENT_NONE, EVENT_DELIVERY, EVENT_CONFIRM } EventKind;

typedef struct Event {
    EventKind kind;
    amqp_channel_t channel;
    uint64_t tag;
    bool multiple;
    /* Of a delivery; release it with amqp_destroy_message. */
    amqp_message_t message;
} Event;

/* Takes what has come, without waiting. A message that the broker gives back is a failure. */
bool session_next(Session *session, Event *event);

/* Waits for the broker, for `descriptor` to have one of `events`, or for the time to pass. */
void session_wait(const Session *session, int descriptor, short events, int milliseconds);

/* Keeps the connection alive while nothing is read from it. */
bool session_beat(Session *session);

/* Seconds to wait after this many failures in a row: doubling, capped, and with jitter. */
double retry_delay(unsigned failures);

static inline ShoalText amqp_text(amqp_bytes_t bytes) {
    return (ShoalText){bytes.bytes ? bytes.bytes : "", bytes.len};
}
