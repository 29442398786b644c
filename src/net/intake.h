/* Rows from a queue that several sites may share, as a pipe.
 *
 * A site that died after its checkpoint and before its acknowledgement would have its rows read
 * again by another. So it first moves messages, in one transaction, to a queue of its own, as a
 * parcel with a random id. It reads parcels from there, and its checkpoint knows their ids. */
#pragma once

#include "base/wire.h"
#include "net/address.h"

typedef struct IntakeSetup {
    Address address;
    const char *queue, *job, *id;
    const char *header;  /* comes first in the pipe, and is dropped from messages; or NULL */
    double idle_seconds; /* the pipe ends when no message has come for this long; 0 is never */
    ShoalText saved;     /* from intake_save, or empty */
} IntakeSetup;

typedef struct QueueIntake QueueIntake;

bool intake_open(const IntakeSetup *setup, QueueIntake **intake, Error *error);
void intake_close(QueueIntake *intake);

/* The end of the pipe to read from. */
int intake_descriptor(const QueueIntake *intake);
uint64_t intake_stream(const QueueIntake *intake);
uint64_t intake_earlier_bad_rows(const QueueIntake *intake);

/* False once the intake has failed for good, which also ends the pipe. */
bool intake_check(QueueIntake *intake, Error *error);

/* `offset` counts the bytes of the pipe that a checkpoint covers. */
bool intake_save(QueueIntake *intake, uint64_t offset, uint64_t bad_rows, Buffer *out,
                 Error *error);

/* That checkpoint is on disk. */
void intake_saved(QueueIntake *intake);
