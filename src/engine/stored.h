/* The engine's parts to a stored State and back. Nothing that is read is trusted. */
#pragma once

#include "engine/engine.h"
#include "engine/envelope.h"

typedef struct Contents {
    EnvelopeKind kind;
    Feed *const *feeds;
    size_t feed_count;
    const Model *model; /* or NULL */
    ShoalText driver;
} Contents;

/* Appends a sealed State, with the engine's options and columns. */
bool stored_write(const Engine *engine, const Contents *contents, Buffer *out, Error *error);

typedef struct Opened {
    EnvelopeKind kind;
    const Stored__State *state;
    const char **options; /* ends with NULL, and has room for one more */
    ShoalColumns columns;
} Opened;

bool stored_open(ShoalText bytes, Arena *arena, Opened *opened, Error *error);

/* Fills in a feed that has no rows yet. */
bool stored_read_feed(const Engine *engine, const Stored__Feed *message, Feed *feed, Error *error);
