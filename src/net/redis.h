/* One Lua function on a Redis server, with the connection made and remade as needed. */
#pragma once

#include "base/wire.h"
#include "net/address.h"

#include <hiredis.h>

/* Fill in the first three; the rest start from zero. */
typedef struct Redis {
    Address address;
    ShoalText script;
    double patience; /* seconds */

    redisContext *context;
    redisReply *reply;           /* the latest */
    char digest[41], server[41]; /* `server` changes when it restarts */
    unsigned failures;
    double retry_at;
    bool worked, refused;
    Error trouble;

    Arena arena; /* behind the words of the next command */
    const char **words;
    size_t *lengths;
    size_t count, word_capacity, length_capacity;
} Redis;

/* Connects if need be, and starts a call of the function with one key. */
bool redis_begin(Redis *redis, const char *key, Error *error);
void redis_word(Redis *redis, ShoalText word);
bool redis_call(Redis *redis, Error *error);
void redis_free(Redis *redis);

/* Where a reply has no such item these give NULL and an empty text. */
const redisReply *redis_item(const redisReply *list, size_t index);
ShoalText redis_text(const redisReply *list, size_t index);
