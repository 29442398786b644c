/* What the options for running across machines come to. */
#pragma once

#include "cli/call.h"
#include "net/link.h"
#include "net/store.h"

/* Checks the options that sites and coordinators share. */
bool remote_check(const Call *call, Error *error);

/* `url` is NULL for the job's own broker. */
bool remote_broker(Call *call, const char *url, Address *address, Error *error);

/* The store is NULL without --redis. */
bool remote_store(Call *call, const char *job, double patience, Store **store, Address *address,
                  Error *error);
