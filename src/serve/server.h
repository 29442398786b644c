/* The dashboard's web server. It has a thread of its own, and serves what is on a board. */
#pragma once

#include "base/error.h"
#include "serve/board.h"

/* All but the address may be NULL. The texts must outlast the server. */
typedef struct ServerOptions {
    const char *address, *token, *hosts, *certificate, *key;
} ServerOptions;

typedef struct Server Server;

bool server_start(const ServerOptions *options, Board *board, Server **server, Error *error);

/* Gives viewers a moment to receive what they lack, then closes and frees the server. */
void server_stop(Server *server);

/* Says that the board has changed. */
void server_wake(Server *server);

/* Such as "http://127.0.0.1:8080/". */
const char *server_url(const Server *server);

/* The viewers that are connected and have not paused. */
unsigned server_audience(const Server *server);

/* Whether a viewer has asked for the run to stop. */
bool server_asked_to_stop(const Server *server);
