/* What a coordinator sends to its sites. */
#include "cli/remote/coordinator.h"

#include "base/clock.h"
#include "engine/report.h"

#include <stdio.h>

static bool send_to(Coordinator *coordinator, const Asker *site, Net__Kind kind, ShoalText body,
                    Error *error) {
    Net__Letter letter = NET__LETTER__INIT;
    letter.kind = kind;
    letter.site = (char *)site->id;
    letter.born = site->born;
    letter.sequence = site->sequence;
    letter.origin = coordinator->origin;
    letter.body = wire_bytes(body);
    return link_send(coordinator->link, &letter, error);
}

static Asker asker_of(const Net__Letter *letter) {
    Asker asker = {.born = letter->born, .sequence = letter->sequence};
    snprintf(asker.id, sizeof asker.id, "%s", letter->site);
    return asker;
}

bool answer_now(Coordinator *coordinator, const Net__Letter *letter, Net__Kind kind, ShoalText body,
                Error *error) {
    Asker site = asker_of(letter);
    return send_to(coordinator, &site, kind, body, error);
}

bool answer_later(Coordinator *coordinator, const Net__Letter *letter, Error *error) {
    if (letter->ended)
        return answer_now(coordinator, letter, NET__KIND__ANSWER, (ShoalText){0}, error);
    if (!RESERVE(coordinator->askers, coordinator->asker_capacity, coordinator->asker_count + 1))
        return FAIL_MEMORY(error);
    coordinator->askers[coordinator->asker_count++] = asker_of(letter);
    return true;
}

void answers_renew_origin(Coordinator *coordinator, uint64_t origin) {
    coordinator->origin = origin;
    coordinator->next_beacon = 0;
}

/* Only clusterers and samples without a window have a use for the model. */
static bool has_feedback(const Engine *engine) {
    if (!engine || !engine->rows) return false;
    return engine->method->label || (engine_accumulates(engine) && engine->context.settings.size);
}

bool answers_send(Coordinator *coordinator, Error *error) {
    static const Asker all = {0};
    Engine *engine = coordinator->run.engine;
    LinkStatus status = link_status(coordinator->link);
    double now = clock_seconds();
    if (!status.connected || !coordinator->origin) return true;
    uint64_t raw_share = coordinator->raw_bytes / MAX(coordinator->roster.count, 1);
    bool feeds = coordinator->unsent && has_feedback(engine) &&
                 pace_is_due(&coordinator->pace, now, raw_share,
                             UNHURRIED * coordinator->run.call->remote.report_every.seconds);
    bool beacons =
        now >= coordinator->next_beacon || status.connection != coordinator->greeted_connection;
    size_t owed = coordinator->unsettled ? 0 : coordinator->asker_count;

    Buffer model = {0};
    bool done = !(feeds || owed) || !has_feedback(engine) || engine_feedback(engine, &model, error);
    ShoalText body = buffer_view(&model), none = {0};
    if (done && (feeds || beacons)) {
        done = send_to(coordinator, &all, NET__KIND__FEEDBACK, feeds ? body : none, error);
        coordinator->next_beacon = now + BEACON_SECONDS;
        coordinator->greeted_connection = status.connection;
    }
    if (feeds) pace_sent(&coordinator->pace, now, clock_seconds(), body.length);
    coordinator->unsent &= !feeds;
    for (const Asker *site = coordinator->askers; done && site < coordinator->askers + owed; site++)
        done = send_to(coordinator, site, NET__KIND__ANSWER, feeds ? none : body, error);
    coordinator->asker_count -= owed;
    buffer_free(&model);
    return done;
}
