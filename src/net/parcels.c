#include "net/parcels.h"

#include "net/net.pb-c.h"

#include <stdlib.h>
#include <string.h>

static size_t remembered(const Parcels *parcels) {
    return MIN(parcels->finished_count, PARCELS_REMEMBERED);
}

static void remember(Parcels *parcels, uint64_t id) {
    parcels->finished[parcels->finished_count++ % PARCELS_REMEMBERED] = id;
}

static Parcel *find_or_add(Parcels *parcels, uint64_t id) {
    for (size_t i = 0; i < parcels->open_count; i++)
        if (parcels->open[i].id == id) return &parcels->open[i];
    if (!RESERVE(parcels->open, parcels->open_capacity, parcels->open_count + 1)) return NULL;
    parcels->open[parcels->open_count] = (Parcel){.id = id};
    return &parcels->open[parcels->open_count++];
}

Arrival parcels_arrive(Parcels *parcels, uint64_t id, uint64_t tag, size_t length, size_t *skip) {
    for (size_t i = 0; i < remembered(parcels); i++)
        if (parcels->finished[i] == id) return ARRIVAL_FINISHED;
    Parcel *parcel = find_or_add(parcels, id);
    if (!parcel) return ARRIVAL_NO_MEMORY;
    if (parcel->skipped >= length) return ARRIVAL_FINISHED;
    parcel->tag = tag;
    if (parcel->end) return ARRIVAL_OPEN;
    *skip = parcel->skipped;
    parcel->start = parcels->length;
    parcel->end = parcels->length += length - *skip;
    return ARRIVAL_NEW;
}

static bool is_covered(const Parcel *parcel, uint64_t offset) {
    return parcel->end && parcel->end <= offset;
}

bool parcels_save(const Parcels *parcels, uint64_t offset, uint64_t bad_rows, Buffer *out,
                  Error *error) {
    Arena arena = {0};
    Net__Intake saved = NET__INTAKE__INIT;
    saved.stream = parcels->stream;
    saved.bad_rows = parcels->bad_rows + bad_rows;
    saved.finished = ARENA_NEW(&arena, uint64_t, remembered(parcels) + parcels->open_count);
    saved.begun = ARENA_NEW(&arena, uint64_t, parcels->open_count);
    saved.begun_bytes = ARENA_NEW(&arena, uint64_t, parcels->open_count);
    size_t count = parcels->finished_count;
    for (size_t i = count - remembered(parcels); !arena.failed && i < count; i++)
        saved.finished[saved.n_finished++] = parcels->finished[i % PARCELS_REMEMBERED];
    for (size_t i = 0; !arena.failed && i < parcels->open_count; i++) {
        const Parcel *parcel = &parcels->open[i];
        uint64_t read = parcel->skipped;
        if (parcel->end && offset > parcel->start) read += offset - parcel->start;
        if (is_covered(parcel, offset)) saved.finished[saved.n_finished++] = parcel->id;
        else if (read) {
            saved.begun[saved.n_begun++] = parcel->id;
            saved.begun_bytes[saved.n_begun_bytes++] = read;
        }
    }
    bool done = arena.failed ? FAIL_MEMORY(error) : wire_pack(&saved, out, error);
    arena_free(&arena);
    return done;
}

static bool restore(Parcels *parcels, const Net__Intake *saved, Error *error) {
    if (saved->n_begun != saved->n_begun_bytes || saved->n_begun > PARCELS_REMEMBERED)
        return FAIL_DAMAGED(error, "the queue's position in the checkpoint");
    parcels->stream = saved->stream;
    parcels->bad_rows = saved->bad_rows;
    for (size_t i = 0; i < saved->n_finished; i++) remember(parcels, saved->finished[i]);
    for (size_t i = 0; i < saved->n_begun; i++) {
        Parcel *parcel = find_or_add(parcels, saved->begun[i]);
        if (!parcel) return FAIL_MEMORY(error);
        parcel->skipped = saved->begun_bytes[i];
    }
    return true;
}

bool parcels_restore(Parcels *parcels, ShoalText bytes, Error *error) {
    Arena arena = {0};
    const Net__Intake *saved = wire_unpack(&net__intake__descriptor, bytes, &arena, error);
    bool done = saved && restore(parcels, saved, error);
    arena_free(&arena);
    return done;
}

bool parcels_finish(Parcels *parcels, uint64_t offset, uint64_t *tag) {
    for (size_t i = 0; i < parcels->open_count; i++) {
        Parcel *parcel = &parcels->open[i];
        if (!is_covered(parcel, offset)) continue;
        *tag = parcel->tag;
        remember(parcels, parcel->id);
        memmove(parcel, parcel + 1, (--parcels->open_count - i) * sizeof *parcel);
        return true;
    }
    return false;
}

void parcels_forget_tags(Parcels *parcels) {
    for (size_t i = 0; i < parcels->open_count; i++) parcels->open[i].tag = 0;
}

void parcels_free(Parcels *parcels) {
    free(parcels->open);
}
