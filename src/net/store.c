#include "net/store.h"

#include "base/text.h"
#include "net/redis.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DIGITS = 20 };

/* The places in a reply. */
enum { AT_ORIGIN, AT_VERDICT, AT_VALUE, AT_TIME, AT_HEARD, AT_SITES, AT_SAMPLE };

static const unsigned char SCRIPT[] = {
#include "net/store.lua.inc"
};

struct Store {
    Redis redis;
    char key[128];
    uint64_t origin, seen_origin, seen_version;
    Buffer site, member;
};

Store *store_new(const Address *address, const char *job, double patience_seconds) {
    Store *store = NEW(Store, 1);
    if (!store) return NULL;
    store->redis = (Redis){.address = *address,
                           .script = {(const char *)SCRIPT, sizeof SCRIPT},
                           .patience = patience_seconds};
    snprintf(store->key, sizeof store->key, "shoal:{%s}", job);
    return store;
}

void store_free(Store *store) {
    if (!store) return;
    redis_free(&store->redis);
    buffer_free(&store->site);
    buffer_free(&store->member);
    free(store);
}

uint64_t store_origin(const Store *store) {
    return store->origin;
}

bool store_refuses(const Store *store) {
    return store->redis.refused;
}

static void add_number(Store *store, uint64_t number) {
    char digits[DIGITS + 1];
    snprintf(digits, sizeof digits, "%020" PRIu64, number);
    redis_word(&store->redis, text_of(digits));
}

static uint64_t number_of(ShoalText text) {
    char digits[DIGITS + 1];
    snprintf(digits, sizeof digits, "%.*s", (int)MIN(text.length, DIGITS), text.bytes);
    return strtoull(digits, NULL, 10);
}

static bool begin(Store *store, const char *request, Error *error) {
    if (!redis_begin(&store->redis, store->key, error)) return false;
    redis_word(&store->redis, text_of(request));
    redis_word(&store->redis, text_of(store->redis.server));
    add_number(store, store->origin);
    add_number(store, unique_number());
    return true;
}

static bool call(Store *store, StoreVerdict *verdict, Error *error) {
    static const char *const words[] = {"taken", "repeat", "stale", "gap", "closed"};
    if (!redis_call(&store->redis, error)) return false;
    store->origin = number_of(redis_text(store->redis.reply, AT_ORIGIN));
    for (*verdict = 0; *verdict < COUNT_OF(words); ++*verdict)
        if (text_equal(redis_text(store->redis.reply, AT_VERDICT), text_of(words[*verdict])))
            return true;
    return FAIL_DAMAGED(error, "the reply from Redis");
}

bool store_agree(Store *store, ShoalText proposal, ShoalText *agreed, Error *error) {
    StoreVerdict verdict;
    if (!begin(store, "shape", error)) return false;
    redis_word(&store->redis, proposal);
    if (!call(store, &verdict, error)) return false;
    *agreed = verdict == STORE_CLOSED ? proposal : redis_text(store->redis.reply, AT_VALUE);
    return true;
}

bool store_close_job(Store *store, StoreVerdict *verdict, Error *error) {
    return begin(store, "close", error) && call(store, verdict, error);
}

bool store_clear(Store *store, Error *error) {
    StoreVerdict verdict;
    return begin(store, "clear", error) && call(store, &verdict, error);
}

/* ---- Members: big-endian, so that byte order is the order of keys within a stratum ---- */

static void put(Buffer *out, uint64_t number, size_t size) {
    uint64_t big = htobe64(number);
    buffer_append(out, (const char *)&big + sizeof big - size, size);
}

static bool take_bytes(ShoalText *rest, size_t length, ShoalText *part) {
    if (rest->length < length) return false;
    *part = (ShoalText){rest->bytes, length};
    *rest = (ShoalText){rest->bytes + length, rest->length - length};
    return true;
}

static bool take(ShoalText *rest, size_t size, uint64_t *number) {
    ShoalText part;
    uint64_t big = 0;
    if (!take_bytes(rest, size, &part)) return false;
    memcpy((char *)&big + sizeof big - size, part.bytes, size);
    *number = be64toh(big);
    return true;
}

static bool take_stratum(ShoalText *rest, ShoalText *stratum) {
    uint64_t size;
    *stratum = (ShoalText){0};
    return take(rest, sizeof(uint32_t), &size) && (!size || take_bytes(rest, size - 1, stratum));
}

/* A site is its id, a NUL and its stream. No id starts with the byte 255, which ends a range. */
static bool take_site(ShoalText *rest, StoreSite *site) {
    ShoalText id;
    site->id = rest->bytes;
    return take_bytes(rest, strnlen(rest->bytes, rest->length) + 1, &id) &&
           take(rest, sizeof site->stream, &site->stream);
}

static bool add_candidate(void *argument, const StoredCandidate *candidate, Error *error) {
    Store *store = argument;
    Buffer *member = &store->member;
    buffer_clear(member);
    put(member, candidate->stratum.bytes ? candidate->stratum.length + 1 : 0, sizeof(uint32_t));
    buffer_append(member, candidate->stratum.bytes, candidate->stratum.length);
    put(member, candidate->key, sizeof candidate->key);
    buffer_append(member, store->site.data, store->site.length);
    buffer_append(member, candidate->row.bytes, candidate->row.length);
    redis_word(&store->redis, buffer_view(member));
    return !member->failed || FAIL_MEMORY(error);
}

bool store_offer(Store *store, const Net__Letter *letter, const Context *context,
                 const void *summary, StoreVerdict *verdict, Error *error) {
    buffer_clear(&store->site);
    buffer_append(&store->site, letter->site, strlen(letter->site) + 1);
    put(&store->site, letter->passing ? letter->stream : 0, sizeof letter->stream);
    buffer_clear(&store->member);
    if (store->site.failed) return FAIL_MEMORY(error);
    if (!wire_pack(letter, &store->member, error) || !begin(store, "offer", error)) return false;
    redis_word(&store->redis, buffer_view(&store->site));
    add_number(store, letter->born);
    redis_word(&store->redis, text_of(letter->kind == NET__KIND__WHOLE  ? "whole"
                                      : letter->kind == NET__KIND__NEWS ? "news"
                                                                        : "ping"));
    add_number(store, letter->sequence);
    add_number(store, letter->sequence - 1);
    add_number(store, letter->origin);
    redis_word(&store->redis, buffer_view(&store->member));
    add_number(store, summary ? context->settings.size + 1 : 0);
    return (!summary || sample_store_walk(context, summary, add_candidate, store, error)) &&
           call(store, verdict, error);
}

/* ---- Reading ---- */

bool store_fetch(Store *store, bool *closed, Error *error) {
    StoreVerdict verdict;
    if (!begin(store, "pull", error)) return false;
    add_number(store, store->origin == store->seen_origin ? store->seen_version : 0);
    if (!call(store, &verdict, error)) return false;
    *closed = verdict == STORE_CLOSED;
    return true;
}

static bool visit_site(ShoalText record, const StoreVisitor *visitor, Error *error) {
    ShoalText sequence, whole;
    if (!take_bytes(&record, DIGITS, &sequence) || !take_bytes(&record, DIGITS, &whole))
        return FAIL_DAMAGED(error, "a site's record in Redis");
    Arena arena = {0};
    const Net__Letter *letter = wire_unpack(&net__letter__descriptor, record, &arena, error);
    bool done = letter && visitor->site(visitor->self, letter, number_of(whole), error);
    arena_free(&arena);
    return done;
}

static bool visit_contents(const redisReply *reply, const StoreVisitor *visitor, Error *error) {
    const redisReply *sites = redis_item(reply, AT_SITES), *sample = redis_item(reply, AT_SAMPLE);
    if (!visitor->begin(visitor->self, error)) return false;
    for (size_t i = 0; redis_item(sites, i); i++)
        if (!visit_site(redis_text(sites, i), visitor, error)) return false;
    for (size_t i = 0; redis_item(sample, i); i++) {
        StoreSite site;
        StoredCandidate candidate = {.row = redis_text(sample, i)};
        if (!take_stratum(&candidate.row, &candidate.stratum) ||
            !take(&candidate.row, sizeof candidate.key, &candidate.key) ||
            !take_site(&candidate.row, &site))
            return FAIL_DAMAGED(error, "a row in Redis");
        if (!visitor->candidate(visitor->self, site, &candidate, error)) return false;
    }
    return true;
}

bool store_visit(Store *store, const StoreVisitor *visitor, Error *error) {
    const redisReply *reply = store->redis.reply, *heard = redis_item(reply, AT_HEARD);
    const redisReply *version = redis_item(reply, AT_VALUE);
    if (version && version->integer) {
        if (!visit_contents(reply, visitor, error)) return false;
        store->seen_origin = store->origin;
        store->seen_version = (uint64_t)version->integer;
    }
    double now = (double)number_of(redis_text(reply, AT_TIME));
    for (size_t i = 0; redis_item(heard, i); i += 2) {
        StoreSite site;
        ShoalText name = redis_text(heard, i);
        if (take_site(&name, &site))
            visitor->heard(visitor->self, site, now - (double)number_of(redis_text(heard, i + 1)));
    }
    return true;
}

bool store_fetch_round(Store *store, Error *error) {
    StoreVerdict verdict;
    return begin(store, "round", error) && call(store, &verdict, error);
}

bool store_apply_round(Store *store, void *model, Error *error) {
    const redisReply *round = redis_item(store->redis.reply, AT_VALUE);
    for (size_t i = 0; redis_item(round, i); i += 2) {
        ShoalText name = redis_text(round, i), value = redis_text(round, i + 1), stratum;
        uint64_t key;
        if (!take_stratum(&name, &stratum) || !take(&value, sizeof key, &key))
            return FAIL_DAMAGED(error, "the round in Redis");
        if (!sample_restore_limit(model, stratum, key, error)) return false;
    }
    return true;
}
