/* Which parcels of rows a site has read, so that one delivered twice is read once.
 *
 * The parcels' bytes form one stream. A checkpoint covers that stream up to an offset, which may
 * lie within a parcel. */
#pragma once

#include "base/wire.h"

/* A broker that crashes may forget the acknowledgements of at most PARCELS_HELD parcels. */
enum { PARCELS_HELD = 2000, PARCELS_REMEMBERED = 4 * PARCELS_HELD };

typedef struct Parcel {
    uint64_t id;
    uint64_t skipped;    /* of its bytes, those that an earlier run read */
    uint64_t start, end; /* of the rest in the stream; both 0 until it has come */
    uint64_t tag;        /* of its delivery on this connection, or 0 */
} Parcel;

/* Start from {0}. */
typedef struct Parcels {
    uint64_t stream; /* names the site's input across restarts */
    Parcel *open;
    size_t open_count, open_capacity;
    uint64_t finished[PARCELS_REMEMBERED];
    size_t finished_count; /* ever; the array is a ring */
    uint64_t length;       /* of the stream so far */
    uint64_t bad_rows;     /* in earlier runs */
} Parcels;

typedef enum Arrival {
    ARRIVAL_NEW,      /* its bytes from `skip` on join the stream */
    ARRIVAL_OPEN,     /* they are in the stream already */
    ARRIVAL_FINISHED, /* a checkpoint covers them */
    ARRIVAL_NO_MEMORY,
} Arrival;

Arrival parcels_arrive(Parcels *parcels, uint64_t id, uint64_t tag, size_t length, size_t *skip);

/* Appends the state for a checkpoint that covers the stream up to `offset`. */
bool parcels_save(const Parcels *parcels, uint64_t offset, uint64_t bad_rows, Buffer *out,
                  Error *error);
bool parcels_restore(Parcels *parcels, ShoalText saved, Error *error);

/* Finishes the next parcel that such a checkpoint covers whole, and gives its tag. */
bool parcels_finish(Parcels *parcels, uint64_t offset, uint64_t *tag);

void parcels_forget_tags(Parcels *parcels);
void parcels_free(Parcels *parcels);
