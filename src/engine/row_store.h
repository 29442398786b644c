/* Rows that the engine keeps beyond a call: an open batch, or the tail of a small window. */
#pragma once

#include "base/context.h"
#include "base/memory.h"
#include "engine/state.pb-c.h"

enum { ROW_ARRAYS = 6 };

/* Start from {0}. It keeps the arrays that the appended rows have. */
typedef struct RowStore {
    size_t count;
    Buffer arrays[ROW_ARRAYS];
    Arena text;
} RowStore;

bool row_store_append(RowStore *store, const ShoalColumns *columns, const ShoalRows *rows,
                      Error *error);
bool row_store_drop_first(RowStore *store, size_t count, Error *error);
ShoalRows row_store_rows(const RowStore *store);
void row_store_clear(RowStore *store);
void row_store_free(RowStore *store);

/* The message points into the rows and the arena; the caller checks the arena. */
Stored__Rows *rows_pack(const ShoalRows *rows, const ShoalColumns *columns, Arena *arena);
bool rows_unpack(const Stored__Rows *message, const ShoalColumns *columns, Arena *arena,
                 ShoalRows *rows, Error *error);
