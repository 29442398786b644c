#include "net/intake.h"

#include "base/clock.h"
#include "base/text.h"
#include "net/parcels.h"
#include "net/session.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CHANNEL_SHARED = 1, CHANNEL_OWN };
enum { SHARED_PREFETCH = 1000, PARCEL_BYTES = 64 << 10, UNREAD_BYTES = 1 << 20, WAIT_MS = 20 };

struct QueueIntake {
    IntakeSetup setup;
    Name own;
    pthread_t thread;
    int pipe[2];
    atomic_bool closing;

    pthread_mutex_t lock; /* over this group */
    Parcels parcels;
    uint64_t saving_offset, saved_offset;
    bool failed;
    Error error;

    /* The thread's own. */
    Session session;
    Buffer parcel;       /* being filled from the shared queue */
    uint64_t parcel_tag; /* of its last message, or 0 */
    Buffer unread;
    size_t written; /* of `unread` */
    double last_arrival;
    bool worked;
};

static bool fail_for_good(QueueIntake *intake) {
    pthread_mutex_lock(&intake->lock);
    intake->failed = true;
    intake->error = intake->session.error;
    error_prefix(&intake->error, "cannot read the queue %s", intake->setup.queue);
    pthread_mutex_unlock(&intake->lock);
    atomic_store(&intake->closing, true);
    return false;
}

static bool out_of_memory(QueueIntake *intake) {
    error_set(&intake->session.error, SHOAL_NO_MEMORY, "out of memory");
    return fail_for_good(intake);
}

/* ---- From the shared queue to the site's own ---- */

static bool commit_parcel(QueueIntake *intake) {
    Session *session = &intake->session;
    if (!intake->parcel_tag) return true;
    if (intake->parcel.failed) return out_of_memory(intake);
    char id[24];
    snprintf(id, sizeof id, "%" PRIx64, unique_number());
    Posting posting = {.key = intake->own.text, .durable = true, .id = id};
    if ((intake->parcel.length &&
         !session_publish(session, CHANNEL_SHARED, posting, buffer_view(&intake->parcel))) ||
        !session_sent(session,
                      amqp_basic_ack(session->state, CHANNEL_SHARED, intake->parcel_tag, 1)))
        return false;
    buffer_clear(&intake->parcel);
    intake->parcel_tag = 0;
    amqp_tx_commit(session->state, CHANNEL_SHARED);
    return session_replied(session, CHANNEL_SHARED);
}

static ShoalText without_header(ShoalText rows, const char *header) {
    const char *end = header ? memchr(rows.bytes, '\n', rows.length) : NULL;
    ShoalText first = {rows.bytes, end ? (size_t)(end - rows.bytes) + 1 : rows.length};
    if (!header || !text_equal(text_line(first), text_of(header))) return rows;
    return (ShoalText){rows.bytes + first.length, rows.length - first.length};
}

/* A parcel lacks its last line end, so it is never larger than the broker takes. */
static bool take_message(QueueIntake *intake, const Event *event) {
    ShoalText rows = without_header(amqp_text(event->message.body), intake->setup.header);
    rows = text_line(rows);
    if (intake->parcel.length + rows.length >= PARCEL_BYTES && !commit_parcel(intake)) return false;
    if (intake->parcel.length && rows.length) buffer_char(&intake->parcel, '\n');
    buffer_append(&intake->parcel, rows.bytes, rows.length);
    intake->parcel_tag = event->tag;
    return true;
}

/* ---- From the site's own queue to the pipe ---- */

static bool acknowledge(QueueIntake *intake, uint64_t tag) {
    Session *session = &intake->session;
    return !tag || session_sent(session, amqp_basic_ack(session->state, CHANNEL_OWN, tag, 0));
}

static bool take_parcel(QueueIntake *intake, const Event *event) {
    const amqp_basic_properties_t *properties = &event->message.properties;
    ShoalText body = amqp_text(event->message.body);
    char id[24] = "";
    if (properties->_flags & AMQP_BASIC_MESSAGE_ID_FLAG)
        memcpy(id, amqp_text(properties->message_id).bytes,
               MIN(properties->message_id.len, sizeof id - 1));
    size_t skip = 0;
    pthread_mutex_lock(&intake->lock);
    Arrival arrival =
        parcels_arrive(&intake->parcels, *id ? strtoull(id, NULL, 16) : unique_number(), event->tag,
                       body.length + 1, &skip);
    pthread_mutex_unlock(&intake->lock);
    if (arrival == ARRIVAL_NEW) {
        buffer_append(&intake->unread, body.bytes + skip, body.length - skip);
        buffer_char(&intake->unread, '\n');
    }
    if (arrival == ARRIVAL_NO_MEMORY || intake->unread.failed) return out_of_memory(intake);
    return arrival != ARRIVAL_FINISHED || acknowledge(intake, event->tag);
}

static bool acknowledge_saved(QueueIntake *intake) {
    for (uint64_t tag = 0;;) {
        pthread_mutex_lock(&intake->lock);
        bool finished = parcels_finish(&intake->parcels, intake->saved_offset, &tag);
        pthread_mutex_unlock(&intake->lock);
        if (!finished) return true;
        if (!acknowledge(intake, tag)) return false;
    }
}

static void fill_pipe(QueueIntake *intake) {
    size_t left = intake->unread.length - intake->written;
    ssize_t count = left ? write(intake->pipe[1], intake->unread.data + intake->written, left) : 0;
    if (count > 0) intake->written += (size_t)count;
    if (intake->written < intake->unread.length) return;
    buffer_clear(&intake->unread);
    intake->written = 0;
}

static void end_pipe(QueueIntake *intake) {
    if (intake->pipe[1] >= 0) close(intake->pipe[1]);
    intake->pipe[1] = -1;
}

/* ---- The connection ---- */

/* A classic queue: a quorum queue may drop a transaction's message, after its acknowledgement has
 * taken effect, if the connection ends just then. */
static bool declare_own(QueueIntake *intake) {
    amqp_table_entry_t type = {amqp_cstring_bytes("x-queue-type"),
                               {AMQP_FIELD_KIND_UTF8, {.bytes = amqp_cstring_bytes("classic")}}};
    amqp_queue_declare(intake->session.state, CHANNEL_OWN, amqp_cstring_bytes(intake->own.text), 0,
                       1, 0, 0, (amqp_table_t){1, &type});
    return session_replied(&intake->session, CHANNEL_OWN);
}

static bool connect_queues(QueueIntake *intake) {
    Session *session = &intake->session;
    if (!session_open(session, &intake->setup.address) || !session_channel(session, CHANNEL_OWN) ||
        !session_channel(session, CHANNEL_SHARED) ||
        !session_find_or_declare(session, CHANNEL_SHARED, intake->setup.queue) ||
        !declare_own(intake) ||
        !session_consume(session, CHANNEL_OWN, intake->own.text, PARCELS_HELD))
        return false;
    amqp_tx_select(session->state, CHANNEL_SHARED);
    intake->last_arrival = clock_seconds();
    return session_replied(session, CHANNEL_SHARED) &&
           session_consume(session, CHANNEL_SHARED, intake->setup.queue, SHARED_PREFETCH);
}

/* Once the pipe has ended, what comes stays with the broker. */
static bool take_event(QueueIntake *intake, Event *event) {
    if (event->kind != EVENT_DELIVERY) return true;
    intake->last_arrival = clock_seconds();
    bool done = intake->pipe[1] < 0 ||
                (event->channel == CHANNEL_OWN ? take_parcel : take_message)(intake, event);
    amqp_destroy_message(&event->message);
    return done;
}

/* Whether a site that has read all it was given should end, with nothing left in its own queue. */
static bool is_idle(const QueueIntake *intake) {
    return intake->setup.idle_seconds > 0 && !intake->unread.length && !intake->parcel_tag &&
           intake->parcels.open_count < PARCELS_HELD &&
           clock_seconds() - intake->last_arrival > intake->setup.idle_seconds;
}

static bool take_turn(QueueIntake *intake) {
    Session *session = &intake->session;
    Event event = {0};
    fill_pipe(intake);
    if (!acknowledge_saved(intake)) return false;
    if (intake->unread.length > UNREAD_BYTES) {
        poll(&(struct pollfd){.fd = intake->pipe[1], .events = POLLOUT}, 1, WAIT_MS);
        return session_beat(session);
    }
    if (!session_next(session, &event)) return false;
    if (event.kind) return take_event(intake, &event);
    if (is_idle(intake)) end_pipe(intake);
    /* With its own queue full, it leaves the shared one to other sites. */
    if (intake->parcel_tag && intake->parcels.open_count < PARCELS_HELD)
        return commit_parcel(intake);
    session_wait(session, intake->unread.length ? intake->pipe[1] : -1, POLLOUT, WAIT_MS);
    return true;
}

static void *intake_thread(void *argument) {
    QueueIntake *intake = argument;
    for (unsigned failures = 0; !atomic_load(&intake->closing);) {
        bool joined = connect_queues(intake), sound = joined;
        intake->worked |= joined;
        while (sound && !atomic_load(&intake->closing)) sound = take_turn(intake);
        sound = sound && acknowledge_saved(intake);
        if (!intake->worked && intake->session.refused) fail_for_good(intake);
        session_close(&intake->session, sound);
        buffer_clear(&intake->parcel);
        intake->parcel_tag = 0;
        pthread_mutex_lock(&intake->lock);
        parcels_forget_tags(&intake->parcels);
        pthread_mutex_unlock(&intake->lock);
        failures = joined ? 0 : failures + 1;
        for (double end = clock_seconds() + retry_delay(failures);
             !atomic_load(&intake->closing) && clock_seconds() < end;) {
            fill_pipe(intake);
            poll(NULL, 0, WAIT_MS);
        }
    }
    end_pipe(intake);
    return NULL;
}

static void release(QueueIntake *intake) {
    for (size_t i = 0; i < COUNT_OF(intake->pipe); i++)
        if (intake->pipe[i] >= 0) close(intake->pipe[i]);
    parcels_free(&intake->parcels);
    buffer_free(&intake->parcel);
    buffer_free(&intake->unread);
    pthread_mutex_destroy(&intake->lock);
    free(intake);
}

static bool start(QueueIntake *intake, Error *error) {
    const IntakeSetup *setup = &intake->setup;
    intake->parcels.stream = unique_number();
    if (setup->saved.length && !parcels_restore(&intake->parcels, setup->saved, error))
        return false;
    if (setup->header) buffer_printf(&intake->unread, "%s\n", setup->header);
    if (intake->unread.failed) return FAIL_MEMORY(error);
    intake->parcels.length = intake->unread.length;
    if (pipe2(intake->pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        return FAIL_ERRNO(error, "make", "a pipe");
    errno = pthread_create(&intake->thread, NULL, intake_thread, intake);
    return !errno || FAIL_ERRNO(error, "start", "a thread for the queue");
}

bool intake_open(const IntakeSetup *setup, QueueIntake **opened, Error *error) {
    QueueIntake *intake = NEW(QueueIntake, 1);
    if (!intake) return FAIL_MEMORY(error);
    intake->setup = *setup;
    intake->own = job_name(setup->job, "rows", setup->id);
    intake->pipe[0] = intake->pipe[1] = -1;
    pthread_mutex_init(&intake->lock, NULL);
    bool done = start(intake, error);
    if (done) *opened = intake;
    else release(intake);
    return done;
}

void intake_close(QueueIntake *intake) {
    if (!intake) return;
    atomic_store(&intake->closing, true);
    pthread_join(intake->thread, NULL);
    release(intake);
}

int intake_descriptor(const QueueIntake *intake) {
    return intake->pipe[0];
}

uint64_t intake_stream(const QueueIntake *intake) {
    return intake->parcels.stream;
}

uint64_t intake_earlier_bad_rows(const QueueIntake *intake) {
    return intake->parcels.bad_rows;
}

bool intake_check(QueueIntake *intake, Error *error) {
    pthread_mutex_lock(&intake->lock);
    bool failed = intake->failed;
    if (failed) *error = intake->error;
    pthread_mutex_unlock(&intake->lock);
    return !failed;
}

bool intake_save(QueueIntake *intake, uint64_t offset, uint64_t bad_rows, Buffer *out,
                 Error *error) {
    pthread_mutex_lock(&intake->lock);
    intake->saving_offset = offset;
    bool done = parcels_save(&intake->parcels, offset, bad_rows, out, error);
    pthread_mutex_unlock(&intake->lock);
    return done;
}

void intake_saved(QueueIntake *intake) {
    pthread_mutex_lock(&intake->lock);
    intake->saved_offset = intake->saving_offset;
    pthread_mutex_unlock(&intake->lock);
}
