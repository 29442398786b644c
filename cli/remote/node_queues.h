/* --publish: each node's rows to a queue of its own.
 *
 * With a checkpoint, rows are sent only once it holds them. So a crash can make a message come
 * twice, with the same id and content, but it never sends one row to two nodes. */
#pragma once

#include "cli/run.h"

/* Both do nothing without --publish. The first comes before run_open. */
bool node_queues_attach(Run *run, Error *error);

/* Follows run_finish, and waits until the broker has every row. */
bool node_queues_finish(Run *run, Error *error);
