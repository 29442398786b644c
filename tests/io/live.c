#include "tests/io/harness.h"

#include <stdlib.h>
#include <unistd.h>

static void expect_rows(Rig *rig, const char *wanted) {
    for (int tries = 0;
         tries < 200 && rig_drain(rig, 10) == READ_WAITING && rig->text.length < strlen(wanted);)
        tries++;
    cr_assert_str_eq(rig->text.data, wanted);
    buffer_clear(&rig->text);
}

static void put(int file, const char *text) {
    cr_assert(write(file, text, strlen(text)) == (ssize_t)strlen(text));
}

Test(live, a_slow_pipe_gives_each_whole_row_as_it_comes, .timeout = 60) {
    int ends[2];
    cr_assert(pipe(ends) == 0);
    Rig rig;
    rig_prepare(&rig, "/dev/fd/%d --by=g", ends[0]);
    put(ends[1], "a,g\n1,x\n2");
    cr_assert(rig_open(&rig));
    expect_rows(&rig, "1|x|\n");
    put(ends[1], "3,\"y\n");
    expect_rows(&rig, "");
    put(ends[1], "z\"\n4,w");
    expect_rows(&rig, "23|y\nz|\n");
    close(ends[1]);
    cr_assert(rig_drain(&rig, -1) == READ_ENDED);
    cr_assert_str_eq(rig.text.data, "4|w|\n");
    rig_close(&rig);
}

Test(live, an_interrupt_ends_the_wait_for_a_header, .timeout = 60) {
    int ends[2];
    cr_assert(pipe(ends) == 0);
    atomic_bool interrupted = true;
    Rig rig;
    rig_prepare(&rig, "/dev/fd/%d", ends[0]);
    rig.setup.interrupted = &interrupted;
    cr_assert(rig_open(&rig) && rig_drain(&rig, -1) == READ_ENDED && rig.text.length == 0);
    rig_close(&rig);
}

Test(live, following_survives_half_lines_rotation_and_truncation, .timeout = 60) {
    scratch_write("log.csv", "a,b\n1,2\n3,");
    Rig rig;
    rig_prepare(&rig, "log.csv --follow");
    cr_assert(rig_open(&rig));
    expect_rows(&rig, "1|2|\n");
    shell_ok("echo 4 >> log.csv; mv log.csv old.csv; touch log.csv");
    expect_rows(&rig, "3|4|\n");
    shell_ok("echo 5,6 >> old.csv; printf 'b,a\\n8,7\\n9,1' > log.csv");
    expect_rows(&rig, "5|6|\n7|8|\n");
    scratch_write("log.csv", "10,11\n12,13\n14,15\n");
    expect_rows(&rig, "10|11|\n12|13|\n14|15|\n");
    cr_assert_eq(reader_progress(rig.reader, 0).bad_rows, 1);
    rig_close(&rig);
}
