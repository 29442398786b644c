/* Who may see the dashboard. */
#pragma once

#include "serve/listener.h"

typedef struct Guard {
    const Listener *listener;
    const char *token; /* or NULL */
    const char *hosts; /* more names for this server, with commas between; or NULL */
} Guard;

/* A header that was not sent is empty. */
typedef struct Credentials {
    char host[HOST_SIZE + 8], origin[HOST_SIZE + 16], token[HOST_SIZE];
} Credentials;

typedef enum Verdict { ADMITTED, WRONG_HOST, WRONG_ORIGIN, WRONG_TOKEN } Verdict;

Verdict guard_judge(const Guard *guard, const Credentials *credentials);

/* Refuses a token that is easy to guess, or that would need escaping in an address. */
bool guard_check_token(const char *token, Error *error);
