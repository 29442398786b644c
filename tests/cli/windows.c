/* When results come, and which rows they count. */
#include "tests/support/shell.h"

#include <criterion/criterion.h>

#define SUMS " --stats sum --format jsonl --quiet | jq -j '.stats[0].sum, \" \"'"

Test(windows, every_gives_a_last_result_only_if_rows_have_come) {
    cr_assert_str_eq(shell_ok("(echo x; seq 6) | shoal stats --every 3" SUMS), "6 21 ");
    cr_assert_str_eq(shell_ok("(echo x; seq 7) | shoal stats --every 3" SUMS), "6 21 28 ");
    cr_assert_str_eq(shell_ok("(echo x; seq 6) | shoal stats --every 3 --format json | jq .rows"),
                     "6\n");
    cr_assert_str_eq(shell_ok("(echo x; seq 4) | shoal stats --every 2 --stats max --format csv"),
                     "rows,column,max\n2,x,2\n4,x,4\n");
}

Test(windows, small_windows_of_rows_are_exact) {
    cr_assert_str_eq(shell_ok("(echo x; seq 7) | shoal stats --window 3 --every 2" SUMS),
                     "3 9 15 18 ");
    cr_assert_str_eq(shell_ok("(echo x; seq 7) | shoal stats --window 3 --tumble" SUMS), "6 15 7 ");
    cr_assert_str_eq(shell_ok("(echo x; seq 30001) | shoal stats --window 10000 --sites 3" SUMS),
                     "250015000 ");
}

Test(windows, a_large_window_says_how_many_expired_rows_it_counts) {
    shell_ok("(echo x; seq 251234) | shoal stats --window 100000 --sites 3 --format json | jq -e '"
             ".window.expired as $e | $e > 0 and $e < 3200 and .stats[0].count == 100000 + $e"
             " and .stats[0].min == 151235 - $e'");
}

Test(windows, a_window_of_time_leaves_out_late_rows_and_counts_them) {
    scratch_write("a.csv", "t,x\n0,1\n5,2\n12,4\n3,8\n11,16\n1,32\n25,64\n");
    cr_assert_str_eq(shell_ok("shoal stats a.csv --time t --window 10s --every 1" SUMS),
                     "1 3 6 14 30 30 64 ");
    cr_assert_str_eq(shell_ok("shoal stats a.csv --time t --window 10s --tumble" SUMS), "3 20 64 ");
    cr_assert_str_eq(shell_ok("shoal stats a.csv --time t --every 10s" SUMS), "3 63 127 ");
    ASSERT_CONTAINS(shell("shoal stats a.csv --time t --window 10s --tumble").err,
                    "2 rows came after");
}

Test(windows, files_move_through_time_together) {
    scratch_write("a.csv", "t,x\n0,1\n11,2\n35,4\n");
    scratch_write("b.csv", "x,t\n8,9\n16,21\n32,22\n64,39\n");
    cr_assert_str_eq(shell_ok("shoal stats a.csv b.csv --time t --window 10s --tumble" SUMS),
                     "9 2 48 68 ");
    cr_assert_str_eq(shell_ok("shoal stats a.csv b.csv --columns x --window 2 --tumble" SUMS),
                     "27 100 ");
    cr_assert_str_eq(shell_ok("shoal stats a.csv b.csv --columns x --window 1" SUMS), "68 ");
}

Test(windows, a_file_that_has_ended_goes_on_ageing) {
    cr_assert_str_eq(shell_ok("printf 'x\\n8\\n' > a; printf 'x\\n0\\n0\\n0\\n' > b;"
                              "shoal stats a b --batch 1 --decay 1" SUMS),
                     "2 ");
}

Test(windows, a_live_pipe_gives_results_before_it_ends) {
    cr_assert_str_eq(
        shell_ok("(printf 'x\\n1\\n2\\n'; until [ -s out ]; do sleep 0.1; done; echo 4) |"
                 "shoal stats --stats sum --format csv > out; cat out"),
        "rows,column,sum\n2,x,3\n3,x,7\n");
}
