#include "engine/row_store.h"

#include "base/wire.h"

#include <string.h>

enum { NUMBERS, TIMES, WEIGHTS, TEXTS, GROUPS, RECORDS };

static void append_numbers(Buffer *array, const double *numbers, size_t count) {
    if (numbers) buffer_append(array, numbers, count * sizeof *numbers);
}

/* `texts` may be the very place that they are appended to. */
static void append_texts(Buffer *array, const ShoalText *texts, size_t count, Arena *arena) {
    if (!texts) return;
    size_t total = 0;
    for (size_t i = 0; i < count; i++) total += texts[i].length;
    ShoalText *copies = (ShoalText *)buffer_room(array, count * sizeof *copies);
    char *next = arena_take(arena, total + 1, 1);
    if (!copies || !next) return;
    for (size_t i = 0; i < count; i++) {
        ShoalText text = texts[i];
        copies[i] = text.bytes ? (ShoalText){next, text.length} : (ShoalText){0};
        if (text.bytes) next = mempcpy(next, text.bytes, text.length);
    }
    buffer_advance(array, count * sizeof *copies);
}

bool row_store_append(RowStore *store, const ShoalColumns *columns, const ShoalRows *rows,
                      Error *error) {
    size_t count = rows->count;
    Buffer *arrays = store->arrays;
    if (count == 0) return true;
    append_numbers(&arrays[NUMBERS], rows->numbers, count * columns->number_count);
    append_numbers(&arrays[TIMES], rows->times, count);
    append_numbers(&arrays[WEIGHTS], rows->weights, count);
    append_texts(&arrays[TEXTS], rows->texts, count * columns->text_count, &store->text);
    append_texts(&arrays[GROUPS], rows->groups, count, &store->text);
    append_texts(&arrays[RECORDS], rows->records, count, &store->text);
    bool failed = store->text.failed;
    for (size_t i = 0; i < ROW_ARRAYS; i++) failed |= arrays[i].failed;
    if (failed) return FAIL_MEMORY(error);
    store->count += count;
    return true;
}

/* NULL unless every row has its part of this array. */
static const void *whole(const RowStore *store, int array, size_t size) {
    const Buffer *buffer = &store->arrays[array];
    return buffer->length && buffer->length >= store->count * size ? buffer->data : NULL;
}

ShoalRows row_store_rows(const RowStore *store) {
    return (ShoalRows){
        .count = store->count,
        .numbers = whole(store, NUMBERS, sizeof(double)),
        .times = whole(store, TIMES, sizeof(double)),
        .weights = whole(store, WEIGHTS, sizeof(double)),
        .texts = whole(store, TEXTS, sizeof(ShoalText)),
        .groups = whole(store, GROUPS, sizeof(ShoalText)),
        .records = whole(store, RECORDS, sizeof(ShoalText)),
    };
}

/* The arrays keep their memory, since fresh pages cost more than the rows that fill them. */
bool row_store_drop_first(RowStore *store, size_t count, Error *error) {
    if (count == 0) return true;
    Arena text = {0};
    for (int at = 0; at < ROW_ARRAYS; at++) {
        Buffer *array = &store->arrays[at];
        if (!whole(store, at, at < TEXTS ? sizeof(double) : sizeof(ShoalText))) {
            buffer_clear(array);
            continue;
        }
        size_t dropped = array->length / store->count * count, left = array->length - dropped;
        memmove(array->data, array->data + dropped, left);
        array->length = at < TEXTS ? left : 0;
        if (at >= TEXTS)
            append_texts(array, (ShoalText *)array->data, left / sizeof(ShoalText), &text);
    }
    arena_free(&store->text);
    store->text = text;
    store->count -= count;
    return !text.failed || FAIL_MEMORY(error);
}

void row_store_clear(RowStore *store) {
    store->count = 0;
    for (size_t i = 0; i < ROW_ARRAYS; i++) buffer_clear(&store->arrays[i]);
    arena_free(&store->text);
}

void row_store_free(RowStore *store) {
    row_store_clear(store);
    for (size_t i = 0; i < ROW_ARRAYS; i++) buffer_free(&store->arrays[i]);
}

static Stored__Texts *pack_texts(const ShoalText *texts, size_t count, Arena *arena) {
    if (!texts) return NULL;
    size_t total = 0;
    for (size_t i = 0; i < count; i++) total += texts[i].length;
    Stored__Texts *message = ARENA_NEW(arena, Stored__Texts, 1);
    uint64_t *sizes = ARENA_NEW(arena, uint64_t, count);
    uint8_t *next = ARENA_NEW(arena, uint8_t, total + 1);
    if (arena->failed) return NULL;
    stored__texts__init(message);
    message->n_sizes = count;
    message->sizes = sizes;
    message->content = (ProtobufCBinaryData){total, next};
    for (size_t i = 0; i < count; i++) {
        if (!texts[i].bytes) continue;
        sizes[i] = texts[i].length + 1;
        next = mempcpy(next, texts[i].bytes, texts[i].length);
    }
    return message;
}

Stored__Rows *rows_pack(const ShoalRows *rows, const ShoalColumns *columns, Arena *arena) {
    Stored__Rows *message = rows->count ? ARENA_NEW(arena, Stored__Rows, 1) : NULL;
    if (!message) return NULL;
    stored__rows__init(message);
    message->count = rows->count;
    message->numbers = (double *)rows->numbers;
    message->n_numbers = rows->numbers ? rows->count * columns->number_count : 0;
    message->times = (double *)rows->times;
    message->n_times = rows->times ? rows->count : 0;
    message->weights = (double *)rows->weights;
    message->n_weights = rows->weights ? rows->count : 0;
    message->texts = pack_texts(rows->texts, rows->count * columns->text_count, arena);
    message->groups = pack_texts(rows->groups, rows->count, arena);
    message->records = pack_texts(rows->records, rows->count, arena);
    return message;
}

static bool unpack_texts(const Stored__Texts *message, size_t count, Arena *arena,
                         const ShoalText **unpacked) {
    if (!message) return true;
    ShoalText *texts = message->n_sizes == count ? ARENA_NEW(arena, ShoalText, count) : NULL;
    if (!texts) return false;
    ShoalText rest = wire_text(message->content);
    for (size_t i = 0; i < count; i++) {
        if (message->sizes[i] == 0) continue;
        size_t length = message->sizes[i] - 1;
        if (length > rest.length) return false;
        texts[i] = (ShoalText){rest.bytes, length};
        rest = (ShoalText){rest.bytes + length, rest.length - length};
    }
    *unpacked = texts;
    return true;
}

static bool unpack_numbers(const double *numbers, size_t stored, size_t count,
                           const double **unpacked) {
    if (stored) *unpacked = numbers;
    return stored == 0 || stored == count;
}

bool rows_unpack(const Stored__Rows *message, const ShoalColumns *columns, Arena *arena,
                 ShoalRows *rows, Error *error) {
    *rows = (ShoalRows){0};
    if (!message) return true;
    size_t count = rows->count = message->count;
    if (count <= UINT32_MAX &&
        unpack_numbers(message->numbers, message->n_numbers, count * columns->number_count,
                       &rows->numbers) &&
        unpack_numbers(message->times, message->n_times, count, &rows->times) &&
        unpack_numbers(message->weights, message->n_weights, count, &rows->weights) &&
        unpack_texts(message->texts, count * columns->text_count, arena, &rows->texts) &&
        unpack_texts(message->groups, count, arena, &rows->groups) &&
        unpack_texts(message->records, count, arena, &rows->records))
        return true;
    return arena->failed ? FAIL_MEMORY(error) : FAIL_DAMAGED(error, "a batch of rows");
}
