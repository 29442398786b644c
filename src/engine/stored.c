#include "engine/stored.h"

#include "base/text.h"
#include "engine/row_check.h"

#include <math.h>

/* A feed's counts stay exact as doubles, and a million feeds' sum fits 64 bits. */
static const uint64_t ROW_LIMIT = UINT64_C(1) << 44;

static bool pack_panes(const Engine *engine, const Feed *feed, Stored__Feed *message, Arena *arena,
                       Error *error) {
    size_t count = 0;
    for (size_t site = 0; site < feed->site_count; site++) count += feed->sites[site].count;
    Stored__Pane *next = ARENA_NEW(arena, Stored__Pane, count);
    message->panes = ARENA_NEW(arena, Stored__Pane *, count);
    if (arena->failed) return FAIL_MEMORY(error);
    for (size_t site = 0; site < feed->site_count; site++) {
        for (size_t i = 0; i < feed->sites[site].count; i++, next++) {
            const Pane *pane = &feed->sites[site].panes[i];
            stored__pane__init(next);
            next->site = (uint32_t)site;
            next->index = pane->index;
            next->rows = pane->rows;
            next->oldest = pane->oldest;
            message->panes[message->n_panes++] = next;
            if (!state_pack(&engine->method->summary, &engine->context, pane->summary, arena,
                            &next->summary, error))
                return false;
        }
    }
    return true;
}

static bool pack_feed(const Engine *engine, const Feed *feed, Stored__Feed *message, Arena *arena,
                      Error *error) {
    ShoalRows open = row_store_rows(&feed->open), tail = row_store_rows(&feed->tail);
    stored__feed__init(message);
    message->name = feed->name;
    message->hash = feed->hash;
    message->remote = feed->remote;
    message->state = feed->state;
    message->rows = feed->rows;
    message->skipped = feed->skipped;
    message->late = feed->late;
    message->epoch = feed->epoch;
    message->expired = feed->expired;
    message->retired_at = feed->retired_at;
    message->newest = feed->newest;
    message->newest_dropped = feed->newest_dropped;
    message->open = rows_pack(&open, &engine->context.columns, arena);
    message->tail = rows_pack(&tail, &engine->context.columns, arena);
    return pack_panes(engine, feed, message, arena, error) &&
           model_store(&feed->tallies, &engine->context, engine->method, arena, &message->tallies,
                       error);
}

static bool fill_state(const Engine *engine, const Contents *contents, Stored__State *state,
                       Arena *arena, Error *error) {
    const ShoalColumns *columns = &engine->context.columns;
    state->options = (char **)engine->options;
    while (engine->options[state->n_options]) state->n_options++;
    state->number_columns = (char **)columns->numbers;
    state->n_number_columns = columns->number_count;
    state->text_columns = (char **)columns->texts;
    state->n_text_columns = columns->text_count;
    state->has_header = columns->header != NULL;
    state->header = wire_bytes(text_of(columns->header));
    state->rows = engine->led ? engine->feedback_rows : engine->rows;
    state->led = engine->led && contents->kind == ENVELOPE_CHECKPOINT;
    state->settled = engine->settled || contents->kind != ENVELOPE_CHECKPOINT;
    state->turn = engine->turn;
    state->driver = wire_bytes(contents->driver);

    Stored__Feed *feeds = ARENA_NEW(arena, Stored__Feed, contents->feed_count);
    state->feeds = ARENA_NEW(arena, Stored__Feed *, contents->feed_count);
    if (arena->failed) return FAIL_MEMORY(error);
    for (size_t i = 0; i < contents->feed_count; i++) {
        state->feeds[state->n_feeds++] = &feeds[i];
        if (!pack_feed(engine, contents->feeds[i], &feeds[i], arena, error)) return false;
    }
    if (contents->model && !model_store(contents->model, &engine->context, engine->method, arena,
                                        &state->model, error))
        return false;
    return !arena->failed || FAIL_MEMORY(error);
}

bool stored_write(const Engine *engine, const Contents *contents, Buffer *out, Error *error) {
    Arena arena = {0};
    Stored__State state = STORED__STATE__INIT;
    bool done = fill_state(engine, contents, &state, &arena, error) &&
                envelope_seal(contents->kind, &state, out, error);
    arena_free(&arena);
    return done;
}

bool stored_open(ShoalText bytes, Arena *arena, Opened *opened, Error *error) {
    ShoalText payload;
    if (!envelope_open(bytes, &opened->kind, &payload, error)) return false;
    const Stored__State *state = opened->state =
        wire_unpack(&stored__state__descriptor, payload, arena, error);
    if (!state) return false;
    opened->options = ARENA_NEW(arena, const char *, state->n_options + 2);
    const char *header = arena_copy(arena, state->header.data, state->header.len);
    if (arena->failed) return FAIL_MEMORY(error);
    for (size_t i = 0; i < state->n_options; i++) opened->options[i] = state->options[i];
    opened->columns =
        (ShoalColumns){(const char *const *)state->number_columns, state->n_number_columns,
                       (const char *const *)state->text_columns, state->n_text_columns,
                       state->has_header ? header : NULL};
    return true;
}

static bool read_rows(const Engine *engine, const Stored__Rows *message, uint64_t most,
                      RowStore *store, Error *error) {
    Arena arena = {0};
    ShoalRows rows;
    const Context *context = &engine->context;
    bool done = rows_unpack(message, &context->columns, &arena, &rows, error);
    if (done && (rows.count > most || !rows_check(context, engine->method, &rows, error)))
        done = FAIL_DAMAGED(error, "a batch of rows");
    done = done && row_store_append(store, &context->columns, &rows, error);
    arena_free(&arena);
    return done;
}

static bool read_pane(const Engine *engine, const Stored__Pane *message, Feed *feed, Error *error) {
    if (message->site >= feed->site_count) return FAIL_DAMAGED(error, "a site's number");
    Site *site = &feed->sites[message->site];
    bool in_order = !site->count || site->panes[site->count - 1].index < message->index;
    bool placed = engine->window.timed
                      ? fabs(message->oldest) <= TIME_LIMIT
                      : message->oldest >= 0 && message->oldest <= (double)ROW_LIMIT;
    if (!in_order || !placed || message->rows > feed->rows ||
        fabs((double)message->index) > 0x1p60 || (engine->window.length == 0 && message->index))
        return FAIL_DAMAGED(error, "a pane");
    Pane *pane = site_pane(site, &engine->context, engine->method, message->index);
    if (!pane) return FAIL_MEMORY(error);
    pane->rows = message->rows;
    pane->oldest = message->oldest;
    return engine->method->summary.unpack(&engine->context, pane->summary,
                                          wire_text(message->summary), error);
}

static bool counts_are_sound(const Engine *engine, const Stored__Feed *message) {
    bool placed = engine->window.timed
                      ? fabs(message->newest) <= TIME_LIMIT
                      : message->newest >= 0 && message->newest < (double)message->rows;
    return message->state <= FEED_RETIRED && message->rows <= ROW_LIMIT &&
           message->epoch <= ROW_LIMIT && message->skipped <= message->rows &&
           message->late <= message->rows && message->expired <= message->rows &&
           (message->rows ? placed : message->newest == -INFINITY);
}

bool stored_read_feed(const Engine *engine, const Stored__Feed *message, Feed *feed, Error *error) {
    if (!counts_are_sound(engine, message)) return FAIL_DAMAGED(error, "a site's counts");
    feed->hash = message->hash;
    feed->state = message->state;
    feed->rows = message->rows;
    feed->skipped = message->skipped;
    feed->late = message->late;
    feed->epoch = message->epoch;
    feed->expired = message->expired;
    feed->retired_at = message->retired_at;
    feed->newest = message->newest;
    feed->newest_dropped = message->newest_dropped;
    for (size_t i = 0; i < message->n_panes; i++)
        if (!read_pane(engine, message->panes[i], feed, error)) return false;

    uint64_t held = feed->remote ? 0 : feed->rows;
    uint64_t round = engine->context.settings.batch * feed->site_count;
    return read_rows(engine, message->open, held ? (held - 1) % round + 1 : 0, &feed->open,
                     error) &&
           read_rows(engine, message->tail, held, &feed->tail, error) &&
           model_restore_tallies(&feed->tallies, message->tallies, &engine->context, error);
}
