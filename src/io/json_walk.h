/* The values of one JSON object under dotted names, by way of simdjson. */
#pragma once

#include "shoal/shoal.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { NESTING_LIMIT = 64, KEY_LIMIT = 1024 };

typedef struct JsonItem {
    ShoalText key;  /* such as "wind.speed", or "axes.0" within an array */
    ShoalText raw;  /* as written, with its quotes; only the bracket of an object or array */
    ShoalText text; /* the same, or what a string says; it may not outlast the visit */
} JsonItem;

static inline bool json_is_container(const JsonItem *item) {
    return item->raw.bytes[0] == '{' || item->raw.bytes[0] == '[';
}

typedef void JsonVisit(void *argument, const JsonItem *item);

typedef struct JsonWalker JsonWalker;
JsonWalker *json_walker_new(void);
void json_walker_free(JsonWalker *walker);

/* Visits the values in order. 64 bytes after the line must be readable. A number is not checked,
 * so that the NaN which some programs write can count as missing. */
bool json_walk(JsonWalker *walker, ShoalText line, JsonVisit *visit, void *argument,
               ShoalError *error);

#ifdef __cplusplus
}
#endif
