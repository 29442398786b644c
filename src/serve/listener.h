/* The listening socket. It is opened here, not by libwebsockets, so that a failure has a cause. */
#pragma once

#include "base/error.h"

enum { HOST_SIZE = 256 };

typedef struct Listener {
    int socket;
    char host[HOST_SIZE]; /* as it was given, without brackets */
    unsigned port;        /* the one in use, even if 0 was asked for */
    bool loopback;
} Listener;

/* `address` is [HOST:]PORT. Any host but a loopback one is refused unless it is `guarded`. */
bool listener_open(Listener *listener, const char *address, bool guarded, Error *error);

/* A new connection that never blocks, or -1. */
int listener_accept(int socket);

/* Copies the host of "name", "name:port" or "[v6]:port", and gives what follows it; NULL if the
 * text has no such form. */
const char *host_split(const char *text, char host[HOST_SIZE]);
