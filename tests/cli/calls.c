/* Wrong calls, help, and the small commands. */
#include "tests/support/shell.h"

#include <criterion/criterion.h>

static void assert_fails(const char *command, int status, const char *message) {
    Outcome outcome = shell("printf 'x,y\\n1,2\\n3,4\\n' > a.csv; %s", command);
    cr_assert_eq(outcome.status, status, "%s: %d %s", command, outcome.status, outcome.err);
    ASSERT_CONTAINS(outcome.err, message);
}

Test(calls, a_wrong_call_exits_2_and_names_the_cause) {
    assert_fails("shoal clutser a.csv", 2, "no command 'clutser'");
    assert_fails("shoal cluster a.csv --size 3", 2, "cluster has no option --size");
    assert_fails("shoal cluster a.csv -k", 2, "-k needs a value");
    assert_fails("shoal cluster a.csv -k 0", 2, "-k takes a whole number from 1");
    assert_fails("shoal cluster a.csv --method stats", 2, "--method takes affinity");
    assert_fails("shoal cluster a.csv --method dbscan", 2, "no method 'dbscan'");
    assert_fails("shoal stats a.csv --window 1h", 2, "needs --time");
    assert_fails("shoal stats a.csv --window 5 --decay 1", 2, "choose one");
    assert_fails("shoal stats a.csv --tumble", 2, "--tumble needs --window");
    assert_fails("shoal stats a.csv --format xml", 2, "not 'xml'");
    assert_fails("shoal partition a.csv -k 2 --out d", 2, "needs --nodes");
    assert_fails("shoal generate squares", 2, "no kind 'squares'");
}

Test(calls, bad_data_exits_1_and_names_the_cause) {
    assert_fails("shoal cluster absent.csv", 1, "absent.csv");
    assert_fails("printf 'x,y\\nNA,1\\n2,NA\\n' | shoal cluster", 1,
                 "every row has a missing value");
    assert_fails("shoal cluster < /dev/null", 1, "standard input is empty");
    assert_fails("shoal watch --report r.html < /dev/null", 1, "standard input has no results");
    assert_fails("shoal assign a.csv a.csv", 1, "a.csv: not a Shoal model");
    assert_fails("shoal cluster a.csv --save m >/dev/null; head -c 60 m > n; shoal assign n a.csv",
                 1, "truncated");
}

Test(calls, a_column_that_costs_many_rows_is_named) {
    scratch_write("a.csv", "x,y\n1,2\n3,\n5,6\n7,\n");
    ASSERT_CONTAINS(shell("shoal cluster a.csv").err, "column y is missing in 50% of the rows");
    scratch_write("b.csv", "x,y\n1,2\n3,4\n5,6\n7,8\n9,\n");
    cr_assert_null(strstr(shell("shoal cluster b.csv").err, "column y"));
}

Test(calls, an_output_never_replaces_an_input) {
    assert_fails("shoal cluster a.csv --labels ./a.csv", 2, "both an input and an output");
    assert_fails("shoal cluster --save a.csv < a.csv", 2, "both an input and an output");
    assert_fails("shoal cluster a.csv --save m --checkpoint m", 2, "two outputs");
    assert_fails("cp a.csv b.csv; shoal cluster a.csv --checkpoint b.csv", 1, "not a Shoal model");
    cr_assert_str_eq(scratch_read("b.csv"), "x,y\n1,2\n3,4\n");
}

Test(calls, a_closed_pipe_is_quiet_and_a_full_disk_is_not) {
    Outcome outcome = shell("shoal generate --rows 1e9 | head -1");
    cr_assert(outcome.status == 0 && !*outcome.err, "%d %s", outcome.status, outcome.err);
    assert_fails("shoal stats a.csv > /dev/full", 1, "standard output: No space left on device");
    assert_fails("shoal cluster a.csv --labels /dev/full", 1, "/dev/full: No space left on device");
    assert_fails("shoal cluster a.csv --save absent/m", 1, "cannot write absent/m");
}

Test(calls, users_text_stays_text) {
    scratch_write("a.csv", "=cmd(),\033[2Jb\n1,2\n");
    ASSERT_CONTAINS(shell_ok("shoal stats a.csv"), "\\x1b[2Jb");
    ASSERT_CONTAINS(shell_ok("shoal cluster a.csv --format json"), "\\u001b[2Jb");
    cr_assert_str_eq(shell_ok("shoal stats a.csv --format csv | grep -c '^\"\\?=' || true"), "0\n");
    cr_assert_null(strchr(shell("shoal stats a.csv --columns c").err, '\033'));
}

Test(calls, help_and_its_reference_page_come_from_the_option_tables) {
    ASSERT_CONTAINS(shell_ok("shoal cluster --help"), "--preference auto|adaptive|NUMBER");
    ASSERT_CONTAINS(shell_ok("shoal site stats --help"), "--by COLUMN");
    shell_ok("shoal help markdown | diff - $SOURCE/docs/options.md");
    cr_assert_str_eq(
        shell_ok("source <(shoal help bash); COMP_WORDS=(shoal cluster --pref); COMP_CWORD=2;"
                 "_shoal shoal --pref cluster; echo ${COMPREPLY[@]}"),
        "--preference\n");
}

Test(calls, generate_is_seeded_and_gives_the_rows_asked_for) {
    shell_ok("for kind in blobs drift birth-death lively rings moons spirals thesis{1,2,3}; do "
             "  shoal generate $kind --rows 77 --label > a; [ $(wc -l < a) = 78 ] || exit 1;"
             "  shoal generate $kind --rows 77 --label | cmp - a || exit 1;"
             "  ! shoal generate $kind --rows 77 --label --seed 2 | cmp -s - a || exit 1; done");
}

Test(calls, the_demo_sees_a_birth_and_an_end) {
    cr_assert_str_eq(
        shell_ok("shoal demo --format json | jq -c '[(.clusters | length), (.sites | length),"
                 "any(.events[]; .kind == \"ended\"), any(.events[]; .kind == \"born\" and .rows > "
                 "9000)]'"),
        "[3,3,true,true]\n");
}

Test(calls, inspect_and_merge_open_saved_models) {
    shell_ok(
        "printf 'x\\n1\\n2\\n' | shoal stats --save a; printf 'x\\n6\\n' | shoal stats --save b");
    ASSERT_CONTAINS(shell_ok("shoal inspect a"), "kind: model");
    ASSERT_CONTAINS(shell_ok("shoal merge a b --format csv"), "x,3,0,3,");
    assert_fails("shoal stats a.csv --save c; shoal merge a c", 1,
                 "cannot merge c: its column 2 is y");
}
