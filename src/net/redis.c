#include "net/redis.h"

#include "base/clock.h"
#include "base/text.h"
#include "net/session.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void forget_words(Redis *redis) {
    arena_free(&redis->arena);
    redis->arena = (Arena){0};
    redis->count = 0;
}

void redis_word(Redis *redis, ShoalText word) {
    if (!RESERVE(redis->words, redis->word_capacity, redis->count + 1) ||
        !RESERVE(redis->lengths, redis->length_capacity, redis->count + 1)) {
        redis->arena.failed = true;
        return;
    }
    redis->words[redis->count] = arena_copy(&redis->arena, word.bytes, word.length);
    redis->lengths[redis->count++] = word.length;
}

static bool give_up(Redis *redis, const char *reason, Error *error) {
    error_set(&redis->trouble, SHOAL_IO_FAILED, "%s", reason);
    *error = redis->trouble;
    redis->retry_at = clock_seconds() + retry_delay(++redis->failures);
    if (redis->context) redisFree(redis->context);
    redis->context = NULL;
    return false;
}

static bool send_words(Redis *redis, Error *error) {
    bool complete = !redis->arena.failed && redis->count <= INT_MAX;
    if (redis->reply) freeReplyObject(redis->reply);
    redis->reply =
        complete ? redisCommandArgv(redis->context, (int)redis->count, redis->words, redis->lengths)
                 : NULL;
    forget_words(redis);
    if (!complete) return FAIL_MEMORY(error);
    if (!redis->reply) return give_up(redis, redis->context->errstr, error);
    if (redis->reply->type != REDIS_REPLY_ERROR) return true;
    const char *reason = redis->reply->str;
    redis->refused = !redis->worked &&
                     (strncmp(reason, "NOAUTH", 6) == 0 || strncmp(reason, "WRONGPASS", 9) == 0 ||
                      strncmp(reason, "NOPERM", 6) == 0 || strncmp(reason, "ERR", 3) == 0);
    return give_up(redis, reason, error);
}

static bool command(Redis *redis, const char *name, const char *first, ShoalText second,
                    Error *error) {
    redis_word(redis, text_of(name));
    if (first) redis_word(redis, text_of(first));
    redis_word(redis, second);
    return send_words(redis, error);
}

static bool log_in(Redis *redis, Error *error) {
    const Address *address = &redis->address;
    if (!address->password ||
        command(redis, "AUTH", address->user, text_of(address->password), error))
        return true;
    /* A server's complaint may quote the command. */
    return redis->refused ? give_up(redis, "it refused the login", error) : false;
}

/* Copies the 40 characters that follow a label in the last reply. */
static bool read_digest(Redis *redis, const char *label, char out[41], Error *error) {
    const char *text = redis->reply->type == REDIS_REPLY_STRING ? redis->reply->str : NULL;
    const char *found = text ? strstr(text, label) : NULL;
    if (!found) return give_up(redis, "its reply is not that of Redis", error);
    snprintf(out, 41, "%.40s", found + strlen(label));
    return true;
}

static bool connect_anew(Redis *redis, Error *error) {
    if (clock_seconds() < redis->retry_at) {
        *error = redis->trouble;
        return false;
    }
    struct timeval limit = {.tv_sec = (time_t)ceil(redis->patience)};
    redis->context = redisConnectWithTimeout(redis->address.host, redis->address.port, limit);
    if (!redis->context) return FAIL_MEMORY(error);
    if (redis->context->err || redisSetTimeout(redis->context, limit) != REDIS_OK)
        return give_up(redis, redis->context->errstr, error);
    return log_in(redis, error) &&
           command(redis, "SELECT", NULL, text_of(redis->address.path), error) &&
           command(redis, "INFO", NULL, text_of("server"), error) &&
           read_digest(redis, "run_id:", redis->server, error) &&
           command(redis, "SCRIPT", "LOAD", redis->script, error) &&
           read_digest(redis, "", redis->digest, error);
}

bool redis_begin(Redis *redis, const char *key, Error *error) {
    forget_words(redis);
    if (!redis->context && !connect_anew(redis, error)) return false;
    const char *const words[] = {"EVALSHA", redis->digest, "1", key};
    for (size_t i = 0; i < COUNT_OF(words); i++) redis_word(redis, text_of(words[i]));
    return true;
}

bool redis_call(Redis *redis, Error *error) {
    if (!send_words(redis, error)) return false;
    redis->worked = true;
    redis->failures = 0;
    return true;
}

void redis_free(Redis *redis) {
    forget_words(redis);
    if (redis->reply) freeReplyObject(redis->reply);
    if (redis->context) redisFree(redis->context);
    free(redis->words);
    free(redis->lengths);
}

const redisReply *redis_item(const redisReply *list, size_t index) {
    bool there = list && list->type == REDIS_REPLY_ARRAY && index < list->elements;
    return there ? list->element[index] : NULL;
}

ShoalText redis_text(const redisReply *list, size_t index) {
    const redisReply *item = redis_item(list, index);
    if (!item || item->type != REDIS_REPLY_STRING) return (ShoalText){"", 0};
    return (ShoalText){item->str, item->len};
}
