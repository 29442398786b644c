#include "cli/remote/outage.h"

#include "base/clock.h"

/* A connection that is back at once is not worth a word. */
static const double QUIET_SECONDS = 1;

bool outage_note(Outage *outage, const Error *trouble, bool final, Error *error) {
    const char *service = outage->service, *place = outage->address->shown;
    if (!trouble) {
        if (outage->told) REMOTE_SAY(outage->call, "reached %s at %s", service, place);
        outage->since = 0;
        outage->told = false;
        return true;
    }
    if (final && trouble->status != SHOAL_IO_FAILED) {
        *error = *trouble;
        return false;
    }
    if (outage->since == 0) outage->since = clock_seconds();
    double away = clock_seconds() - outage->since;
    double limit = outage->call->remote.broker_timeout.seconds;
    if (final || (limit > 0 && away > limit))
        return FAIL(error, SHOAL_IO_FAILED, "cannot use %s at %s: %s", service, place,
                    *trouble->message ? trouble->message : "it does not answer");
    if (!outage->told && away > QUIET_SECONDS && *trouble->message) {
        REMOTE_SAY(outage->call, "waiting for %s at %s: %s", service, place, trouble->message);
        outage->told = true;
    }
    return true;
}

bool outage_watch(Outage *outage, Link *link, LinkStatus *status, Error *error) {
    *status = link_status(link);
    bool well = status->connected && !status->failed;
    return outage_note(outage, well ? NULL : &status->trouble, status->failed, error);
}

bool save_message(const void *message, Arena *arena, ProtobufCBinaryData *field, Error *error) {
    field->len = protobuf_c_message_get_packed_size(message);
    field->data = ARENA_NEW(arena, uint8_t, field->len + 1);
    if (!field->data) return FAIL_MEMORY(error);
    protobuf_c_message_pack(message, field->data);
    return true;
}
