/* The side of a link that its owner calls. */
#include "net/link_state.h"

#include "base/clock.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

void tasks_append(Tasks *tasks, Task *task) {
    task->next = NULL;
    *(tasks->first ? &tasks->last->next : &tasks->first) = task;
    tasks->last = task;
}

Task *tasks_take(Tasks *tasks) {
    Task *task = tasks->first;
    if (task) tasks->first = task->next;
    return task;
}

void task_free(Task *task) {
    if (task) message_free(task->message);
    free(task);
}

static void release(Link *link) {
    for (Task *task; (task = tasks_take(&link->waiting));) task_free(task);
    for (Message *message; (message = link_take(link));) message_free(message);
    if (link->wake >= 0) close(link->wake);
    pthread_cond_destroy(&link->changed);
    pthread_mutex_destroy(&link->lock);
    free(link->confirmed);
    free(link);
}

bool link_open(const LinkSetup *setup, Link **opened, Error *error) {
    Link *link = NEW(Link, 1);
    if (!link) return FAIL_MEMORY(error);
    *link = (Link){.setup = *setup,
                   .wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .changed = PTHREAD_COND_INITIALIZER,
                   .piece_size = PIECE_USUAL,
                   .confirmed = NEW(bool, FLIGHT_LIMIT)};
    if (link->wake >= 0 && link->confirmed &&
        pthread_create(&link->thread, NULL, link_thread, link) == 0) {
        *opened = link;
        return true;
    }
    release(link);
    return FAIL(error, SHOAL_NO_MEMORY, "cannot start a thread for the broker");
}

static void raise_flag(Link *link, bool *flag) {
    pthread_mutex_lock(&link->lock);
    *flag = true;
    link->status.connected = false;
    pthread_mutex_unlock(&link->lock);
    eventfd_write(link->wake, 1);
}

void link_close(Link *link) {
    if (!link) return;
    raise_flag(link, &link->closing);
    pthread_join(link->thread, NULL);
    release(link);
}

void link_replay(Link *link) {
    raise_flag(link, &link->replaying);
}

LinkStatus link_status(Link *link) {
    pthread_mutex_lock(&link->lock);
    LinkStatus status = link->status;
    status.caught_up &= status.connected && !(link->first_in && link->first_in->backlog);
    pthread_mutex_unlock(&link->lock);
    return status;
}

void link_wait(Link *link, double seconds) {
    double end = clock_seconds() + seconds;
    struct timespec until = {(time_t)end, (long)((end - floor(end)) * 1e9)};
    pthread_mutex_lock(&link->lock);
    if (!link->first_in)
        pthread_cond_clockwait(&link->changed, &link->lock, CLOCK_MONOTONIC, &until);
    pthread_mutex_unlock(&link->lock);
}

Message *link_take(Link *link) {
    pthread_mutex_lock(&link->lock);
    Message *message = link->first_in;
    if (message) {
        link->first_in = message->next;
        link->inbox_count--;
        link->inbox_bytes -= message->bytes.length;
        message->next = NULL;
    }
    pthread_mutex_unlock(&link->lock);
    return message;
}

/* Takes over the task's message, whether or not it succeeds. */
static bool submit(Link *link, const Task *plan) {
    Task *task = NEW(Task, 1);
    if (!task) {
        message_free(plan->message);
        return false;
    }
    *task = *plan;
    pthread_mutex_lock(&link->lock);
    tasks_append(&link->waiting, task);
    link->status.unconfirmed += task->durable;
    pthread_mutex_unlock(&link->lock);
    eventfd_write(link->wake, 1);
    return true;
}

bool link_send(Link *link, const Net__Letter *letter, Error *error) {
    const char *job = link->setup.job;
    Task task = {.errand = ERRAND_LETTER, .durable = link->setup.role == LINK_SITE};
    if (!task.durable && !link_status(link).connected) return true;
    task.to_all = !task.durable && !*letter->site;
    task.key = task.durable  ? job_name(job, "reports", NULL)
               : task.to_all ? job_name(job, "feedback", NULL)
                             : job_name(job, "site", letter->site);
    task.message = NEW(Message, 1);
    if (!task.message) return FAIL_MEMORY(error);
    if (letter_pack(letter, &task.message->bytes, error))
        return submit(link, &task) || FAIL_MEMORY(error);
    message_free(task.message);
    return false;
}

bool link_send_rows(Link *link, size_t queue, const char *id, ShoalText rows, Error *error) {
    Task task = {.errand = ERRAND_RAW, .durable = true, .message = NEW(Message, 1)};
    if (!task.message) return FAIL_MEMORY(error);
    snprintf(task.key.text, sizeof task.key.text, "%s.%zu", link->setup.prefix, queue);
    snprintf(task.id, sizeof task.id, "%s", id);
    buffer_append(&task.message->bytes, rows.bytes, rows.length);
    if (!task.message->bytes.failed) return submit(link, &task) || FAIL_MEMORY(error);
    message_free(task.message);
    return FAIL_MEMORY(error);
}

void link_settle(Link *link, Message *message, Settlement settlement) {
    Task task = {.errand = settlement == SETTLE_ASIDE ? ERRAND_REJECT : ERRAND_ACK,
                 .message = message};
    if (settlement == SETTLE_RENEW) {
        task.errand = ERRAND_LETTER;
        task.durable = true;
        task.key = job_name(link->setup.job, "reports", NULL);
    } else buffer_free(&message->bytes);
    /* Without the memory for this, the message only comes once more. */
    submit(link, &task);
}

void link_end_job(Link *link) {
    submit(link, &(Task){.errand = ERRAND_END, .durable = true, .message = NULL});
}
