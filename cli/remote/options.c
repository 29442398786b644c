#include "cli/remote/options.h"

#include <stdlib.h>

#define AT(field) offsetof(RemoteOptions, field)

enum { FOR_REMOTE = FOR_SITE | FOR_COORDINATOR, FOR_BROKER = FOR_REMOTE | FOR_PARTITION };

const Option remote_options[] = {
    {"broker", "URL", OPTION_TEXT, AT(broker), FOR_BROKER,
     .help = "amqp://HOST[:PORT][/VHOST] or amqps; log in by SHOAL_BROKER_USER and "
             "SHOAL_BROKER_PASSWORD"},
    {"job", "NAME", OPTION_TEXT, AT(job), FOR_REMOTE,
     .help = "the job that this process is part of"},
    {"id", "NAME", OPTION_TEXT, AT(id), FOR_REMOTE,
     .help = "this site's name, or this coordinator's in the job of --parent"},
    {"ca", "FILE", OPTION_TEXT, AT(ca), FOR_BROKER, .help = "the certificates that amqps trusts",
     .preset = "/etc/ssl/certs/ca-certificates.crt"},
    {"broker-timeout", "DURATION", OPTION_SPAN, AT(broker_timeout), FOR_BROKER,
     .help = "fail when the broker or Redis has been away this long; by default wait for ever"},
    {"report-every", "DURATION", OPTION_SPAN, AT(report_every), FOR_REMOTE,
     .help = "the longest that a live feed's new rows go unreported", .preset = "5s"},
    {"late-after", "DURATION", OPTION_SPAN, AT(late_after), FOR_COORDINATOR,
     .help = "call a site late after this much silence", .preset = "15s"},
    {"fresh", NULL, OPTION_FLAG, AT(fresh), FOR_COORDINATOR,
     .help = "first discard what an unfinished job of this name left behind"},
    {"parent", "JOB", OPTION_TEXT, AT(parent), FOR_COORDINATOR,
     .help = "report to that job's coordinator, as the site --id"},
    {"parent-broker", "URL", OPTION_TEXT, AT(parent_broker), FOR_COORDINATOR,
     .help = "the broker of --parent, if it is another"},
    {"redis", "URL", OPTION_TEXT, AT(redis), FOR_REMOTE,
     .help = "redis://HOST[:PORT][/DATABASE], where sampling coordinators share one sample"},
    {"queue", "NAME", OPTION_TEXT, AT(queue), FOR_SITE,
     .help = "read rows from this queue, which other sites may share; needs --checkpoint"},
    {"queue-header", "A,B", OPTION_TEXT, AT(queue_header), FOR_SITE,
     .help = "the header line of the queue's CSV rows"},
    {"idle", "DURATION", OPTION_SPAN, AT(idle), FOR_SITE,
     .help = "end when the queue has been empty this long"},
    {"publish", "PREFIX", OPTION_TEXT, AT(publish), FOR_PARTITION,
     .help = "send each node's rows to a queue of --broker: PREFIX.0, PREFIX.1 and so on"},
    {0},
};

static bool check_name(const char *name, const char *option, Error *error) {
    return !name || name_is_valid(name) ||
           FAIL(error, SHOAL_BAD_CALL,
                "--%s takes up to 100 bytes of text, without slashes or control characters",
                option);
}

bool remote_check(const Call *call, Error *error) {
    const RemoteOptions *options = &call->remote;
    const Settings *settings = &call->settings;
    if (!options->job)
        return FAIL(error, SHOAL_BAD_CALL, "%s needs --job NAME", call->command->name);
    for (const Option *option = remote_options; option->name; option++)
        if (option->kind == OPTION_SPAN &&
            ((const Span *)((const char *)options + option->offset))->rows)
            return FAIL(error, SHOAL_BAD_CALL, "--%s takes a duration, such as 30s", option->name);
    if (call->run.until_error > 0)
        return FAIL(error, SHOAL_BAD_CALL, "--until-error does not work across machines");
    if (options->redis &&
        (call->job->scope != FOR_SAMPLE || !settings->size || has_window(settings)))
        return FAIL(error, SHOAL_BAD_CALL, "--redis is for sample --size N, without --window");
    return check_name(options->job, "job", error) && check_name(options->id, "id", error) &&
           check_name(options->parent, "parent", error);
}

bool remote_broker(Call *call, const char *url, Address *address, Error *error) {
    if (!url) url = call->remote.broker ? call->remote.broker : getenv("SHOAL_BROKER");
    if (!url) return FAIL(error, SHOAL_BAD_CALL, "give --broker URL, or set SHOAL_BROKER");
    if (!address_of_broker(url, &call->arena, address, error)) return false;
    address->authorities = call->remote.ca;
    return true;
}

bool remote_store(Call *call, const char *job, double patience, Store **store, Address *address,
                  Error *error) {
    if (!call->remote.redis) return true;
    if (!address_of_redis(call->remote.redis, &call->arena, address, error)) return false;
    *store = store_new(address, job, patience);
    return *store || FAIL_MEMORY(error);
}
