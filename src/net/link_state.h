/* The inside of a link. */
#pragma once

#include "net/link.h"
#include "net/session.h"

#include <pthread.h>

/* Reports are delivered on the main channel and all else on the inbox's. */
enum { CHANNEL_MAIN = 1, CHANNEL_INBOX, CHANNEL_PROBE };

typedef enum Errand { ERRAND_LETTER, ERRAND_RAW, ERRAND_ACK, ERRAND_REJECT, ERRAND_END } Errand;

typedef struct Task {
    struct Task *next;
    Errand errand;
    bool durable, to_all;
    Name key;
    char id[48];
    Message *message; /* its bytes are sent; its tags are acknowledged after that */
    uint64_t end_tag; /* follows the tag of its last publication */
} Task;

typedef struct Tasks {
    Task *first, *last;
} Tasks;

struct Link {
    LinkSetup setup;
    pthread_t thread;
    int wake; /* an eventfd */

    pthread_mutex_t lock; /* over this group */
    pthread_cond_t changed;
    LinkStatus status;
    Tasks waiting;
    Message *first_in, *last_in;
    size_t inbox_count, inbox_bytes;
    bool closing, replaying;

    /* The thread's own. */
    Session session;
    Tasks sent;
    Assembler assembler;
    uint64_t connection, next_tag, backlog;
    double last_delivery;
    size_t piece_size;
    bool *confirmed; /* a ring over the publications in flight */
    uint64_t oldest_tag;
    bool has_caught_up;
    bool taken; /* a live process has this one's place */
};

enum { FLIGHT_LIMIT = 1 << 16 };

void tasks_append(Tasks *tasks, Task *task);
Task *tasks_take(Tasks *tasks);
void task_free(Task *task);

void *link_thread(void *argument);

/* Declares the job's queues, claims this process's place in it, and starts to consume. */
bool link_join_job(Link *link, QueueFacts *reports);
bool link_delete_reports(Link *link);

/* Tells another process, which wants this one's place, that it is taken. */
bool link_answer_probe(Link *link, const amqp_message_t *probe);
