/* Plain requests: the page, the latest result, and figures for Prometheus. */
#include "base/memory.h"
#include "base/text.h"
#include "base/wire.h"
#include "serve/connection.h"

enum { PIECE_BYTES = 1 << 18, PATIENCE_SECONDS = 30 };

static const char TEXT[] = "text/plain; charset=utf-8";

typedef struct Reply {
    unsigned status;
    const char *type;
    Post *body; /* NULL when memory ran out */
} Reply;

static Reply refusal(unsigned status, const char *reason) {
    return (Reply){status, TEXT, post_new(text_of(reason))};
}

/* A header that is too long to copy must not pass for one that was never sent. */
static void copy_header(struct lws *link, enum lws_token_indexes header, char *text, size_t size) {
    if (lws_hdr_copy(link, text, (int)size, header) < 0) snprintf(text, size, "?");
}

static Verdict judge(const Server *server, struct lws *link) {
    static const char bearer[] = "Bearer ";
    Credentials credentials = {0};
    char text[HOST_SIZE] = "";
    copy_header(link, WSI_TOKEN_HOST, credentials.host, sizeof credentials.host);
    copy_header(link, WSI_TOKEN_ORIGIN, credentials.origin, sizeof credentials.origin);
    copy_header(link, WSI_TOKEN_HTTP_AUTHORIZATION, text, sizeof text);
    const char *token = strncasecmp(text, bearer, strlen(bearer)) == 0
                            ? text + strlen(bearer)
                            : lws_get_urlarg_by_name(link, "token=", text, sizeof text);
    snprintf(credentials.token, sizeof credentials.token, "%s", token ? token : "");
    return guard_judge(&server->guard, &credentials);
}

static Post *gather_metrics(const Server *server) {
    Buffer text = {0};
    buffer_printf(&text,
                  "# HELP shoal_viewers Open dashboards.\n# TYPE shoal_viewers gauge\n"
                  "shoal_viewers %u\n",
                  atomic_load(&server->viewers));
    const Topic topics[] = {TOPIC_PACE, TOPIC_FIGURES};
    for (size_t i = 0; i < COUNT_OF(topics); i++) {
        Post *post = board_latest(server->board, topics[i]);
        if (post) buffer_append(&text, post->bytes, post->length);
        post_release(post);
    }
    Post *post = text.failed ? NULL : post_new(buffer_view(&text));
    buffer_free(&text);
    return post;
}

static Reply route(Server *server, struct lws *link, const char *path) {
    switch (judge(server, link)) {
    case WRONG_HOST:
        return refusal(HTTP_STATUS_FORBIDDEN, "Unknown host name; --serve-hosts adds one.\n");
    case WRONG_ORIGIN: return refusal(HTTP_STATUS_FORBIDDEN, "Other sites' pages may not ask.\n");
    case WRONG_TOKEN:
        return refusal(HTTP_STATUS_UNAUTHORIZED,
                       "Add ?token=TOKEN to the address, or send it as a bearer token.\n");
    case ADMITTED: break;
    }
    if (!lws_hdr_total_length(link, WSI_TOKEN_GET_URI) &&
        !lws_hdr_total_length(link, WSI_TOKEN_HEAD_URI))
        return refusal(HTTP_STATUS_METHOD_NOT_ALLOWED, "Only GET and HEAD are served.\n");
    if (strcmp(path, "/") == 0) {
        atomic_fetch_add(&server->page->holders, 1);
        return (Reply){HTTP_STATUS_OK, "text/html; charset=utf-8", server->page};
    }
    if (strcmp(path, "/metrics") == 0)
        return (Reply){HTTP_STATUS_OK, "text/plain; version=0.0.4; charset=utf-8",
                       gather_metrics(server)};
    if (strcmp(path, "/result") != 0)
        return refusal(HTTP_STATUS_NOT_FOUND, "There are only /, /result, /metrics and /ws.\n");
    Post *result = board_latest(server->board, TOPIC_RESULT);
    return result ? (Reply){HTTP_STATUS_OK, "application/json", result}
                  : refusal(HTTP_STATUS_SERVICE_UNAVAILABLE, "There is no result yet.\n");
}

static bool send_head(struct lws *link, unsigned status, const char *type, size_t length) {
    static const char *const headers[][2] = {
        {"cache-control:", "no-store"},         {"connection:", "close"},
        {"x-content-type-options:", "nosniff"}, {"x-frame-options:", "DENY"},
        {"referrer-policy:", "no-referrer"},    {"cross-origin-resource-policy:", "same-origin"},
        {"www-authenticate:", "Bearer"},
    };
    uint8_t head[LWS_PRE + 1024], *start = head + LWS_PRE, *at = start, *end = head + sizeof head;
    bool failed = lws_add_http_common_headers(link, status, type, length, &at, end);
    for (size_t i = 0; i < COUNT_OF(headers) - (status != HTTP_STATUS_UNAUTHORIZED); i++)
        failed = failed || lws_add_http_header_by_name(link, (const uint8_t *)headers[i][0],
                                                       (const uint8_t *)headers[i][1],
                                                       (int)strlen(headers[i][1]), &at, end);
    return !failed && !lws_finalize_write_http_header(link, start, &at, end);
}

int http_answer(Server *server, struct lws *link, Connection *connection, const char *path) {
    if (connection->body) return -1;
    Reply reply = route(server, link, path);
    connection->body = reply.body;
    if (!reply.body || !send_head(link, reply.status, reply.type, reply.body->length)) return -1;
    if (lws_hdr_total_length(link, WSI_TOKEN_HEAD_URI)) connection->sent = reply.body->length;
    lws_callback_on_writable(link);
    return 0;
}

int http_continue(struct lws *link, Connection *connection) {
    Post *body = connection->body;
    if (!body) return 0;
    size_t length = MIN(body->length - connection->sent, (size_t)PIECE_BYTES);
    if (!length ||
        lws_write(link, (uint8_t *)body->bytes + connection->sent, length, LWS_WRITE_HTTP) < 0)
        return -1;
    connection->sent += length;
    lws_set_timeout(link, PENDING_TIMEOUT_HTTP_CONTENT, PATIENCE_SECONDS);
    lws_callback_on_writable(link);
    return 0;
}

int http_confirm_upgrade(const Server *server, struct lws *link, const char *protocol) {
    char path[8] = "";
    copy_header(link, WSI_TOKEN_GET_URI, path, sizeof path);
    Verdict verdict = judge(server, link);
    if (verdict == ADMITTED && strcmp(path, "/ws") == 0 && strcasecmp(protocol, "websocket") == 0)
        return 0;
    unsigned status = verdict == WRONG_TOKEN ? HTTP_STATUS_UNAUTHORIZED : HTTP_STATUS_FORBIDDEN;
    send_head(link, verdict == ADMITTED ? HTTP_STATUS_NOT_FOUND : status, TEXT, 0);
    return -1;
}
