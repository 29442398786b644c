#include "base/pool.h"

#include "base/memory.h"
#include "base/simd.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

/* Waking a sleeping thread costs more than a round of message passing, so idle ones spin first. */
enum { SPINS = 20000 };

struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_uint changes;
    PoolTask *queue; /* tasks with unclaimed items */
    size_t threads, started, sleeping;
    bool launched, closing;
    pthread_t workers[];
};

static size_t core_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

Pool *pool_new(size_t threads) {
    if (threads == 0) threads = core_count();
    Pool *pool = allocate(1, sizeof *pool + threads * sizeof(pthread_t));
    if (!pool) return NULL;
    /* The lock is held for moments, so spinning on it beats sleeping. */
    pool->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    pthread_cond_init(&pool->changed, NULL);
    pool->threads = threads;
    return pool;
}

size_t pool_threads(const Pool *pool) {
    return pool->threads;
}

/* From here to launch, the caller holds the lock. */
static void announce(Pool *pool) {
    atomic_fetch_add(&pool->changes, 1);
    if (pool->sleeping) pthread_cond_broadcast(&pool->changed);
}

static void await_change(Pool *pool) {
    unsigned seen = atomic_load(&pool->changes);
    pthread_mutex_unlock(&pool->lock);
    for (int spin = 0; spin < SPINS && atomic_load(&pool->changes) == seen; spin++) {
#if SIMD_X86
        __builtin_ia32_pause();
#endif
    }
    pthread_mutex_lock(&pool->lock);
    pool->sleeping++;
    while (atomic_load(&pool->changes) == seen) pthread_cond_wait(&pool->changed, &pool->lock);
    pool->sleeping--;
}

/* A task's owner takes items from the front and helpers from the back, so that in one pass after
 * another a thread meets the same data, still in its cache. */
static void run_item(Pool *pool, PoolTask *task, bool owns) {
    size_t item = owns ? task->first++ : --task->end;
    if (task->first == task->end) {
        PoolTask **link = &pool->queue;
        while (*link != task) link = &(*link)->next;
        *link = task->next;
    }
    pthread_mutex_unlock(&pool->lock);
    task->work(task->argument, item);
    pthread_mutex_lock(&pool->lock);
    if (atomic_fetch_sub(&task->unfinished, 1) == 1) announce(pool);
}

static void help(Pool *pool) {
    if (pool->queue) run_item(pool, pool->queue, false);
    else await_change(pool);
}

static void finish(Pool *pool, PoolTask *task) {
    while (task->first < task->end) run_item(pool, task, true);
    while (atomic_load(&task->unfinished)) help(pool);
}

static void *serve(void *argument) {
    Pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) help(pool);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* Workers take no signals. One that cannot start is no failure: the caller does its share. */
static void launch(Pool *pool) {
    if (pool->launched) return;
    pool->launched = true;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (pool->started + 1 < pool->threads &&
           pthread_create(&pool->workers[pool->started], NULL, serve, pool) == 0)
        pool->started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void pool_run(Pool *pool, size_t count, PoolWork *work, void *argument) {
    if (count <= 1 || pool->threads == 1) {
        for (size_t item = 0; item < count; item++) work(argument, item);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    PoolTask task = {work, argument, 0, count, count, pool->queue};
    pool->queue = &task;
    launch(pool);
    announce(pool);
    finish(pool, &task);
    pthread_mutex_unlock(&pool->lock);
}

typedef struct Split {
    PoolStretch *work;
    void *argument;
    size_t count, parts;
    atomic_bool failed;
} Split;

static void run_stretch(void *argument, size_t part) {
    Split *split = argument;
    size_t first = split->count * part / split->parts,
           end = split->count * (part + 1) / split->parts;
    if (!split->work(split->argument, first, end)) atomic_store(&split->failed, true);
}

bool pool_split(Pool *pool, size_t count, size_t least, PoolStretch *work, void *argument) {
    size_t parts = pool ? MIN(pool->threads, count / least) : 1;
    if (parts <= 1) return work(argument, 0, count);
    Split split = {work, argument, count, parts, false};
    pool_run(pool, parts, run_stretch, &split);
    return !atomic_load(&split.failed);
}

void pool_start(Pool *pool, PoolTask *task, PoolWork *work, void *argument) {
    pthread_mutex_lock(&pool->lock);
    *task = (PoolTask){work, argument, 0, 1, 1, NULL};
    PoolTask **link = &pool->queue;
    while (*link) link = &(*link)->next;
    *link = task;
    /* A lone task is run by whoever waits for it, so a small input starts no thread. */
    if (pool->queue != task) launch(pool);
    announce(pool);
    pthread_mutex_unlock(&pool->lock);
}

void pool_wait(Pool *pool, PoolTask *task) {
    pthread_mutex_lock(&pool->lock);
    finish(pool, task);
    pthread_mutex_unlock(&pool->lock);
}

void pool_free(Pool *pool) {
    if (!pool) return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    announce(pool);
    pthread_mutex_unlock(&pool->lock);
    for (size_t worker = 0; worker < pool->started; worker++)
        pthread_join(pool->workers[worker], NULL);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
