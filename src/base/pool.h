/* Threads that share out numbered items of work. A waiting thread works too, so calls may nest.
 * Which thread takes an item is not fixed: cut work by its size, never by the thread count, and
 * combine the parts in item order. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct Pool Pool;
typedef void PoolWork(void *argument, size_t item);

/* `threads` counts the caller; 0 is all cores. Threads start on first use. */
Pool *pool_new(size_t threads);
void pool_free(Pool *pool);
size_t pool_threads(const Pool *pool);

/* Runs items 0 to count-1, ahead of any background work, and returns when all are done. */
void pool_run(Pool *pool, size_t count, PoolWork *work, void *argument);

/* For work whose outcome cannot depend on the cuts: gives each thread one stretch of [0, count), of
 * `least` or more, and tells whether all succeeded. With no pool the caller does it whole. */
enum { LEAST_VALUES = 1 << 14 }; /* worth a thread in a simple pass over numbers */
typedef bool PoolStretch(void *argument, size_t first, size_t end);
bool pool_split(Pool *pool, size_t count, size_t least, PoolStretch *work, void *argument);

/* The fields belong to the pool. */
typedef struct PoolTask {
    PoolWork *work;
    void *argument;
    size_t first, end; /* the items that nobody has claimed */
    atomic_size_t unfinished;
    struct PoolTask *next;
} PoolTask;

/* Queues one item of background work. It must not block, and pool_wait must follow. */
void pool_start(Pool *pool, PoolTask *task, PoolWork *work, void *argument);
void pool_wait(Pool *pool, PoolTask *task);
