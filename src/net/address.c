#include "net/address.h"

#include <amqp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REDIS_PORT = 6379 };

static const char *credential(const char *given, const char *preset, const char *variable) {
    if (given != preset && *given) return given;
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

/* The parser cuts the URL up in place. */
static bool parse(char *url, const char *user_variable, const char *password_variable,
                  Address *address) {
    struct amqp_connection_info info, preset;
    amqp_default_connection_info(&preset);
    info = preset;
    /* With a bare slash in a password, a part of it would pass for the host and be shown. */
    const char *path = strchr(url + strcspn(url, "/") + 2, '/');
    if ((path && strchr(path, '@')) || amqp_parse_url(url, &info) != AMQP_STATUS_OK) return false;
    *address = (Address){.host = info.host,
                         .user = credential(info.user, preset.user, user_variable),
                         .password = credential(info.password, preset.password, password_variable),
                         .path = *info.vhost ? info.vhost : "/",
                         .port = info.port,
                         .secure = info.ssl};
    return true;
}

static void show(Address *address) {
    snprintf(address->shown, sizeof address->shown, "%.255s:%d", address->host, address->port);
}

bool address_of_broker(const char *url, Arena *arena, Address *address, Error *error) {
    char *copy = arena_copy(arena, url, strlen(url));
    if (!copy) return FAIL_MEMORY(error);
    if (!strstr(url, "://") || !parse(copy, "SHOAL_BROKER_USER", "SHOAL_BROKER_PASSWORD", address))
        return FAIL(error, SHOAL_BAD_CALL,
                    "a broker's URL is amqp://HOST[:PORT][/VHOST], or the same with amqps");
    if (!address->user) address->user = "guest";
    if (!address->password) address->password = "guest";
    show(address);
    return true;
}

bool address_of_redis(const char *url, Arena *arena, Address *address, Error *error) {
    /* The two kinds of URL differ only in their scheme and their usual port. */
    static const char scheme[] = "redis://";
    char *copy = arena_copy(arena, url, strlen(url));
    if (!copy) return FAIL_MEMORY(error);
    bool valid = strncmp(url, scheme, strlen(scheme)) == 0;
    for (size_t i = 0; valid && i < strlen("amqp"); i++) copy[i + 1] = "amqp"[i];
    if (!valid || !parse(copy + 1, "SHOAL_REDIS_USER", "SHOAL_REDIS_PASSWORD", address))
        return FAIL(error, SHOAL_BAD_CALL, "--redis takes redis://HOST[:PORT][/DATABASE]");
    const char *host = strrchr(url, '@') ? strrchr(url, '@') : url;
    if (address->port == AMQP_PROTOCOL_PORT && !strstr(host, ":5672")) address->port = REDIS_PORT;
    if (strcmp(address->path, "/") == 0) address->path = "0";
    show(address);
    return true;
}

uint64_t unique_number(void) {
    uint64_t number;
    arc4random_buf(&number, sizeof number);
    return number | 1;
}
