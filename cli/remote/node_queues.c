#include "cli/remote/node_queues.h"

#include "cli/inputs.h"
#include "cli/remote/options.h"
#include "cli/remote/outage.h"
#include "cli/resume.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MESSAGE_BYTES = 32 << 10,
    OUTBOX_BYTES = 8 << 20,
    UNCONFIRMED_MOST = 256,
    PREFIX_LIMIT = 200
};
static const double STEP_SECONDS = 0.02;

typedef struct NodeQueues {
    Run *run;
    LinkSetup setup;
    Link *link;
    Outage outage;
    Buffer *filling; /* a message for each node */

    Net__Outbox outbox; /* its parcels wait to be sent */
    size_t parcel_capacity, bytes;
    Arena arena; /* behind the parcels */
    uint64_t
        *labelled; /* rows of each input; those below outbox.routed went out in an earlier run */
} NodeQueues;

static bool add_parcel(NodeQueues *queues, uint32_t node, uint64_t number, ShoalText rows,
                       Error *error) {
    Net__Outbox *outbox = &queues->outbox;
    Net__Parcel *parcel = ARENA_NEW(&queues->arena, Net__Parcel, 1);
    const char *copy = arena_copy(&queues->arena, rows.bytes, rows.length);
    if (!parcel || !copy ||
        !grow(&outbox->parcels, &queues->parcel_capacity, outbox->n_parcels + 1, sizeof(void *)))
        return FAIL_MEMORY(error);
    net__parcel__init(parcel);
    parcel->node = node;
    parcel->number = number;
    parcel->rows = wire_bytes((ShoalText){copy, rows.length});
    outbox->parcels[outbox->n_parcels++] = parcel;
    queues->bytes += rows.length;
    return true;
}

static bool seal(NodeQueues *queues, size_t node, Error *error) {
    Buffer *message = &queues->filling[node];
    if (message->failed) return FAIL_MEMORY(error);
    bool done =
        !message->length || add_parcel(queues, (uint32_t)node, queues->outbox.parcel_count++,
                                       buffer_view(message), error);
    buffer_clear(message);
    return done;
}

static bool seal_all(NodeQueues *queues, Error *error) {
    for (size_t node = 0; node < queues->setup.queue_count; node++)
        if (!seal(queues, node, error)) return false;
    return true;
}

/* While the broker is away, the run stops reading. */
static bool wait_for_confirms(NodeQueues *queues, size_t most, Error *error) {
    LinkStatus status;
    while (outage_watch(&queues->outage, queues->link, &status, error)) {
        if (status.unconfirmed <= most) return true;
        link_wait(queues->link, STEP_SECONDS);
    }
    return false;
}

static bool send_parcels(NodeQueues *queues, Error *error) {
    Net__Outbox *outbox = &queues->outbox;
    for (size_t i = 0; i < outbox->n_parcels; i++) {
        const Net__Parcel *parcel = outbox->parcels[i];
        char id[48];
        snprintf(id, sizeof id, "%016" PRIx64 "-%" PRIu64, outbox->stream, parcel->number);
        if (!wait_for_confirms(queues, UNCONFIRMED_MOST, error) ||
            !link_send_rows(queues->link, parcel->node, id, wire_text(parcel->rows), error))
            return false;
    }
    outbox->n_parcels = queues->bytes = 0;
    arena_free(&queues->arena);
    queues->arena = (Arena){0};
    return true;
}

static bool on_opened(void *self, Run *run, Error *error) {
    NodeQueues *queues = self;
    uint64_t *routed = ARENA_NEW(&run->arena, uint64_t, run->input_count);
    queues->labelled = ARENA_NEW(&run->arena, uint64_t, run->input_count);
    if (run->arena.failed) return FAIL_MEMORY(error);
    for (size_t i = 0; i < MIN(run->input_count, queues->outbox.n_routed); i++)
        routed[i] = queues->outbox.routed[i];
    queues->outbox.routed = routed;
    queues->outbox.n_routed = run->input_count;
    for (size_t i = 0; run->resumed && i < run->input_count; i++)
        queues->labelled[i] =
            run->engine->locals.feeds[i]->rows - run->engine->locals.feeds[i]->open.count;
    return true;
}

static bool on_labels(void *owner, size_t input, const ShoalRows *rows, const ShoalLabel *labels,
                      Error *error) {
    NodeQueues *queues = owner;
    const Run *run = queues->run;
    LabelStyle style = {reader_style(inputs_leader(run)), &run->engine->context, true};
    for (size_t row = 0; row < rows->count; row++) {
        if (queues->labelled[input]++ < queues->outbox.routed[input]) continue;
        queues->outbox.routed[input]++;
        size_t node = (size_t)labels[row].node;
        Buffer *message = &queues->filling[node];
        if (!message->length) label_write_header(&style, inputs_columns(run)->header, message);
        label_write_row(&style, rows->records[row], &labels[row], message);
        if (message->length >= MESSAGE_BYTES && !seal(queues, node, error)) return false;
    }
    return true;
}

static bool on_rows(void *self, Run *run, size_t input, const ShoalRows *rows, Error *error) {
    (void)input, (void)rows;
    NodeQueues *queues = self;
    if (!run->call->run.checkpoint) return send_parcels(queues, error);
    return queues->bytes < OUTBOX_BYTES || run_checkpoint(run, error);
}

static bool on_tick(void *self, Run *run, Error *error) {
    NodeQueues *queues = self;
    if (!wait_for_confirms(queues, SIZE_MAX, error)) return false;
    return run->call->run.checkpoint || (seal_all(queues, error) && send_parcels(queues, error));
}

/* The checkpoint that this one replaces is the only other copy of what is on its way. */
static bool on_save(void *self, Run *run, Progress__Run *progress, Arena *arena, Error *error) {
    (void)run;
    NodeQueues *queues = self;
    return wait_for_confirms(queues, 0, error) && seal_all(queues, error) &&
           save_message(&queues->outbox, arena, &progress->outbox, error);
}

static bool on_checkpointed(void *self, Run *run, Error *error) {
    (void)run;
    return send_parcels(self, error);
}

static bool on_resume(void *self, Run *run, const Progress__Run *progress, Error *error) {
    NodeQueues *queues = self;
    const Net__Outbox *saved =
        wire_unpack(&net__outbox__descriptor, wire_text(progress->outbox), &run->arena, error);
    if (!saved) return false;
    if (run->resumed && !saved->stream)
        return FAIL(error, SHOAL_BAD_CALL, "cannot resume from %s: it was made without --publish",
                    run->call->run.checkpoint);
    queues->outbox = *saved;
    queues->outbox.parcels = NULL;
    queues->outbox.n_parcels = 0;
    if (!saved->stream) queues->outbox.stream = unique_number();
    for (size_t i = 0; i < saved->n_parcels; i++) {
        const Net__Parcel *parcel = saved->parcels[i];
        if (parcel->node >= queues->setup.queue_count) return FAIL_DAMAGED(error, "the checkpoint");
        if (!add_parcel(queues, parcel->node, parcel->number, wire_text(parcel->rows), error))
            return false;
    }
    return send_parcels(queues, error);
}

/* The second checkpoint is empty of rows, so a finished run that is resumed sends none again. */
bool node_queues_finish(Run *run, Error *error) {
    NodeQueues *queues = run->label_sink == on_labels ? run->label_owner : NULL;
    if (!queues) return true;
    return run_checkpoint(run, error) && seal_all(queues, error) && send_parcels(queues, error) &&
           wait_for_confirms(queues, 0, error) && run_checkpoint(run, error);
}

static bool on_close(void *self, Run *run, bool succeeded, Error *error) {
    (void)run, (void)succeeded, (void)error;
    NodeQueues *queues = self;
    link_close(queues->link);
    for (size_t i = 0; i < queues->setup.queue_count; i++) buffer_free(&queues->filling[i]);
    free(queues->outbox.parcels);
    arena_free(&queues->arena);
    return true;
}

bool node_queues_attach(Run *run, Error *error) {
    Call *call = run->call;
    if (!call->remote.publish) return true;
    if (strlen(call->remote.publish) > PREFIX_LIMIT)
        return FAIL(error, SHOAL_BAD_CALL, "--publish takes at most %d bytes", PREFIX_LIMIT);
    NodeQueues *queues = ARENA_NEW(&run->arena, NodeQueues, 1);
    Buffer *filling = ARENA_NEW(&run->arena, Buffer, call->settings.nodes);
    if (run->arena.failed) return FAIL_MEMORY(error);
    *queues = (NodeQueues){.run = run,
                           .setup = {.role = LINK_PUBLISHER,
                                     .prefix = call->remote.publish,
                                     .queue_count = call->settings.nodes},
                           .outage = {call, "the broker", &queues->setup.address, .since = 0},
                           .filling = filling,
                           .outbox = NET__OUTBOX__INIT};
    run->label_sink = on_labels;
    run->label_owner = queues;
    run_watch(run, (Watcher){queues, .rows = on_rows, .tick = on_tick, .save = on_save,
                             .resume = on_resume, .opened = on_opened,
                             .checkpointed = on_checkpointed, .close = on_close});
    return remote_broker(call, NULL, &queues->setup.address, error) &&
           link_open(&queues->setup, &queues->link, error);
}
