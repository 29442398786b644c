/* Saved state comes back whole, or not at all. */
#include "tests/conformance/trial.h"

#include <math.h>

static void assert_refused(ShoalJob *receiver, const uint8_t *data, size_t length) {
    ShoalJob *loaded;
    cr_assert_eq(shoal_load(data, length, 1, &loaded, NULL), SHOAL_BAD_STATE);
    cr_assert_null(loaded);
    cr_assert_eq(shoal_receive(receiver, data, length, NULL), SHOAL_BAD_STATE);
}

static void damage(Trial trial) {
    ShoalJob *job = trial_job(trial, "");
    trial_push(job, "feed", trial_rows(0, 500));
    const char *before = trial_json(job);
    ShoalBytes states[4];
    ASSERT_OK(shoal_save_checkpoint(job, &states[0], &error));
    ASSERT_OK(shoal_save_model(job, &states[1], &error));
    ASSERT_OK(shoal_report(job, "site", SHOAL_REPORT_WHOLE, &states[2], &error));
    ASSERT_OK(shoal_feedback(job, &states[3], &error));
    for (ShoalBytes *state = states; state < states + COUNT_OF(states); state++) {
        for (size_t at = 0; at < state->length; at += 1 + at / 8) {
            assert_refused(job, state->data, at);
            state->data[at] ^= 1 << at % 8;
            assert_refused(job, state->data, state->length);
            state->data[at] ^= 1 << at % 8;
        }
        shoal_bytes_free(state);
    }
    ASSERT_SAME(trial, before, trial_json(job));
    shoal_job_free(job);
}

Test(conformance, damaged_or_truncated_state_is_refused) {
    for_each_method(damage);
}

static void foreign_report(Trial trial) {
    ShoalJob *job = trial_job(trial, ""), *other = trial_job(trial, "window=100");
    ShoalBytes report;
    ShoalError refusal;
    trial_push(other, "feed", trial_rows(0, 10));
    ASSERT_OK(shoal_report(other, "site", SHOAL_REPORT_WHOLE, &report, &error));
    cr_assert_eq(shoal_receive(job, report.data, report.length, &refusal), SHOAL_BAD_STATE);
    cr_assert_str_eq(refusal.message, "its --window is 100, but this job's is not given");
    cr_assert_eq(trial_number(job, "rows"), 0);
    shoal_bytes_free(&report);
    shoal_job_free(other);
    shoal_job_free(job);
}

Test(conformance, a_report_of_another_job_is_refused_with_the_reason) {
    for_each_method(foreign_report);
}

static void assert_same_labels(ShoalJob *job, ShoalJob *loaded) {
    ShoalLabel ours[100], theirs[100];
    ShoalRows rows = trial_rows(5000, 100);
    ASSERT_OK(shoal_assign(job, &rows, ours, &error));
    ASSERT_OK(shoal_assign(loaded, &rows, theirs, &error));
    for (size_t row = 0; row < rows.count; row++)
        cr_assert(ours[row].cluster >= 0 && ours[row].cluster == theirs[row].cluster &&
                  ours[row].distance == theirs[row].distance);
}

static void saved_model(Trial trial) {
    ShoalJob *job = trial_job(trial, ""), *loaded;
    trial_push(job, "feed", trial_rows(0, 1150));
    ShoalBytes model;
    ASSERT_OK(shoal_save_model(job, &model, &error));
    ASSERT_OK(shoal_load(model.data, model.length, 0, &loaded, &error));
    cr_assert_eq(trial_number(loaded, "rows"), 1150);
    double mass = trial_mass(job);
    cr_assert(fabs(trial_mass(loaded) - mass) <= 1e-9 * mass, "%s %s: %g for %g",
              trial.method->name, trial.variant, trial_mass(loaded), mass);
    if (trial.method->label) assert_same_labels(job, loaded);
    shoal_bytes_free(&model);
    shoal_job_free(loaded);
    shoal_job_free(job);
}

Test(conformance, a_saved_model_keeps_its_mass_and_its_labels) {
    for_each_trial(saved_model);
}
