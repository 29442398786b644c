#include "tests/support/shell.h"

#include <criterion/criterion.h>
#include <string.h>

Test(command, csv_rows_come_out_byte_for_byte) {
    const char *rows =
        "id,\"the note\"\n1,\"two\nlines\"\n02, padded \n3,\"say \"\"hi\"\", then\"\n"
        "4.50,caf\xc3\xa9\n5,\n";
    scratch_write("in.csv", rows);
    cr_assert_str_eq(shell_ok("shoal sample in.csv --size 99"), rows);
    cr_assert_str_eq(shell_ok("shoal sample --rate 1 < in.csv"), rows);
}

Test(command, json_lines_come_out_byte_for_byte) {
    const char *rows = "{\"a\":1.0,  \"b\":\"x\\ny\"}\n{ \"b\": {\"c\": [1, 2]}, \"a\": 2e0 }\n";
    scratch_write("in.jsonl", rows);
    cr_assert_str_eq(shell_ok("shoal sample in.jsonl --size 99"), rows);
    cr_assert_str_eq(shell_ok("shoal sample in.jsonl --rate 1"), rows);
}

Test(command, a_seed_gives_the_same_bytes_whatever_the_threads) {
    shell_ok("(echo id; seq 300000) > in.csv");
    const char *const ways[] = {"--size 300", "--rate 0.001", "--size 300 --sites 5"};
    for (size_t i = 0; i < 3; i++) {
        const char *format = "shoal sample in.csv %s --seed %d --threads %d";
        const char *one = shell_ok(format, ways[i], 4, 1);
        cr_assert_str_eq(shell_ok(format, ways[i], 4, 3), one);
        cr_assert_str_neq(shell_ok(format, ways[i], 5, 1), one);
    }
}

Test(command, kept_counts_the_rows_that_a_rate_writes) {
    shell_ok("(echo id; seq 5000) > in.csv");
    const char *written = shell_ok("shoal sample in.csv --rate 0.2 --seed 2 | tail -n +2 | wc -l");
    cr_assert_str_eq(shell_ok("shoal sample in.csv --rate 0.2 --seed 2 --format json | "
                              "sed -E 's/.*\"kept\": ([0-9]+).*/\\1/'"),
                     written);
}

Test(command, sampling_weights_add_up_to_each_stratum) {
    scratch_write("in.csv", "g,v\na,1\na,1\nb,2\na,1\n");
    cr_assert_str_eq(shell_ok("shoal sample in.csv --size 2 --by g --add-weight | sort"),
                     "a,1,1.5\na,1,1.5\nb,2,1\ng,v,sampling_weight\n");
}

Test(command, a_bad_weight_is_named_with_its_line) {
    const char *const inputs[] = {"id,mass\n1,2\n2,-1\n", "id,mass\n1,2\n2,\n"};
    for (size_t i = 0; i < 2; i++) {
        scratch_write("in.csv", inputs[i]);
        Outcome outcome = shell("shoal sample in.csv --size 1 --weight mass");
        cr_assert_eq(outcome.status, 1);
        ASSERT_CONTAINS(outcome.err, "mass");
        ASSERT_CONTAINS(outcome.err, "3");
    }
}

/* Independent samples of 100 from two feeds of 5,000 share a row number about once in two runs. */
Test(command, samples_saved_with_one_seed_merge_without_echoes) {
    shell_ok("for s in a b; do (echo site,n; seq -f $s,%%g 5000) | "
             "shoal sample --size 100 --seed 1 --save $s.model > /dev/null; done; "
             "shoal merge a.model b.model --seed 1 | tail -n +2 > out.csv");
    cr_assert_str_eq(shell_ok("wc -l < out.csv"), "100\n");
    shell_ok("n=$(grep -c ^a out.csv); [ $n -gt 30 ] && [ $n -lt 70 ]");
    shell_ok("[ $(cut -d, -f2 out.csv | sort | uniq -d | wc -l) -lt 6 ]");
}
