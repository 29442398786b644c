/* The commands that write rows. */
#include "tests/support/shell.h"

#include <criterion/criterion.h>

Test(rows, labels_keep_the_order_of_files_and_rows) {
    shell_ok(
        "set -e; shoal generate --rows 3000 > a.csv; shoal generate --rows 1100 --seed 2 > b.csv;"
        "shoal cluster a.csv b.csv --batch 256 --labels out.csv;"
        "cut -d, -f1,2 out.csv | cmp - <(cat a.csv; tail -n +2 b.csv);"
        "[ $(head -1 out.csv) = x,y,cluster,distance,outlier,outlier_column ]");
}

Test(rows, writing_labels_changes_no_result) {
    shell_ok("shoal generate birth-death --rows 9000 > a.csv; job='cluster a.csv --decay 1 "
             "--format json';"
             "cmp <(shoal $job) <(shoal $job --labels out.csv --every 700)");
}

Test(rows, thread_count_and_read_size_change_no_byte) {
    static const char *const jobs[] = {"cluster --sites 3", "cluster --method kmeans -k 5",
                                       "cluster --method spectral -k 5 --batch 1000",
                                       "stats --stats all --sites 4",
                                       "sample --size 9 --seed 1 --sites 4"};
    shell_ok("shoal generate --rows 12000 > a.csv");
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++)
        shell_ok("set -e; job='%s --format json'; shoal $job a.csv --threads 1 > one;"
                 "shoal $job a.csv --threads 4 --read-size 3000 | cmp - one;"
                 "cat a.csv | shoal $job --threads 3 | cmp - one",
                 jobs[i]);
}

Test(rows, assign_finds_its_columns_by_name) {
    shell_ok("shoal generate thesis2 --rows 2000 | shoal cluster --save model");
    cr_assert_str_eq(
        shell_ok(
            "printf 'id,Y,X\\na,2,2\\nb,90,2\\nc,,2\\n' | shoal assign model | cut -d, -f1,6,7"),
        "id,outlier,outlier_column\na,0,\nb,1,y\nc,,\n");
}

#define PARTITION "shoal partition a.csv -k 5 --method kmeans --out deep/nodes"

Test(rows, partition_writes_each_row_once_and_overwrites_only_when_asked) {
    shell_ok("(shoal generate --rows 3000; echo 1,NA) > a.csv;" PARTITION " --nodes 3");
    Outcome again = shell(PARTITION " --nodes 2");
    cr_assert_eq(again.status, 1);
    ASSERT_CONTAINS(again.err, "already exists");
    for (int round = 0; round < 2; round++)
        shell_ok("tail -qn +2 deep/nodes/* | cut -d, -f1,2 | sort | cmp - <(tail -n +2 a.csv | "
                 "sort) &&" PARTITION " --nodes 2 --overwrite");
    cr_assert_str_eq(shell_ok("ls deep/nodes"), "node-0.csv\nnode-1.csv\n");
}

Test(rows, partition_names_a_folder_or_disk_that_it_cannot_write_to) {
    Outcome blocked = shell("shoal generate > a.csv; touch deep;" PARTITION " --nodes 2");
    Outcome full = shell("rm deep; ulimit -f 8;" PARTITION " --nodes 2");
    cr_assert(blocked.status == 1 && full.status == 1);
    ASSERT_CONTAINS(blocked.err, "cannot make the folder deep/nodes");
    ASSERT_CONTAINS(full.err, "File too large");
}

Test(rows, percentiles_of_interleaved_groups_count_every_row_across_a_resume) {
    shell_ok(
        "set -e; (echo g,x; seq 90000 | awk '{ print $1 %% 3 \",\" $1 * 7919 %% 90001 }') > all;"
        "job='stats a.csv --by g --stats p90,histogram --format json';"
        "head -80001 all > a.csv; shoal $job --checkpoint state; cp all a.csv;"
        "shoal $job --checkpoint state > resumed; shoal $job | cmp - resumed;"
        "jq -e 'all(.stats[]; (.p90 - 81000 | fabs) < 450 and (.histogram.counts | add | round) == "
        "30000)' resumed");
}
