#include "methods/spectral/sample.h"

#include "base/wire.h"
#include "methods/spectral/spectral.pb-c.h"

#include <math.h>
#include <stdlib.h>

enum { USUAL_BUDGET = 1024, ROWS_A_CLUSTER = 48, FEWEST_A_CLUSTER = 4 };

#define MARK_LIMIT 1e250

size_t sample_budget(const Context *context) {
    const Settings *settings = &context->settings;
    if (settings->summaries) return MAX(settings->summaries, FEWEST_A_CLUSTER * settings->k);
    return MAX(USUAL_BUDGET, ROWS_A_CLUSTER * settings->k);
}

void sample_clear(Sample *sample) {
    summaries_free(&sample->set);
    free(sample->marks);
    free(sample->batch_pieces);
    *sample = (Sample){.set = sample->set};
}

void sample_decay(Sample *sample, double factor) {
    size_t kept = 0;
    for (size_t at = 0; at < sample->set.count; at++) {
        if (sample->set.weights[at] * factor < FADED) continue;
        Mark mark = sample->marks[at];
        sample->marks[kept++] =
            (Mark){fmin(mark.key / factor, MARK_LIMIT), mark.copies * factor, mark.piece};
    }
    summaries_decay(&sample->set, factor, FADED);
    sample->batch_count = 0;
}

bool sample_pack(const Sample *sample, Buffer *out, Error *error) {
    Arena arena = {0};
    Buffer summaries = {0};
    size_t count = sample->set.count;
    Shoal__SpectralSample state = SHOAL__SPECTRAL_SAMPLE__INIT;
    state.n_keys = state.n_copies = state.n_pieces = count;
    state.keys = ARENA_NEW(&arena, double, count);
    state.copies = ARENA_NEW(&arena, double, count);
    state.pieces = ARENA_NEW(&arena, uint32_t, count);
    state.scale = sample->scale;
    bool ok = arena.failed ? FAIL_MEMORY(error) : summaries_pack(&sample->set, &summaries, error);
    for (size_t at = 0; ok && at < count; at++) {
        state.keys[at] = fmin(sample->marks[at].key, MARK_LIMIT);
        state.copies[at] = sample->marks[at].copies;
        state.pieces[at] = sample->marks[at].piece + 1;
    }
    state.summaries = wire_bytes(buffer_view(&summaries));
    ok = ok && wire_pack(&state, out, error);
    buffer_free(&summaries);
    arena_free(&arena);
    return ok;
}

static bool read_marks(Sample *sample, const Shoal__SpectralSample *state, Error *error) {
    size_t count = sample->set.count;
    sample->marks = NEW(Mark, count);
    if (!sample->marks) return FAIL_MEMORY(error);
    sample->scale = state->scale;
    bool sound = state->n_keys == count && state->n_copies == count && state->n_pieces == count &&
                 isfinite(state->scale) && state->scale >= 0;
    for (size_t at = 0; sound && at < count; at++) {
        Mark mark = {state->keys[at], state->copies[at], state->pieces[at] - 1};
        sound = mark.key >= 0 && mark.key <= MARK_LIMIT && mark.copies >= 0 &&
                mark.copies <= MARK_LIMIT && state->pieces[at] <= MOST_PIECES;
        sample->marks[at] = mark;
    }
    return sound || FAIL_DAMAGED(error, "a spectral summary");
}

bool sample_unpack(Sample *sample, ShoalText bytes, Error *error) {
    Arena arena = {0};
    const Shoal__SpectralSample *state =
        wire_unpack(&shoal__spectral_sample__descriptor, bytes, &arena, error);
    bool ok = state && summaries_unpack(&sample->set, wire_text(state->summaries), error) &&
              read_marks(sample, state, error);
    arena_free(&arena);
    return ok;
}
