#include "base/clock.h"
#include "base/memory.h"
#include "serve/connection.h"
#include "serve/page.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum { MOST_CONNECTIONS = 512, SEND_BYTES = 1 << 20, RECEIVE_BYTES = 128 };
static const double FAREWELL_SECONDS = 0.5, STALLED_SECONDS = 0.01;

static void end_connection(Server *server, Connection *connection) {
    if (!connection) return;
    post_release(connection->body);
    connection->body = NULL;
    connection->sent = 0;
    viewer_leave(server, &connection->viewer);
}

static int on_event(struct lws *link, enum lws_callback_reasons reason, void *user, void *in,
                    size_t length) {
    Server *server = lws_context_user(lws_get_context(link));
    Connection *connection = user;
    switch (reason) {
    case LWS_CALLBACK_HTTP: return http_answer(server, link, connection, in);
    case LWS_CALLBACK_HTTP_WRITEABLE: return connection ? http_continue(link, connection) : 0;
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE: return http_confirm_upgrade(server, link, in);
    case LWS_CALLBACK_ESTABLISHED:
        viewer_join(server, &connection->viewer);
        lws_callback_on_writable(link);
        return 0;
    case LWS_CALLBACK_RECEIVE:
        viewer_hear(server, &connection->viewer, (ShoalText){in, length});
        lws_callback_on_writable(link);
        return 0;
    case LWS_CALLBACK_SERVER_WRITEABLE: return viewer_send(server, link, &connection->viewer);
    case LWS_CALLBACK_EVENT_WAIT_CANCELLED:
        lws_callback_on_writable_all_protocol(lws_get_context(link), lws_get_protocol(link));
        return 0;
    case LWS_CALLBACK_HTTP_DROP_PROTOCOL:
    case LWS_CALLBACK_CLOSED_HTTP:
    case LWS_CALLBACK_CLOSED: end_connection(server, connection); return 0;
    default: return 0;
    }
}

static int on_knock(struct lws *link, enum lws_callback_reasons reason, void *user, void *in,
                    size_t length) {
    (void)user, (void)in, (void)length;
    if (reason != LWS_CALLBACK_RAW_RX_FILE) return 0;
    int connection = listener_accept(lws_get_socket_fd(link));
    if (connection >= 0) lws_adopt_socket_vhost(lws_get_vhost(link), connection);
    return 0;
}

static const struct lws_protocols protocols[] = {
    {"shoal", on_event, sizeof(Connection), RECEIVE_BYTES, .tx_packet_size = SEND_BYTES},
    {.name = "listener", .callback = on_knock},
    {0},
};

static void *serve(void *argument) {
    Server *server = argument;
    while (!atomic_load(&server->closed) && lws_service(server->context, 0) >= 0) continue;
    return NULL;
}

static bool check_options(const ServerOptions *options, Error *error) {
    if (!options->certificate != !options->key)
        return FAIL(error, SHOAL_BAD_CALL, "--serve-cert and --serve-key go together");
    const char *files[] = {options->certificate, options->key};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i] && access(files[i], R_OK) != 0) return FAIL_ERRNO(error, "read", files[i]);
    return !options->token || guard_check_token(options->token, error);
}

static bool create_context(Server *server, const ServerOptions *options, Error *error) {
    struct lws_context_creation_info setup = {
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = protocols,
        .options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS | LWS_SERVER_OPTION_DISABLE_OS_CA_CERTS |
                   LWS_SERVER_OPTION_SKIP_SERVER_CANONICAL_NAME |
                   (options->key ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0),
        .ssl_cert_filepath = options->certificate,
        .ssl_private_key_filepath = options->key,
        .alpn = "http/1.1",
        .fd_limit_per_thread = MOST_CONNECTIONS,
        /* Browsers send a host's cookies to all its ports. */
        .max_http_header_data = 1 << 15,
        .uid = -1,
        .gid = -1,
        .user = server,
    };
    lws_set_log_level(0, NULL);
    server->context = lws_create_context(&setup);
    server->vhost = server->context ? lws_create_vhost(server->context, &setup) : NULL;
    if (server->vhost) return true;
    if (server->context && options->key)
        return FAIL(error, SHOAL_BAD_DATA, "%s and %s are not a PEM certificate and its key",
                    options->certificate, options->key);
    return FAIL(error, SHOAL_IO_FAILED, "cannot start the web server");
}

/* Signals are for the job's thread, whose waits they must interrupt. */
static bool start_thread(Server *server) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&server->thread, NULL, serve, server) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

static bool open_server(Server *server, const ServerOptions *options, Error *error) {
    Listener *listener = &server->listener;
    if (!server->page) return FAIL_MEMORY(error);
    if (!listener_open(listener, options->address, options->token, error)) return false;
    if (!create_context(server, options, error)) {
        close(listener->socket);
        return false;
    }
    bool six = strchr(listener->host, ':');
    snprintf(server->url, sizeof server->url, "%s://%s%s%s:%u/", options->key ? "https" : "http",
             six ? "[" : "", listener->host, six ? "]" : "", listener->port);
    lws_sock_file_fd_type socket = {.filefd = listener->socket};
    return (lws_adopt_descriptor_vhost(server->vhost, LWS_ADOPT_RAW_FILE_DESC, socket, "listener",
                                       NULL) &&
            start_thread(server)) ||
           FAIL(error, SHOAL_IO_FAILED, "cannot start the web server");
}

static void release(Server *server) {
    if (server->context) lws_context_destroy(server->context);
    post_release(server->page);
    free(server);
}

bool server_start(const ServerOptions *options, Board *board, Server **server, Error *error) {
    if (!check_options(options, error)) return false;
    Server *made = NEW(Server, 1);
    if (!made) return FAIL_MEMORY(error);
    made->board = board;
    made->page = post_new(page_text());
    made->guard = (Guard){&made->listener, options->token, options->hosts};
    bool done = open_server(made, options, error);
    if (done) *server = made;
    else release(made);
    return done;
}

/* Waits while viewers are taking their last messages, but not for one that has stalled. */
static void see_off_viewers(const Server *server) {
    double start = clock_seconds(), moved = start;
    for (unsigned sent = 0; atomic_load(&server->viewers); poll(NULL, 0, 1)) {
        double now = clock_seconds();
        unsigned messages = atomic_load(&server->messages);
        if (messages != sent) moved = now, sent = messages;
        if (now - start > FAREWELL_SECONDS || now - moved > STALLED_SECONDS) return;
    }
}

void server_stop(Server *server) {
    if (!server) return;
    atomic_store(&server->closing, true);
    server_wake(server);
    see_off_viewers(server);
    atomic_store(&server->closed, true);
    server_wake(server);
    pthread_join(server->thread, NULL);
    release(server);
}

void server_wake(Server *server) {
    lws_cancel_service(server->context);
}

const char *server_url(const Server *server) {
    return server->url;
}

unsigned server_audience(const Server *server) {
    return atomic_load(&server->audience);
}

bool server_asked_to_stop(const Server *server) {
    return atomic_load(&server->asked_to_stop);
}
