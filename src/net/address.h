/* Where a service listens, and how to log in. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

typedef struct Address {
    const char *host, *user, *password; /* Redis may have no user and no password */
    const char *path;                   /* the virtual host, or the number of the database */
    const char *authorities;            /* a file of trusted certificates */
    int port;
    bool secure;
    char shown[320]; /* for messages: it never holds a credential */
} Address;

/* Credentials that the URL lacks come from SHOAL_BROKER_USER and SHOAL_BROKER_PASSWORD, or from
 * SHOAL_REDIS_USER and SHOAL_REDIS_PASSWORD. A failure does not repeat the URL. */
bool address_of_broker(const char *url, Arena *arena, Address *address, Error *error);
bool address_of_redis(const char *url, Arena *arena, Address *address, Error *error);

/* A number that no other process draws; never 0. */
uint64_t unique_number(void);
