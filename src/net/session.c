#include "net/session.h"

#include "base/random.h"

#include <amqp_ssl_socket.h>
#include <amqp_tcp_socket.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <sys/time.h>

/* The broker gives a silent connection up after two heartbeats, and frees its site's id. */
enum { HEARTBEAT_SECONDS = 5, CONNECT_SECONDS = 5, REPLY_SECONDS = 20 };

Name job_name(const char *job, const char *part, const char *id) {
    Name name;
    snprintf(name.text, sizeof name.text, "shoal/%s/%s%s%s", job, part, id ? "/" : "",
             id ? id : "");
    return name;
}

bool session_sent(Session *session, int status) {
    if (status == AMQP_STATUS_OK) return true;
    session->code = 0;
    session->refused = status == AMQP_STATUS_SSL_PEER_VERIFY_FAILED ||
                       status == AMQP_STATUS_SSL_HOSTNAME_VERIFY_FAILED;
    return FAIL(&session->error, SHOAL_IO_FAILED, "%s", amqp_error_string2(status));
}

static bool closed_by_broker(Session *session, amqp_channel_t channel, amqp_method_t method) {
    amqp_bytes_t reason = amqp_cstring_bytes("the broker gave up a message or a queue");
    session->code = 0;
    if (method.id == AMQP_CHANNEL_CLOSE_METHOD) {
        const amqp_channel_close_t *close = method.decoded;
        session->code = close->reply_code, reason = close->reply_text;
        amqp_send_method(session->state, channel, AMQP_CHANNEL_CLOSE_OK_METHOD,
                         &(amqp_channel_close_ok_t){0});
    } else if (method.id == AMQP_CONNECTION_CLOSE_METHOD) {
        const amqp_connection_close_t *close = method.decoded;
        session->code = close->reply_code, reason = close->reply_text;
    }
    session->refused = session->code == AMQP_ACCESS_REFUSED || session->code == AMQP_NOT_ALLOWED ||
                       session->code == AMQP_PRECONDITION_FAILED;
    return FAIL(&session->error, SHOAL_IO_FAILED, "%.*s", (int)reason.len, amqp_text(reason).bytes);
}

static bool check(Session *session, amqp_channel_t channel, amqp_rpc_reply_t reply) {
    if (reply.reply_type == AMQP_RESPONSE_NORMAL) return true;
    if (reply.reply_type == AMQP_RESPONSE_SERVER_EXCEPTION)
        return closed_by_broker(session, channel, reply.reply);
    return session_sent(session,
                        reply.library_error ? reply.library_error : AMQP_STATUS_SOCKET_ERROR);
}

bool session_replied(Session *session, amqp_channel_t channel) {
    return check(session, channel, amqp_get_rpc_reply(session->state));
}

static bool connect_socket(Session *session) {
    const Address *address = session->address;
    amqp_socket_t *socket =
        (address->secure ? amqp_ssl_socket_new : amqp_tcp_socket_new)(session->state);
    if (!socket) return FAIL_MEMORY(&session->error);
    if (address->secure && amqp_ssl_socket_set_cacert(socket, address->authorities) != 0) {
        session->refused = true;
        return FAIL(&session->error, SHOAL_IO_FAILED, "%s holds no certificates; see --ca",
                    address->authorities);
    }
    struct timeval limit = {.tv_sec = CONNECT_SECONDS};
    return session_sent(session,
                        amqp_socket_open_noblock(socket, address->host, address->port, &limit));
}

static amqp_table_entry_t text_entry(const char *key, const char *text) {
    return (amqp_table_entry_t){amqp_cstring_bytes(key),
                                {AMQP_FIELD_KIND_UTF8, {.bytes = amqp_cstring_bytes(text)}}};
}

static amqp_table_entry_t flag_entry(const char *key) {
    return (amqp_table_entry_t){amqp_cstring_bytes(key), {AMQP_FIELD_KIND_BOOLEAN, {.boolean = 1}}};
}

bool session_open(Session *session, const Address *address) {
    *session = (Session){.address = address, .state = amqp_new_connection()};
    if (!session->state) return FAIL_MEMORY(&session->error);
    /* Without this, the broker would not say that a queue has been deleted. */
    amqp_table_entry_t capability = flag_entry("consumer_cancel_notify");
    amqp_table_entry_t properties[] = {
        text_entry("connection_name", "shoal"),
        {amqp_cstring_bytes("capabilities"), {AMQP_FIELD_KIND_TABLE, {.table = {1, &capability}}}}};
    return connect_socket(session) &&
           session_sent(session, amqp_set_rpc_timeout(
                                     session->state, &(struct timeval){.tv_sec = REPLY_SECONDS})) &&
           check(session, 0,
                 amqp_login_with_properties(
                     session->state, address->path, 0, AMQP_DEFAULT_FRAME_SIZE, HEARTBEAT_SECONDS,
                     &(amqp_table_t){COUNT_OF(properties), properties}, AMQP_SASL_METHOD_PLAIN,
                     address->user, address->password));
}

void session_close(Session *session, bool politely) {
    if (!session->state) return;
    if (politely) amqp_connection_close(session->state, AMQP_REPLY_SUCCESS);
    amqp_destroy_connection(session->state);
    session->state = NULL;
}

bool session_channel(Session *session, amqp_channel_t channel) {
    amqp_channel_open(session->state, channel);
    return session_replied(session, channel);
}

bool session_declare(Session *session, amqp_channel_t channel, const char *queue, QueuePlan plan,
                     QueueFacts *facts) {
    /* RabbitMQ 4 would drop a message after 20 deliveries. */
    amqp_table_entry_t entries[5] = {
        text_entry("x-queue-type", "quorum"),
        {amqp_cstring_bytes("x-delivery-limit"), {AMQP_FIELD_KIND_I32, {.i32 = INT32_MAX}}}};
    amqp_table_t table = {2, entries};
    if (plan.rejects_to) {
        entries[table.num_entries++] = text_entry("x-dead-letter-exchange", "");
        entries[table.num_entries++] = text_entry("x-dead-letter-routing-key", plan.rejects_to);
    }
    if (plan.one_consumer) entries[table.num_entries++] = flag_entry("x-single-active-consumer");
    const amqp_queue_declare_ok_t *declared =
        amqp_queue_declare(session->state, channel, amqp_cstring_bytes(queue), 0, 1, 0, 0, table);
    if (!session_replied(session, channel)) return false;
    if (facts) *facts = (QueueFacts){declared->message_count, declared->consumer_count};
    return true;
}

bool session_find_or_declare(Session *session, amqp_channel_t channel, const char *queue) {
    amqp_queue_declare(session->state, channel, amqp_cstring_bytes(queue), 1, 0, 0, 0,
                       amqp_empty_table);
    return session_replied(session, channel) ||
           (session->code == AMQP_NOT_FOUND && session_channel(session, channel) &&
            session_declare(session, channel, queue, (QueuePlan){0}, NULL));
}

bool session_consume(Session *session, amqp_channel_t channel, const char *queue,
                     uint16_t prefetch) {
    amqp_basic_qos(session->state, channel, 0, prefetch, 0);
    if (!session_replied(session, channel)) return false;
    amqp_basic_consume(session->state, channel, amqp_cstring_bytes(queue), amqp_empty_bytes, 0,
                       prefetch == 0, 0, amqp_empty_table);
    return session_replied(session, channel);
}

bool session_publish(Session *session, amqp_channel_t channel, Posting posting, ShoalText body) {
    amqp_basic_properties_t properties = {
        ._flags = AMQP_BASIC_DELIVERY_MODE_FLAG | (posting.id ? AMQP_BASIC_MESSAGE_ID_FLAG : 0) |
                  (posting.reply_to ? AMQP_BASIC_REPLY_TO_FLAG : 0),
        .delivery_mode = posting.durable ? AMQP_DELIVERY_PERSISTENT : AMQP_DELIVERY_NONPERSISTENT,
        .message_id = amqp_cstring_bytes(posting.id ? posting.id : ""),
        .reply_to = amqp_cstring_bytes(posting.reply_to ? posting.reply_to : "")};
    return session_sent(
        session, amqp_basic_publish(session->state, channel,
                                    amqp_cstring_bytes(posting.exchange ? posting.exchange : ""),
                                    amqp_cstring_bytes(posting.key), posting.durable, 0,
                                    &properties, (amqp_bytes_t){body.length, (void *)body.bytes}));
}

bool session_next(Session *session, Event *event) {
    amqp_frame_t frame;
    event->kind = EVENT_NONE;
    amqp_maybe_release_buffers(session->state);
    /* With no time at all, the library would never notice missed heartbeats. */
    int status = amqp_simple_wait_frame_noblock(session->state, &frame, &(struct timeval){0, 1});
    if (status == AMQP_STATUS_TIMEOUT) return true;
    if (!session_sent(session, status)) return false;
    if (frame.frame_type != AMQP_FRAME_METHOD)
        return session_sent(session, AMQP_STATUS_UNEXPECTED_STATE);

    event->channel = frame.channel;
    if (frame.payload.method.id == AMQP_BASIC_ACK_METHOD) {
        const amqp_basic_ack_t *confirm = frame.payload.method.decoded;
        event->kind = EVENT_CONFIRM;
        event->tag = confirm->delivery_tag;
        event->multiple = confirm->multiple;
        return true;
    }
    if (frame.payload.method.id != AMQP_BASIC_DELIVER_METHOD)
        return closed_by_broker(session, frame.channel, frame.payload.method);
    event->tag = ((const amqp_basic_deliver_t *)frame.payload.method.decoded)->delivery_tag;
    if (!check(session, frame.channel,
               amqp_read_message(session->state, frame.channel, &event->message, 0)))
        return false;
    event->kind = EVENT_DELIVERY;
    return true;
}

void session_wait(const Session *session, int descriptor, short events, int milliseconds) {
    if (amqp_frames_enqueued(session->state) || amqp_data_in_buffer(session->state)) return;
    struct pollfd waits[] = {{.fd = amqp_get_sockfd(session->state), .events = POLLIN},
                             {.fd = descriptor, .events = events}};
    poll(waits, COUNT_OF(waits), milliseconds);
}

bool session_beat(Session *session) {
    return session_sent(
        session,
        amqp_send_frame(session->state, &(amqp_frame_t){.frame_type = AMQP_FRAME_HEARTBEAT}));
}

double retry_delay(unsigned failures) {
    Random random = {unique_number()};
    return fmin(ldexp(0.05, (int)MIN(failures, 10)), 4) * (0.5 + random_unit(&random) / 2);
}
