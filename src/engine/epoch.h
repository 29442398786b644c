/* Taking rows, and closing an epoch when every site has had its batch. */
#pragma once

#include "engine/engine.h"

/* The rows must pass rows_check. */
bool engine_push(Engine *engine, size_t feed, const ShoalRows *rows, Error *error);
bool engine_end_feed(Engine *engine, size_t feed, FeedState state, Error *error);

/* The rows that a feed can take before its epoch is full. */
uint64_t engine_room(const Engine *engine, const Feed *feed);

/* An epoch at a coordinator, whose rows come as reports. */
bool engine_advance(Engine *engine, Error *error);

/* Ends a tumbling window at a coordinator, before it takes the reports on the window `turn`. */
bool engine_turn(Engine *engine, int64_t turn, Error *error);
