#include "tests/support/shell.h"

#include <criterion/criterion.h>
#include <string.h>

Test(report, being_watched_never_changes_a_result) {
    const char *const jobs[] = {
        "cluster --sites 2 --decay 0.2 --batch 100 --labels labels",
        "cluster --method kmeans -k 3 --window 1000 --labels labels",
        "partition -k 3 --nodes 2 --batch 300 --out nodes --overwrite --labels labels",
        "stats --stats mean,p90 --every 700",
        "sample --size 9 --seed 1",
    };
    shell_ok("shoal generate lively --rows 2500 >in.csv; touch labels");
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        const char *script = "shoal %s in.csv --format jsonl %s && cksum labels";
        cr_assert_str_eq(shell_ok(script, jobs[i], "--report out.html --serve 0"),
                         shell_ok(script, jobs[i], ""));
        ASSERT_CONTAINS(scratch_read("out.html"), "\"rows\": 2500");
    }
}

Test(report, watch_keeps_markup_out_of_the_page) {
    scratch_write("in.jsonl", "\n{\"rows\": 1, \"</script><b>\": [\"<!--<b>\", null, true, {}]}");
    shell_ok("shoal watch in.jsonl --report out.html");
    const char *page = scratch_read("out.html");
    ASSERT_CONTAINS(page,
                    "\"\\u003c/script>\\u003cb>\": [\"\\u003c!--\\u003cb>\", null, true, {}]");
    cr_assert(!strstr(page, "<b>"));
}

Test(report, watch_names_the_line_that_is_no_result) {
    const char *const lines[] = {"x,y", "[1]", "{\"rows\": \"1\"}", "{\"rows\": 1"};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        Outcome outcome = shell(
            "printf '{\"rows\": 1}\\n%%s\\n' '%s' >in; shoal watch in --report out", lines[i]);
        cr_assert_eq(outcome.status, 1);
        ASSERT_CONTAINS(outcome.err, "in, line 2: not a result");
    }
    ASSERT_CONTAINS(shell("shoal watch --report out").err, "has no results");
    ASSERT_CONTAINS(shell("shoal watch in --report in").err, "both an input and an output");
    cr_assert_eq(shell("shoal watch in").status, 2);
}

Test(report, watch_follows_a_growing_file, .timeout = 60) {
    ASSERT_CONTAINS(
        shell_ok("set -e; echo '{\"rows\": 1}' >in; : >said\n"
                 "SHOAL_TOKEN= shoal watch in --follow --serve 0 --report out 2>said & job=$!\n"
                 "see() { until curl -s --noproxy '*' \"$(grep -o 'http.*' said)result\" |\n"
                 "  grep -q $1; do kill -0 $job; sleep .05; done; }\n"
                 "see 1; printf '{\"rows\": 2' >>in; sleep .1; echo '2}' >>in; see 22\n"
                 "mv in old; echo '{\"rows\": 33}' >in; see 33; kill $job; wait $job; cat out"),
        "\"state\": \"stopped\"");
}
