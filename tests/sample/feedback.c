/* Threads, sites, feedback and the order of messages change the traffic, and never the sample. */
#include "base/memory.h"
#include "base/random.h"
#include "tests/sample/support.h"

#include <stdio.h>

enum { SITES = 3, STEPS = 12, STEP_ROWS = 350, SITE_ROWS = STEPS * STEP_ROWS };

static const char *const names[SITES] = {"a", "b", "c"};
static const char *const kinds[] = {"size=20", "size=20 by=g", "size=20 weight=w",
                                    "size=5 by=g weight=w"};

static ShoalJob *one_machine(const char *kind, const char *more, const Population *population) {
    char options[128];
    snprintf(options, sizeof options, "%s %s", kind, more);
    ShoalJob *job = new_job(options, 5);
    for (size_t i = 0; i < SITES; i++)
        push_rows(job, names[i], population, i * SITE_ROWS, (i + 1) * SITE_ROWS);
    return job;
}

Test(feedback, threads_sites_and_batches_change_nothing) {
    const char *const layouts[] = {"threads=4", "threads=3 sites=7 batch=50", "batch=1", "sites=2"};
    Population population = varied_population((size_t)SITES * SITE_ROWS);
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        ShoalJob *expected = one_machine(kinds[kind], "threads=1 batch=100000", &population);
        for (size_t i = 0; i < COUNT_OF(layouts); i++) {
            ShoalJob *job = one_machine(kinds[kind], layouts[i], &population);
            assert_same_sample(job, expected);
            shoal_job_free(job);
        }
        shoal_job_free(expected);
    }
    population_free(&population);
}

typedef enum Delivery { PROMPT, ERRATIC, LOST } Delivery;

typedef struct Network {
    ShoalJob *sites[SITES], *coordinator;
    ShoalBytes reports[STEPS * SITES], feedback[STEPS];
    size_t traffic;
    Random random;
} Network;

/* Erratic delivery holds some reports back to the end, and gives feedback late, twice or never. */
static void run_step(Network *network, const Population *population, size_t step,
                     Delivery delivery) {
    for (size_t i = 0; i < SITES; i++) {
        size_t first = i * SITE_ROWS + step * STEP_ROWS;
        ShoalBytes *report = &network->reports[step * SITES + i];
        push_rows(network->sites[i], names[i], population, first, first + STEP_ROWS);
        ASSERT_OK(shoal_report(network->sites[i], names[i], SHOAL_REPORT_NEWS, report, &error));
        network->traffic += report->length;
        if (delivery != ERRATIC || !step || random_below(&network->random, 2))
            receive(network->coordinator, *report);
    }
    ASSERT_OK(shoal_advance(network->coordinator, &error));
    ASSERT_OK(shoal_feedback(network->coordinator, &network->feedback[step], &error));
    for (size_t i = 0; delivery != LOST && i < SITES; i++) {
        size_t which = delivery == PROMPT ? step : random_below(&network->random, step + 1);
        receive(network->sites[i], network->feedback[which]);
    }
}

/* Gives the bytes that the sites sent. */
static size_t check_network(const char *kind, const Population *population, Delivery delivery) {
    Network network = {.coordinator = new_job(kind, 5)};
    for (size_t i = 0; i < SITES; i++) network.sites[i] = new_job(kind, 5);
    for (size_t step = 0; step < STEPS; step++) run_step(&network, population, step, delivery);
    for (size_t i = COUNT_OF(network.reports); i--;) {
        if (delivery == ERRATIC) receive(network.coordinator, network.reports[i]);
        shoal_bytes_free(&network.reports[i]);
    }
    ShoalJob *expected = one_machine(kind, "", population), *alone = new_job(kind, 5);
    assert_same_sample(network.coordinator, expected);

    /* A site still has its own sample. */
    push_rows(alone, names[0], population, 0, SITE_ROWS);
    assert_same_sample(network.sites[0], alone);

    for (size_t i = 0; i < STEPS; i++) shoal_bytes_free(&network.feedback[i]);
    for (size_t i = 0; i < SITES; i++) shoal_job_free(network.sites[i]);
    shoal_job_free(network.coordinator);
    shoal_job_free(expected);
    shoal_job_free(alone);
    return network.traffic;
}

Test(feedback, late_repeated_or_lost_costs_only_traffic) {
    Population population = varied_population((size_t)SITES * SITE_ROWS);
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        size_t prompt = check_network(kinds[kind], &population, PROMPT);
        cr_expect_lt(prompt, check_network(kinds[kind], &population, ERRATIC));
        cr_expect_lt(prompt, check_network(kinds[kind], &population, LOST));
    }
    population_free(&population);
}

Test(feedback, a_coordinator_reports_to_a_coordinator) {
    Population population = varied_population((size_t)SITES * SITE_ROWS);
    const char *kind = "size=20 by=g";
    ShoalJob *sites[SITES], *middle = new_job(kind, 5), *top = new_job(kind, 5);
    for (size_t i = 0; i < SITES; i++) sites[i] = new_job(kind, 5);
    for (size_t turn = 0; turn < (size_t)STEPS * SITES; turn++) {
        size_t i = turn % SITES, first = i * SITE_ROWS + turn / SITES * STEP_ROWS;
        push_rows(sites[i], names[i], &population, first, first + STEP_ROWS);
        send_report(sites[i], names[i], SHOAL_REPORT_NEWS, middle);
        send_report(middle, "middle", SHOAL_REPORT_NEWS, top);
    }
    ShoalJob *expected = one_machine(kind, "", &population);
    assert_same_sample(top, expected);
    for (size_t i = 0; i < SITES; i++) shoal_job_free(sites[i]);
    shoal_job_free(middle);
    shoal_job_free(top);
    shoal_job_free(expected);
    population_free(&population);
}

Test(feedback, a_whole_report_stands_alone_after_feedback) {
    Population population = {.count = 20000};
    ShoalJob *site = new_job("size=20", 5), *large = new_job("size=20", 5);
    ShoalJob *coordinator = new_job("size=20", 5), *fresh = new_job("size=20", 5);
    push_rows(large, "large", &population, 1000, 20000);
    send_report(large, "large", SHOAL_REPORT_NEWS, coordinator);
    ShoalBytes feedback;
    ASSERT_OK(shoal_feedback(coordinator, &feedback, &error));
    receive(site, feedback);
    push_rows(site, "site", &population, 0, 1000);
    send_report(site, "site", SHOAL_REPORT_WHOLE, fresh);
    assert_same_sample(fresh, site);
    shoal_bytes_free(&feedback);
    shoal_job_free(site);
    shoal_job_free(large);
    shoal_job_free(coordinator);
    shoal_job_free(fresh);
}

Test(feedback, sites_whose_feeds_share_a_name_lose_no_rows) {
    ShoalJob *coordinator = new_job("size=100", 5);
    for (size_t i = 0; i < 2; i++) {
        ShoalJob *site = new_job("size=100", 5);
        push_rows(site, "same", &(Population){0}, 0, 10 + i);
        send_report(site, names[i], SHOAL_REPORT_ENDED, coordinator);
        shoal_job_free(site);
    }
    ShoalResult *result = result_of(coordinator);
    cr_expect_eq(shoal_result_count(result, "sample"), 21);
    cr_expect(shoal_result_text(result, "note").bytes);

    ShoalJob *top = new_job("size=100", 5);
    for (size_t i = 0; i < 2; i++) send_report(coordinator, "middle", SHOAL_REPORT_WHOLE, top);
    assert_same_sample(top, coordinator);
    shoal_job_free(top);
    shoal_result_free(result);
    shoal_job_free(coordinator);
}
