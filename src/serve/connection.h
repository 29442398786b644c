/* What the server's thread shares between its two kinds of connection. */
#pragma once

#include "serve/guard.h"
#include "serve/server.h"

#include <libwebsockets.h>
#include <pthread.h>

struct Server {
    Board *board;
    Post *page;
    Listener listener;
    Guard guard;
    char url[HOST_SIZE + 32];
    struct lws_context *context;
    struct lws_vhost *vhost;
    pthread_t thread;
    atomic_uint viewers, audience, messages;
    atomic_bool asked_to_stop, closing, closed;
};

typedef struct Viewer {
    bool joined, paused, status_is_next;
    uint64_t status, newest; /* the serials last sent */
    uint64_t complete;       /* no frame up to this one is still owed */
} Viewer;

/* A connection begins as HTTP, and may then become a viewer. */
typedef struct Connection {
    Post *body;
    size_t sent;
    Viewer viewer;
} Connection;

/* Each gives what libwebsockets wants of its callback: -1 closes the connection. */
int http_answer(Server *server, struct lws *link, Connection *connection, const char *path);
int http_continue(struct lws *link, Connection *connection);
int http_confirm_upgrade(const Server *server, struct lws *link, const char *protocol);

void viewer_join(Server *server, Viewer *viewer);
void viewer_leave(Server *server, Viewer *viewer);
void viewer_hear(Server *server, Viewer *viewer, ShoalText message);
int viewer_send(Server *server, struct lws *link, Viewer *viewer);
