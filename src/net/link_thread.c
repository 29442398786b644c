/* The thread behind a link: it connects, sends, receives, and starts over after any failure. */
#include "net/link_state.h"

#include "base/clock.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

enum { INBOX_BYTES = 32 << 20, SITE_INBOX_COUNT = 64, TURN = 256, WAIT_MS = 250, CROWDED_MS = 10 };
static const double PIECE_SECONDS = 300, BACKLOG_SECONDS = 2;

static void lock(Link *link) {
    pthread_mutex_lock(&link->lock);
}

static void unlock_and_tell(Link *link) {
    pthread_cond_broadcast(&link->changed);
    pthread_mutex_unlock(&link->lock);
}

static bool fail_for_good(Link *link) {
    lock(link);
    link->status.failed = true;
    link->status.trouble = link->session.error;
    unlock_and_tell(link);
    return false;
}

static bool out_of_memory(Link *link) {
    error_set(&link->session.error, SHOAL_NO_MEMORY, "out of memory");
    return fail_for_good(link);
}

/* ---- Sending ---- */

static bool settle_tags(Link *link, const Message *message, bool rejects) {
    amqp_connection_state_t state = link->session.state;
    for (size_t i = 0; message->connection == link->connection && i < message->tag_count; i++)
        if (!session_sent(&link->session,
                          rejects ? amqp_basic_reject(state, CHANNEL_MAIN, message->tags[i], 0)
                                  : amqp_basic_ack(state, CHANNEL_MAIN, message->tags[i], 0)))
            return false;
    return true;
}

/* Only the main channel asks for confirms. */
static bool publish(Link *link, const Task *task, ShoalText body) {
    Posting posting = {.exchange = task->to_all ? task->key.text : NULL,
                       .key = task->to_all ? "" : task->key.text,
                       .durable = task->durable,
                       .id = *task->id ? task->id : NULL};
    if (task->durable) link->confirmed[link->next_tag++ % FLIGHT_LIMIT] = false;
    return session_publish(&link->session, task->durable ? CHANNEL_MAIN : CHANNEL_INBOX, posting,
                           body);
}

static bool publish_letter(Link *link, const Task *task) {
    ShoalText letter = buffer_view(&task->message->bytes);
    uint64_t transfer = unique_number(), checksum = pieces_checksum(letter);
    Buffer piece = {0};
    bool done = true;
    for (size_t i = 0; done && i < pieces_count(letter.length, link->piece_size); i++) {
        buffer_clear(&piece);
        done = pieces_cut(letter, transfer, checksum, link->piece_size, i, &piece,
                          &link->session.error)
                   ? publish(link, task, buffer_view(&piece))
                   : fail_for_good(link);
    }
    buffer_free(&piece);
    return done;
}

static bool perform(Link *link, const Task *task) {
    const Message *message = task->message;
    if (task->errand == ERRAND_END) return link_delete_reports(link);
    /* What came on an earlier connection comes again by itself. */
    if (message->tag_count && message->connection != link->connection) return true;
    if (task->errand == ERRAND_LETTER) return publish_letter(link, task);
    if (task->errand == ERRAND_RAW) return publish(link, task, buffer_view(&message->bytes));
    return settle_tags(link, message, task->errand == ERRAND_REJECT);
}

static bool finish_confirmed(Link *link) {
    bool done = true;
    while (done && link->sent.first && link->sent.first->end_tag <= link->oldest_tag) {
        Task *task = tasks_take(&link->sent);
        done = !task->message || settle_tags(link, task->message, false);
        lock(link);
        link->status.unconfirmed--;
        link->closing |= task->errand == ERRAND_END;
        unlock_and_tell(link);
        task_free(task);
    }
    return done;
}

static bool send_waiting(Link *link) {
    while (link->next_tag - link->oldest_tag < FLIGHT_LIMIT / 4) {
        lock(link);
        Task *task = tasks_take(&link->waiting);
        pthread_mutex_unlock(&link->lock);
        if (!task) break;
        bool done = perform(link, task);
        task->end_tag = task->errand == ERRAND_END ? 0 : link->next_tag;
        if (task->durable) tasks_append(&link->sent, task);
        else task_free(task);
        if (!done) return false;
    }
    return finish_confirmed(link);
}

/* Confirms may come in any order. */
static bool take_confirm(Link *link, const Event *event) {
    if (event->tag < link->oldest_tag || event->tag >= link->next_tag) return true;
    link->confirmed[event->tag % FLIGHT_LIMIT] = true;
    if (event->multiple) link->oldest_tag = event->tag;
    while (link->oldest_tag < link->next_tag && link->confirmed[link->oldest_tag % FLIGHT_LIMIT])
        link->oldest_tag++;
    return finish_confirmed(link);
}

/* ---- Receiving ---- */

static void hand_over(Link *link, Message *message) {
    message->connection = link->connection;
    message->backlog = link->backlog && !link->has_caught_up;
    lock(link);
    *(link->first_in ? &link->last_in->next : &link->first_in) = message;
    link->last_in = message;
    link->inbox_bytes += message->bytes.length;
    bool overflows = ++link->inbox_count > SITE_INBOX_COUNT && link->setup.role == LINK_SITE;
    unlock_and_tell(link);
    if (overflows) message_free(link_take(link));
}

static bool pass_piece_on(Link *link, const Event *event, ShoalText body) {
    Task *task = NEW(Task, 1);
    Message *message = task ? task->message = NEW(Message, 1) : NULL;
    if (message) buffer_append(&message->bytes, body.bytes, body.length);
    if (!message || message->bytes.failed || !RESERVE(message->tags, message->tag_capacity, 1)) {
        task_free(task);
        return out_of_memory(link);
    }
    message->tags[message->tag_count++] = event->tag;
    message->connection = link->connection;
    *task = (Task){.errand = ERRAND_RAW,
                   .durable = true,
                   .key = job_name(link->setup.job, "pieces", NULL),
                   .id = "passed on",
                   .message = message};
    lock(link);
    tasks_append(&link->waiting, task);
    link->status.unconfirmed++;
    pthread_mutex_unlock(&link->lock);
    return true;
}

static bool take_delivery(Link *link, const Event *event) {
    ShoalText body = amqp_text(event->message.body);
    amqp_flags_t flags = event->message.properties._flags;
    if (event->channel == CHANNEL_INBOX && flags & AMQP_BASIC_REPLY_TO_FLAG)
        return link_answer_probe(link, &event->message);
    if (event->channel == CHANNEL_INBOX && link->setup.role != LINK_SITE) return true;

    link->last_delivery = clock_seconds();
    Message *message = NULL;
    bool passes = link->setup.role == LINK_SHARER && !(flags & AMQP_BASIC_MESSAGE_ID_FLAG) &&
                  pieces_is_part(body);
    bool done =
        passes ? pass_piece_on(link, event, body)
               : assembler_add(&link->assembler, body, event->tag, link->last_delivery, &message) ||
                     out_of_memory(link);
    if (message) hand_over(link, message);
    if (link->backlog) link->backlog--;
    return done;
}

/* The sender of an unfinished letter has died, or has sent it all again. */
static bool drop_unfinished(Link *link) {
    bool done = true;
    double before = clock_seconds() - PIECE_SECONDS;
    for (Message *message; done && (message = assembler_expire(&link->assembler, before));) {
        message->connection = link->connection;
        done = link->setup.role == LINK_SITE || settle_tags(link, message, true);
        message_free(message);
    }
    return done;
}

static bool receive_some(Link *link, bool *idle) {
    Event event;
    for (size_t count = 0; count < TURN; count++) {
        if (!session_next(&link->session, &event)) return false;
        *idle = event.kind == EVENT_NONE;
        if (*idle) break;
        bool done = (event.kind == EVENT_CONFIRM ? take_confirm : take_delivery)(link, &event);
        if (event.kind == EVENT_DELIVERY) amqp_destroy_message(&event.message);
        if (!done) return false;
    }
    /* Other coordinators may have taken a part of the backlog. */
    if (*idle && clock_seconds() - link->last_delivery > BACKLOG_SECONDS) link->backlog = 0;
    return !*idle || drop_unfinished(link);
}

/* ---- The connection ---- */

static bool converse(Link *link) {
    for (;;) {
        eventfd_t ignored;
        eventfd_read(link->wake, &ignored);
        lock(link);
        bool leaves = link->closing || link->replaying;
        bool crowded = link->inbox_bytes > INBOX_BYTES && link->setup.role != LINK_SITE;
        pthread_mutex_unlock(&link->lock);
        if (!send_waiting(link)) return false;
        if (leaves) return true;

        bool idle = false;
        if (crowded) poll(NULL, 0, CROWDED_MS);
        if (crowded ? !session_beat(&link->session) : !receive_some(link, &idle)) return false;
        link->has_caught_up |= link->backlog == 0;
        lock(link);
        link->status.caught_up = link->backlog == 0;
        bool busy = link->waiting.first && link->next_tag - link->oldest_tag < FLIGHT_LIMIT / 4;
        pthread_mutex_unlock(&link->lock);
        if (idle && !busy) session_wait(&link->session, link->wake, POLLIN, WAIT_MS);
    }
}

static bool connect_and_join(Link *link) {
    QueueFacts reports = {0};
    if (!session_open(&link->session, &link->setup.address) || !link_join_job(link, &reports))
        return false;
    link->next_tag = link->oldest_tag = 1;
    link->backlog = link->setup.role == LINK_SITE ? 0 : reports.messages;
    link->last_delivery = clock_seconds();
    lock(link);
    link->status.connected = true;
    link->status.connection = ++link->connection;
    link->status.has_coordinator = reports.consumers > 0;
    link->status.caught_up = link->backlog == 0;
    link->status.trouble = (Error){0};
    link->replaying = false;
    unlock_and_tell(link);
    return true;
}

/* What the broker has not confirmed goes first on the next connection. */
static void take_back(Link *link, bool broke) {
    assembler_free(&link->assembler);
    lock(link);
    for (Task *task; (task = tasks_take(&link->waiting));) {
        if (task->durable) tasks_append(&link->sent, task);
        else task_free(task);
    }
    link->waiting = link->sent;
    link->sent = (Tasks){0};
    link->status.connected = false;
    if (broke) link->status.trouble = link->session.error;
    unlock_and_tell(link);
}

/* A broker says how large a message may be only by refusing one. */
static void weigh_failure(Link *link) {
    const Session *session = &link->session;
    bool too_large =
        session->code == AMQP_PRECONDITION_FAILED && strstr(session->error.message, "message size");
    if (too_large && link->piece_size > PIECE_LEAST && link->setup.role != LINK_PUBLISHER)
        link->piece_size /= 4;
    else if (too_large || link->taken || (session->refused && !link->connection))
        fail_for_good(link);
}

static bool goes_on(Link *link) {
    lock(link);
    bool ends = link->closing || link->status.failed;
    pthread_mutex_unlock(&link->lock);
    return !ends;
}

void *link_thread(void *argument) {
    Link *link = argument;
    for (unsigned failures = 0; goes_on(link);) {
        bool joined = connect_and_join(link), left = joined && converse(link);
        if (!left) weigh_failure(link);
        session_close(&link->session, left);
        take_back(link, !left);
        failures = joined ? 0 : failures + 1;
        double end = clock_seconds() + (left ? 0 : retry_delay(failures));
        while (goes_on(link) && clock_seconds() < end) poll(NULL, 0, CROWDED_MS);
    }
    return NULL;
}
