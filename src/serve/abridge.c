#include "serve/abridge.h"

#include <string.h>

typedef enum Keep { KEEP_FIRST, KEEP_LAST, KEEP_SPREAD, KEEP_WHOLE_GROUPS } Keep;

static const struct Limit {
    const char *key;
    size_t most;
    Keep keep;
} limits[] = {
    {"stats", 1200, KEEP_WHOLE_GROUPS}, {"sample", 500, KEEP_SPREAD},
    {"clusters", 1000, KEEP_FIRST},     {"site_clusters", 12, KEEP_FIRST},
    {"events", 200, KEEP_LAST},         {"sites", 1000, KEEP_FIRST},
    {"shares", 1000, KEEP_FIRST},       {"strata", 1000, KEEP_FIRST},
    {"nodes", 1000, KEEP_FIRST},
};

/* Adds a node that shares its children with the original. */
static void adopt(Value *parent, const Value *original) {
    Value *copy = value_list(parent, original->key);
    if (!copy) return;
    *copy = *original;
    copy->next = NULL;
}

static void cut_list(const Value *list, size_t most, Keep keep, Value *shorter) {
    size_t index = 0, reach = keep == KEEP_SPREAD ? list->count : most;
    size_t first = keep == KEEP_LAST ? list->count - most : 0;
    FOR_EACH_VALUE (entry, list) {
        if (!shorter || shorter->count == most) return;
        if (index == first + shorter->count * reach / most) adopt(shorter, entry);
        index++;
    }
}

static const struct Limit *limit_passed(const Value *field) {
    for (size_t i = 0; field->kind == VALUE_LIST && i < COUNT_OF(limits); i++)
        if (strcmp(field->key, limits[i].key) == 0 && field->count > limits[i].most)
            return &limits[i];
    return NULL;
}

Value *result_abridge(const Value *result, Arena *arena) {
    const Value *columns = value_find(result, "columns");
    size_t width = columns && columns->count ? columns->count : 1;
    Value *brief = value_root(arena), *cut = NULL;
    FOR_EACH_VALUE (field, result) {
        const struct Limit *limit = limit_passed(field);
        if (!limit) {
            adopt(brief, field);
            continue;
        }
        size_t most = limit->most;
        if (limit->keep == KEEP_WHOLE_GROUPS && width < most) most -= most % width;
        cut_list(field, most, limit->keep, value_list(brief, field->key));
        if (!cut) cut = value_object(brief, "cut");
        value_number(cut, field->key, field->count);
    }
    return arena->failed ? NULL : brief;
}
