/* A job's queues, and a process's claim to its place among them.
 *
 * A place is an exclusive queue, which the broker frees when its connection ends. */
#include "net/link_state.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { REJECTED_MESSAGES = 1000, REJECTED_BYTES = 256 << 20 };
static const double PROBE_SECONDS = 1;

static Name name_of(const Link *link, const char *part) {
    return job_name(link->setup.job, part, NULL);
}

static bool declare_exclusive(Session *session, amqp_channel_t channel, const Name *name) {
    amqp_queue_declare(session->state, channel, amqp_cstring_bytes(name->text), 0, 0, 1, 0,
                       amqp_empty_table);
    return session_replied(session, channel) && session_consume(session, channel, name->text, 0);
}

bool link_answer_probe(Link *link, const amqp_message_t *probe) {
    ShoalText asker = amqp_text(probe->properties.reply_to);
    Name key, expected = job_name(link->setup.job, "probe", "");
    snprintf(key.text, sizeof key.text, "%.*s", (int)asker.length, asker.bytes);
    return strncmp(key.text, expected.text, strlen(expected.text)) != 0 ||
           session_publish(&link->session, CHANNEL_INBOX, (Posting){.key = key.text},
                           (ShoalText){"", 0});
}

/* Tells a live holder of the place from a dead one whose connection the broker still has. */
static void probe(Link *link, const Name *place) {
    Session *session = &link->session;
    char id[24];
    snprintf(id, sizeof id, "%" PRIx64, unique_number());
    Name own = job_name(link->setup.job, "probe", id);
    if (!session_channel(session, CHANNEL_PROBE) ||
        !declare_exclusive(session, CHANNEL_PROBE, &own) ||
        !session_publish(session, CHANNEL_PROBE,
                         (Posting){.key = place->text, .reply_to = own.text}, (ShoalText){"", 0}))
        return;
    Event event = {0};
    for (double end = clock_seconds() + PROBE_SECONDS; !event.kind && clock_seconds() < end;) {
        session_wait(session, -1, 0, 50);
        if (!session_next(session, &event)) return;
    }
    link->taken = event.kind == EVENT_DELIVERY;
    if (link->taken) amqp_destroy_message(&event.message);
    if (!link->taken)
        error_set(&session->error, SHOAL_IO_FAILED, "an earlier connection still holds %s",
                  place->text);
    else if (link->setup.role == LINK_SITE)
        error_set(&session->error, SHOAL_BAD_STATE,
                  "the id %s is in use by a running site of the job %s; choose another --id",
                  link->setup.id, link->setup.job);
    else
        error_set(&session->error, SHOAL_BAD_STATE,
                  "the job %s already has a coordinator; only sampling coordinators can share a "
                  "job, each with --redis",
                  link->setup.job);
}

static bool claim(Link *link, Name place) {
    Session *session = &link->session;
    if (declare_exclusive(session, CHANNEL_INBOX, &place)) return true;
    if (session->code == AMQP_RESOURCE_LOCKED) probe(link, &place);
    return false;
}

static bool declare_reports(Link *link, const char *part, bool one_consumer, QueueFacts *facts) {
    Name rejected = name_of(link, "rejected"), queue = name_of(link, part);
    return session_declare(&link->session, CHANNEL_MAIN, queue.text,
                           (QueuePlan){rejected.text, one_consumer}, facts);
}

static bool declare_feedback(Link *link, const Name *exchange) {
    amqp_exchange_declare(link->session.state, CHANNEL_MAIN, amqp_cstring_bytes(exchange->text),
                          amqp_cstring_bytes("fanout"), 0, 1, 0, 0, amqp_empty_table);
    return session_replied(&link->session, CHANNEL_MAIN);
}

static bool declare_rejected(Link *link) {
    Name queue = name_of(link, "rejected");
    amqp_table_entry_t limits[] = {
        {amqp_cstring_bytes("x-max-length"), {AMQP_FIELD_KIND_I32, {.i32 = REJECTED_MESSAGES}}},
        {amqp_cstring_bytes("x-max-length-bytes"), {AMQP_FIELD_KIND_I32, {.i32 = REJECTED_BYTES}}}};
    amqp_queue_declare(link->session.state, CHANNEL_MAIN, amqp_cstring_bytes(queue.text), 0, 1, 0,
                       0, (amqp_table_t){COUNT_OF(limits), limits});
    return session_replied(&link->session, CHANNEL_MAIN);
}

bool link_delete_reports(Link *link) {
    const Name queues[] = {name_of(link, "reports"), name_of(link, "pieces")};
    for (size_t i = 0; i < COUNT_OF(queues); i++) {
        amqp_queue_delete(link->session.state, CHANNEL_INBOX, amqp_cstring_bytes(queues[i].text), 0,
                          0);
        if (!session_replied(&link->session, CHANNEL_INBOX)) return false;
    }
    return true;
}

static bool join_as_site(Link *link, QueueFacts *reports) {
    Name place = job_name(link->setup.job, "site", link->setup.id);
    Name exchange = name_of(link, "feedback");
    if (!claim(link, place) || !declare_feedback(link, &exchange)) return false;
    amqp_queue_bind(link->session.state, CHANNEL_MAIN, amqp_cstring_bytes(place.text),
                    amqp_cstring_bytes(exchange.text), amqp_empty_bytes, amqp_empty_table);
    return session_replied(&link->session, CHANNEL_MAIN) &&
           declare_reports(link, "reports", false, reports);
}

/* One that shares through Redis and one that does not would each miss the other's reports. Sharers
 * show as the consumers of the queue of pieces, and a lone coordinator by its place. */
static bool check_company(Link *link, bool shares) {
    Session *session = &link->session;
    Name sign = name_of(link, shares ? "coordinator" : "pieces");
    if (!session_channel(session, CHANNEL_PROBE)) return false;
    const amqp_queue_declare_ok_t *found = amqp_queue_declare(
        session->state, CHANNEL_PROBE, amqp_cstring_bytes(sign.text), 1, 0, 0, 0, amqp_empty_table);
    if (session_replied(session, CHANNEL_PROBE) ? !found->consumer_count
                                                : session->code == AMQP_NOT_FOUND)
        return true;
    if (found || session->code == AMQP_RESOURCE_LOCKED)
        error_set(&session->error, SHOAL_IO_FAILED, "the job %s has a coordinator %s --redis",
                  link->setup.job, shares ? "without" : "with");
    return false;
}

/* Sharers pass the pieces of long letters to a queue that only one of them reads at a time. */
static bool join_as_coordinator(Link *link, QueueFacts *reports) {
    Session *session = &link->session;
    Name exchange = name_of(link, "feedback"), queue = name_of(link, "reports");
    Name pieces = name_of(link, "pieces");
    bool shares = link->setup.role == LINK_SHARER;
    if (!shares && !claim(link, name_of(link, "coordinator"))) return false;
    if (!check_company(link, shares)) return false;
    if (link->setup.fresh && !link_delete_reports(link)) return false;
    link->setup.fresh = false;
    return declare_feedback(link, &exchange) && declare_rejected(link) &&
           declare_reports(link, "reports", false, reports) &&
           (!shares || (declare_reports(link, "pieces", true, NULL) &&
                        session_consume(session, CHANNEL_MAIN, pieces.text, HELD_LIMIT))) &&
           session_consume(session, CHANNEL_MAIN, queue.text, HELD_LIMIT);
}

static bool join_as_publisher(Link *link) {
    for (size_t i = 0; i < link->setup.queue_count; i++) {
        Name queue;
        snprintf(queue.text, sizeof queue.text, "%s.%zu", link->setup.prefix, i);
        if (!session_find_or_declare(&link->session, CHANNEL_INBOX, queue.text)) return false;
    }
    return true;
}

bool link_join_job(Link *link, QueueFacts *reports) {
    Session *session = &link->session;
    if (!session_channel(session, CHANNEL_MAIN) || !session_channel(session, CHANNEL_INBOX))
        return false;
    amqp_confirm_select(session->state, CHANNEL_MAIN);
    if (!session_replied(session, CHANNEL_MAIN)) return false;
    if (link->setup.role == LINK_PUBLISHER) return join_as_publisher(link);
    return (link->setup.role == LINK_SITE ? join_as_site : join_as_coordinator)(link, reports);
}
