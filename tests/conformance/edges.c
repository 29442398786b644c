/* Very long streams and degenerate ones. */
#include "tests/conformance/trial.h"

#include <math.h>

enum { EPOCHS = 10000, SMALL_BATCH = 4 };

static void assert_mass(Trial trial, const char *more, double expected) {
    ShoalJob *job = trial_job(trial, more);
    trial_push(job, "feed", trial_rows(0, (size_t)EPOCHS * SMALL_BATCH));
    cr_assert_eq(trial_number(job, "epoch"), EPOCHS);
    /* Under decay, a summary that has faded to next to nothing is dropped. */
    double mass = trial_mass(job), slack = strstr(more, "decay") ? 0.02 : 1e-9;
    cr_assert(fabs(mass - expected) <= slack * expected, "%s %s: %.12g for %.12g",
              trial.method->name, more, mass, expected);
    shoal_job_free(job);
}

static void conserves(Trial trial) {
    assert_mass(trial, "batch=4", EPOCHS * SMALL_BATCH);
    if (trial.method->decay)
        assert_mass(trial, "batch=4 decay=0.01", SMALL_BATCH / (1 - exp2(-0.01)));
}

Test(conformance, mass_is_conserved_over_ten_thousand_epochs) {
    for_each_method(conserves);
}

static void empty_and_one_row(Trial trial) {
    ShoalJob *job = trial_job(trial, "");
    cr_assert_eq(trial_mass(job), 0);
    trial_push(job, "feed", trial_rows(0, 0));
    cr_assert_eq(trial_number(job, "rows"), 0);
    trial_push(job, "feed", trial_rows(0, 1));
    cr_assert_eq(trial_mass(job), 1, "%s %s", trial.method->name, trial.variant);
    shoal_job_free(job);
}

Test(conformance, empty_and_one_row_inputs_have_a_result) {
    for_each_trial(empty_and_one_row);
}

static void constant(Trial trial) {
    static const double values[] = {0, 7.25, -1e70, 1e-300};
    for (size_t i = 0; i < COUNT_OF(values) && !trial.method->keeps_records; i++) {
        ShoalJob *job = trial_job(trial, "");
        ShoalRows rows = trial_rows(0, 700);
        for (size_t j = 0; j < rows.count * WIDTH; j++) ((double *)rows.numbers)[j] = values[i];
        trial_push(job, "feed", rows);
        cr_assert_eq(trial_mass(job), 700);
        double centre =
            trial_number(job, trial.method->label ? "clusters/0/center/0" : "stats/0/mean");
        cr_assert(fabs(centre - values[i]) <= 1e-12 * fabs(values[i]), "%s: %g", trial.method->name,
                  centre);
        cr_assert(isnan(trial_number(job, "clusters/1/id")), "%s", trial.method->name);
        shoal_job_free(job);
    }
}

Test(conformance, constant_input_gives_that_constant) {
    for_each_method(constant);
}

static void non_finite(Trial trial) {
    if (trial.method->keeps_records) return;
    ShoalJob *job = trial_job(trial, "");
    ShoalRows rows = trial_rows(0, 650);
    double *numbers = (double *)rows.numbers;
    /* Whole batches are missing too. */
    for (size_t row = 0; row < rows.count; row++)
        if (row < 400 || row % 10 == 0) numbers[row * WIDTH] = NAN;
    trial_push(job, "feed", rows);
    cr_assert_eq(trial_mass(job), 225, "%s", trial.method->name);
    cr_assert_eq(trial_number(job, trial.method->label ? "skipped" : "stats/0/missing"), 425);

    const char *before = trial_json(job);
    numbers[999] = INFINITY;
    cr_assert_eq(shoal_push(job, 0, &rows, NULL), SHOAL_BAD_DATA);
    ASSERT_SAME(trial, before, trial_json(job));
    shoal_job_free(job);
}

Test(conformance, missing_values_are_counted_and_infinite_ones_refused) {
    for_each_method(non_finite);
}
