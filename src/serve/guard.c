#include "serve/guard.h"

#include "base/text.h"

#include <arpa/inet.h>
#include <libwebsockets.h>
#include <strings.h>
#include <unistd.h>

enum { SHORTEST_TOKEN = 16, LONGEST_TOKEN = 200 };

bool guard_check_token(const char *token, Error *error) {
    size_t length =
        strspn(token, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.~");
    if (!token[length] && length >= SHORTEST_TOKEN && length <= LONGEST_TOKEN) return true;
    return FAIL(error, SHOAL_BAD_CALL,
                "a token is %d to %d letters, digits or any of -_.~; `openssl rand -hex 16` makes "
                "one",
                SHORTEST_TOKEN, LONGEST_TOKEN);
}

static bool is_listed(const char *list, const char *name) {
    for (ShoalText item; list && text_next_item(&list, &item);)
        if (item.length == strlen(name) && strncasecmp(item.bytes, name, item.length) == 0)
            return true;
    return false;
}

/* A stranger's page can point a name of its own at this server, but not an address. Any port will
 * do, since a tunnel may have changed it. */
static bool is_own_host(const Guard *guard, const char *header) {
    char name[HOST_SIZE], machine[HOST_SIZE] = "";
    struct in6_addr address;
    const char *rest = host_split(header, name);
    if (!rest || rest[strspn(rest, ":0123456789")]) return false;
    if (inet_pton(AF_INET, name, &address) == 1 || inet_pton(AF_INET6, name, &address) == 1)
        return true;
    if (!guard->listener->loopback) gethostname(machine, sizeof machine - 1);
    return strcasecmp(name, "localhost") == 0 || strcasecmp(name, guard->listener->host) == 0 ||
           strcasecmp(name, machine) == 0 || is_listed(guard->hosts, name);
}

/* Programs send no origin. A page must have come from this server, or from a proxy before it. */
static bool is_own_origin(const Credentials *credentials) {
    const char *origin = credentials->origin;
    if (!*origin) return true;
    if (strncmp(origin, "http://", strlen("http://")) != 0 &&
        strncmp(origin, "https://", strlen("https://")) != 0)
        return false;
    return strcasecmp(strchr(origin, '/') + 2, credentials->host) == 0;
}

Verdict guard_judge(const Guard *guard, const Credentials *credentials) {
    if (!is_own_host(guard, credentials->host)) return WRONG_HOST;
    if (!is_own_origin(credentials)) return WRONG_ORIGIN;
    if (!guard->token) return ADMITTED;
    uint32_t size = (uint32_t)strlen(guard->token) + 1;
    return lws_timingsafe_bcmp(credentials->token, guard->token, size) ? WRONG_TOKEN : ADMITTED;
}
