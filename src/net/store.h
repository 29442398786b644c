/* A sample in Redis that several coordinators share; store.lua does the work.
 *
 * The store's contents have an origin, which changes whenever they have been lost or made invalid.
 * Calls block for a limited time. After a failure they fail at once until it is time to retry. */
#pragma once

#include "methods/sample/store.h"
#include "net/address.h"
#include "net/net.pb-c.h"

typedef struct Store Store;

/* It connects when first used. NULL when memory runs out. */
Store *store_new(const Address *address, const char *job, double patience_seconds);
void store_free(Store *store);

/* As of the last call; 0 before any. */
uint64_t store_origin(const Store *store);

/* Whether the last failure was a refusal to log in, with no success before it. */
bool store_refuses(const Store *store);

typedef enum StoreVerdict {
    STORE_TAKEN,
    STORE_REPEAT,
    STORE_STALE, /* from a process that a later one has replaced */
    STORE_GAP,   /* it builds on what the store lacks */
    STORE_CLOSED,
} StoreVerdict;

/* Proposes the job's options and columns, as a report, and gives those that came first. Texts that
 * the store gives last until its next call. */
bool store_agree(Store *store, ShoalText proposal, ShoalText *agreed, Error *error);

/* `letter` has a report without candidates as its body; they are in `summary`, which may be NULL.
 */
bool store_offer(Store *store, const Net__Letter *letter, const Context *context,
                 const void *summary, StoreVerdict *verdict, Error *error);

/* A site is known by its id and, if its input is passing, by its stream. */
typedef struct StoreSite {
    const char *id;
    uint64_t stream;
} StoreSite;

/* Hears what the store holds, in this order. All but `heard` are left out if nothing has changed.
 */
typedef struct StoreVisitor {
    void *self;
    bool (*begin)(void *self, Error *error);
    bool (*site)(void *self, const Net__Letter *letter, uint64_t whole_sequence, Error *error);
    bool (*candidate)(void *self, StoreSite site, const StoredCandidate *candidate, Error *error);
    void (*heard)(void *self, StoreSite site, double seconds_ago);
} StoreVisitor;

/* Fetching and visiting are apart, since only a failure of the first is worth another try. */
bool store_fetch(Store *store, bool *closed, Error *error);
bool store_visit(Store *store, const StoreVisitor *visitor, Error *error);

/* The same two steps for a site, which lowers the limits of its sampling model. */
bool store_fetch_round(Store *store, Error *error);
bool store_apply_round(Store *store, void *model, Error *error);

/* Ends the job. It is STORE_TAKEN for the one coordinator that does so first. */
bool store_close_job(Store *store, StoreVerdict *verdict, Error *error);
bool store_clear(Store *store, Error *error);
