/* Stopping a run in any way, and going on. */
#include "tests/support/shell.h"

#include <criterion/criterion.h>

static const char *const JOBS[] = {
    "cluster --labels labels.csv",
    "cluster --method kmeans -k 3 --window 3000 --labels labels.csv",
    "partition -k 3 --nodes 2 --out nodes --batch 400",
    "stats --by label --stats all --decay 0.1",
    "sample --size 20 --seed 5",
};
enum { JOB_COUNT = sizeof JOBS / sizeof *JOBS };

#define SAME_AS_UNBROKEN "cd ..; diff -r -x 'state*' whole broken"

Test(resume, a_file_that_grows_gives_what_an_unbroken_run_does) {
    for (int job = 0; job < JOB_COUNT; job++)
        shell_ok("set -e; rm -rf *; shoal generate drift --rows 5000 --label > all; job='%s "
                 "--format json --exclude label';"
                 "mkdir whole broken; cd whole; cp ../all in.csv; shoal $job in.csv > result; cd "
                 "../broken;"
                 "for lines in 9 1200 1200 4321 5001; do head -$lines ../all > in.csv;"
                 "  shoal $job in.csv --checkpoint state > result; done;" SAME_AS_UNBROKEN,
                 JOBS[job]);
}

Test(resume, kills_at_any_moment_lose_and_repeat_nothing) {
    for (int job = 0; job < JOB_COUNT; job++)
        shell_ok(
            "set -e; rm -rf *; shoal generate drift --rows 9000 --label > a.csv;"
            "shoal generate drift --rows 4000 --label --seed 2 > b.csv;"
            "job='%s ../a.csv ../b.csv --format json --exclude label';"
            "mkdir whole broken; cd whole; shoal $job > result; cd ../broken;"
            "for signal in KILL TERM KILL INT KILL; do before=$(cksum state 2>&1 || true); set -m;"
            "  shoal $job --checkpoint state --checkpoint-every 333 > result &"
            "  while kill -0 $! && [ \"$(cksum state 2>&1 || true)\" = \"$before\" ]; do :; done;"
            "  kill -$signal $! || true; wait $! || true; done;"
            "shoal $job --checkpoint state > result;" SAME_AS_UNBROKEN,
            JOBS[job]);
}

Test(resume, an_interrupt_prints_the_result_so_far_and_saves_it) {
    cr_assert_str_eq(shell_ok("set -e; printf 'x\\n1\\n2\\n' > a.csv; job='stats a.csv --stats sum "
                              "--format csv --checkpoint state';"
                              "shoal $job --follow --every 2 > out & until [ -s out ]; do sleep "
                              "0.05; done; kill -TERM $!; wait $!;"
                              "echo 4 >> a.csv; shoal $job"),
                     "column,sum\nx,7\n");
}

Test(resume, a_bad_row_can_be_mended_and_the_run_resumed) {
    shell_ok("(echo x; seq 30000) > good; (cat good; echo oops) > a.csv; ! shoal stats a.csv "
             "--checkpoint state");
    Outcome outcome = shell("(cat good; echo 7) > a.csv; shoal stats a.csv --checkpoint state "
                            "--format json | jq .rows");
    cr_assert_str_eq(outcome.out, "30001\n");
    ASSERT_CONTAINS(outcome.err, "resuming after 30000 rows");
}

Test(resume, another_job_or_another_file_is_refused) {
    shell_ok(
        "shoal generate --rows 50 > a.csv; shoal cluster a.csv --checkpoint state; cp state good");
    ASSERT_CONTAINS(shell("shoal cluster a.csv --checkpoint state --decay 1").err,
                    "its --decay is not given");
    ASSERT_CONTAINS(shell("shoal cluster a.csv --checkpoint state --labels l").err,
                    "other --labels");
    cr_assert_eq(
        shell("shoal generate --seed 2 > a.csv; shoal cluster a.csv --checkpoint state").status, 1);
    shell_ok("cmp state good");
}

Test(resume, a_full_disk_leaves_the_last_checkpoint_whole) {
    shell_ok("shoal generate --rows 900 > all; head -9 all > a.csv; shoal stats a.csv --checkpoint "
             "state; cp state good");
    Outcome outcome = shell("cp all a.csv; ulimit -f 4; shoal stats a.csv --checkpoint state");
    cr_assert_eq(outcome.status, 1);
    ASSERT_CONTAINS(outcome.err, "cannot write state: File too large");
    shell_ok("cmp state good && [ ! -e state.writing ]");
}
