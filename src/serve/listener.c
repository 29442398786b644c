#include "serve/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BACKLOG = 128, MOST_PORT = 65535, UNSENT_BYTES = 1 << 17 };

const char *host_split(const char *text, char host[HOST_SIZE]) {
    bool bracketed = *text == '[';
    text += bracketed;
    size_t length = strcspn(text, bracketed ? "]" : ":");
    if (!length || length >= HOST_SIZE || (bracketed && !text[length])) return NULL;
    snprintf(host, HOST_SIZE, "%.*s", (int)length, text);
    return text + length + bracketed;
}

static const char *split_address(const char *address, char host[HOST_SIZE]) {
    const char *port = address;
    snprintf(host, HOST_SIZE, "127.0.0.1");
    if (strchr(address, ':')) {
        port = host_split(address, host);
        if (!port || *port++ != ':') return NULL;
    }
    bool digits = *port && !port[strspn(port, "0123456789")];
    return digits && strtoul(port, NULL, 10) <= MOST_PORT ? port : NULL;
}

static bool is_loopback(const struct addrinfo *found) {
    const struct sockaddr_in *four = (const void *)found->ai_addr;
    const struct sockaddr_in6 *six = (const void *)found->ai_addr;
    if (found->ai_family == AF_INET6) return IN6_IS_ADDR_LOOPBACK(&six->sin6_addr);
    return ntohl(four->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static bool start_listening(Listener *listener, const struct addrinfo *found) {
    struct sockaddr_in6 bound = {0}; /* both families keep the port in the same place */
    socklen_t size = sizeof bound;
    int on = 1;
    listener->socket = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener->socket < 0) return false;
    if (setsockopt(listener->socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(listener->socket, found->ai_addr, found->ai_addrlen) != 0 ||
        listen(listener->socket, BACKLOG) != 0 ||
        getsockname(listener->socket, (struct sockaddr *)&bound, &size) != 0)
        return false;
    listener->port = ntohs(bound.sin6_port);
    return true;
}

static bool open_found(Listener *listener, const struct addrinfo *found, const char *port,
                       bool guarded, Error *error) {
    listener->loopback = is_loopback(found);
    if (!listener->loopback && !guarded)
        return FAIL(error, SHOAL_BAD_CALL,
                    "other machines could reach %s, so it needs a token: set SHOAL_TOKEN, or give "
                    "--serve-token",
                    listener->host);
    if (start_listening(listener, found)) return true;
    int cause = errno;
    if (listener->socket >= 0) close(listener->socket);
    if (cause == EADDRINUSE)
        return FAIL(error, SHOAL_IO_FAILED,
                    "port %s is already in use on %s; --serve 0 takes any free port", port,
                    listener->host);
    return FAIL(error, SHOAL_IO_FAILED, "cannot serve on port %s of %s: %s", port, listener->host,
                strerror(cause));
}

bool listener_open(Listener *listener, const char *address, bool guarded, Error *error) {
    const char *port = split_address(address, listener->host);
    if (!port)
        return FAIL(error, SHOAL_BAD_CALL,
                    "--serve takes PORT or HOST:PORT, with a port up to 65535, not '%s'", address);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
    int failure = getaddrinfo(listener->host, port, &hints, &found);
    if (failure)
        return FAIL(error, SHOAL_BAD_CALL, "cannot serve on %s: %s", listener->host,
                    gai_strerror(failure));
    bool done = open_found(listener, found, port, guarded, error);
    freeaddrinfo(found);
    return done;
}

int listener_accept(int socket) {
    int connection = accept4(socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (connection < 0) return -1;
    /* A short queue in the kernel lets a slow viewer skip to the newest frame. */
    int on = 1, unsent = UNSENT_BYTES;
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(connection, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &unsent, sizeof unsent);
    return connection;
}
