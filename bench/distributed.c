/* Plays many sites over one connection, for bench/distributed.py.
 *
 *   bench_distributed BROKER JOB FIRST_SITE SITES ROUNDS OPTION=VALUE...
 *
 * In each round every site sends a whole report, on 500 more rows. It makes all reports first, then
 * prints their bytes, and sends them when a line comes on standard input. */
#include "base/random.h"
#include "net/link.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Clustering every site's rows would take longer than what is measured, so sites share reports. */
enum { ROUND_ROWS = 500, WIDTH = 2, GROUPS = 6, DISTINCT_CLUSTERINGS = 50, IN_FLIGHT = 256 };

typedef struct Plan {
    size_t first, sites, rounds, distinct;
    const char *const *options;
    bool samples;
    ShoalBytes *reports; /* distinct x rounds */
} Plan;

static bool push_round(ShoalJob *job, size_t feed, Random *random, Error *error) {
    double numbers[ROUND_ROWS][WIDTH];
    char lines[ROUND_ROWS][24];
    ShoalText records[ROUND_ROWS];
    for (size_t row = 0; row < ROUND_ROWS; row++) {
        uint64_t group = random_below(random, GROUPS), across = group % 3, up = group / 3;
        numbers[row][0] = (double)across * 12 + random_normal(random);
        numbers[row][1] = (double)up * 12 + random_normal(random);
        int length = snprintf(lines[row], sizeof lines[row], "%d,%d\n",
                              (int)(numbers[row][0] * 1e6), (int)(numbers[row][1] * 1e6));
        records[row] = (ShoalText){lines[row], (size_t)length};
    }
    ShoalRows rows = {.count = ROUND_ROWS, .numbers = numbers[0], .records = records};
    return shoal_push(job, feed, &rows, error) == SHOAL_OK;
}

static bool make_reports(const Plan *plan, size_t site, Error *error) {
    static const char *const names[WIDTH] = {"x", "y"};
    ShoalColumns columns = {names, plan->samples ? 0 : WIDTH, .header = "x,y\n"};
    Random random = {hash_pair(plan->first, site)};
    ShoalJob *job = NULL;
    size_t feed;
    bool done = shoal_job_new(plan->options, &columns, &job, error) == SHOAL_OK &&
                shoal_feed(job, "feed", &feed, error) == SHOAL_OK;
    for (size_t round = 0; done && round < plan->rounds; round++)
        done = push_round(job, feed, &random, error) &&
               shoal_report(job, "site",
                            round + 1 < plan->rounds ? SHOAL_REPORT_WHOLE : SHOAL_REPORT_ENDED,
                            &plan->reports[site * plan->rounds + round], error) == SHOAL_OK;
    shoal_job_free(job);
    return done;
}

static const ShoalBytes *report_of(const Plan *plan, size_t site, size_t round) {
    return &plan->reports[site % plan->distinct * plan->rounds + round];
}

static bool wait_for_confirms(Link *link, size_t most, Error *error) {
    for (LinkStatus status; (status = link_status(link)).unconfirmed > most;) {
        *error = status.trouble;
        if (status.failed) return false;
        message_free(link_take(link));
        link_wait(link, 0.01);
    }
    return true;
}

static bool send_reports(const Plan *plan, Link *link, Error *error) {
    for (size_t round = 0; round < plan->rounds; round++)
        for (size_t site = 0; site < plan->sites; site++) {
            char id[32];
            snprintf(id, sizeof id, "site %zu", plan->first + site);
            const ShoalBytes *report = report_of(plan, site, round);
            Net__Letter letter = NET__LETTER__INIT;
            letter.kind = NET__KIND__WHOLE;
            letter.site = id;
            letter.born = 1;
            letter.sequence = round + 1;
            letter.ended = round + 1 == plan->rounds;
            letter.body = (ProtobufCBinaryData){report->length, report->data};
            if (!wait_for_confirms(link, IN_FLIGHT, error) || !link_send(link, &letter, error))
                return false;
        }
    return wait_for_confirms(link, 0, error);
}

static bool play(const Plan *plan, const char *broker, const char *job, Error *error) {
    size_t bytes = 0;
    for (size_t site = 0; site < plan->sites; site++) {
        if (site < plan->distinct && !make_reports(plan, site, error)) return false;
        for (size_t round = 0; round < plan->rounds; round++)
            bytes += report_of(plan, site, round)->length;
    }
    printf("%zu\n", bytes);
    fflush(stdout);
    getchar();

    Arena arena = {0};
    LinkSetup setup = {.role = LINK_SITE, .job = job, .id = "players"};
    Link *link = NULL;
    bool done = address_of_broker(broker, &arena, &setup.address, error) &&
                link_open(&setup, &link, error) && send_reports(plan, link, error);
    link_close(link);
    arena_free(&arena);
    return done;
}

int main(int count, char **arguments) {
    if (count < 7) return 2;
    Plan plan = {strtoul(arguments[3], NULL, 10), strtoul(arguments[4], NULL, 10),
                 strtoul(arguments[5], NULL, 10), .options = (const char *const *)arguments + 6,
                 .samples = strcmp(arguments[6], "method=sample") == 0};
    plan.distinct = plan.samples ? plan.sites : MIN(plan.sites, DISTINCT_CLUSTERINGS);
    plan.reports = NEW(ShoalBytes, plan.distinct * plan.rounds);
    Error error = {SHOAL_NO_MEMORY, "out of memory"};
    bool done = plan.reports && play(&plan, arguments[1], arguments[2], &error);
    if (!done) fprintf(stderr, "%s\n", error.message);
    for (size_t i = 0; plan.reports && i < plan.distinct * plan.rounds; i++)
        shoal_bytes_free(&plan.reports[i]);
    free(plan.reports);
    return !done;
}
