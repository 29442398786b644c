#include "tests/io/harness.h"

#include <stdlib.h>
#include <unistd.h>

/* Reads at most that many rows into `text`, from the position, and replaces the position. */
static ReadProgress read_on(const char *words, size_t rows_left, Buffer *position, Buffer *text) {
    Rig rig;
    rig_prepare(&rig, "%s", words);
    rig.setup.position = buffer_view(position);
    ReadProgress progress = {0};
    if (rig_open(&rig)) {
        ShoalRows rows;
        ReadState state = READ_ROWS;
        size_t used = 0;
        while (rows_left && state == READ_ROWS) {
            if (!reader_next(rig.reader, -1, &rows, &state, &rig.error)) {
                buffer_text(&rig.text, rig.error.message);
                break;
            }
            used = MIN(rows.count, rows_left);
            rig_write(&rig, &rows, used);
            rows_left -= used;
        }
        progress = reader_progress(rig.reader, used);
        buffer_clear(position);
        cr_assert(reader_position(rig.reader, used, position, &rig.error));
    }
    buffer_text(text, rig.text.data);
    rig_close(&rig);
    return progress;
}

Test(positions, stopping_anywhere_changes_nothing) {
    shell_ok(
        "(echo a,s; for i in $(seq 40); do printf '%%s,\"x\\r\\ny\"\\r\\n\\nbad\\n' $i; echo $i,z; "
        "done) > a.csv;"
        "(echo a; seq 20000) > long.csv; gzip -k a.csv long.csv; seq -f '{\"a\":%%g}' 50 > a.jsonl;"
        "(cat long.csv; echo x) > faulty.csv");
    const struct {
        const char *words;
        size_t step;
    } cases[] = {{"a.csv --on-bad-row=skip", 1},
                 {"a.csv.gz a.csv --on-bad-row=skip --read-size=30", 7},
                 {"a.jsonl long.csv.gz long.csv", 9000},
                 {"faulty.csv --read-size=5000", 7000}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer position = {0}, whole = {0}, pieces = {0};
        ReadProgress wanted = read_on(cases[i].words, SIZE_MAX, &position, &whole), got = {0};
        buffer_clear(&position);
        for (int run = 0; run < 100 && pieces.length < whole.length; run++)
            got = read_on(cases[i].words, cases[i].step, &position, &pieces);
        cr_assert(text_equal(buffer_view(&pieces), buffer_view(&whole)), "%s", cases[i].words);
        cr_assert_eq(got.bad_rows, wanted.bad_rows);
        cr_assert(i != 3 || strstr(buffer_view(&pieces).bytes, "line 20002"));
        buffer_free(&position);
        buffer_free(&whole);
        buffer_free(&pieces);
    }
}

static void check_resume(const char *before, const char *after, bool piped, const char *wanted) {
    Buffer position = {0}, text = {0};
    const char *const inputs[] = {before, after};
    for (size_t i = 0; i < 2; i++) {
        scratch_write("in.csv", inputs[i]);
        Piped pipe = pipe_of(text_of(inputs[i]));
        buffer_clear(&text);
        read_on(piped ? pipe.path : "in.csv", SIZE_MAX, &position, &text);
        close(pipe.file);
    }
    bool rows = !*wanted || strchr(wanted, '|');
    cr_expect(rows ? strcmp(text.data, wanted) == 0 : strstr(text.data, wanted) != NULL,
              "%s gave %s", after, text.data);
    buffer_free(&position);
    buffer_free(&text);
}

Test(positions, an_input_that_has_changed) {
    for (int piped = 0; piped < 2; piped++) {
        check_resume("a\n1\n2\n", "a\n1\n2\n3\n", piped, "3|\n");
        check_resume("a\n1\n2\n", "a\n1\n2\n", piped, "");
        check_resume("a\n1\n2", "a\n1\n2\n3\nx\n", piped, "line 5");
        check_resume("a\n1\n2", "a\n1\n23\n", piped, "the last line that was read has grown");
        check_resume("a\n", "a\n1\n", piped, "1|\n");
        check_resume("a\n1\n2\n", "a\n7\n2\n3\n", piped,
                     piped ? "7|\n2|\n3|\n" : "its start has changed");
    }
}

Test(positions, a_damaged_one_is_refused) {
    scratch_write("a.csv", "a\n1\n");
    Rig rig;
    rig_prepare(&rig, "a.csv");
    rig.setup.position = text_of("\x0a\x05\x22\x03xyz"); /* three bytes before offset 0 */
    cr_assert(!rig_open(&rig) && rig.error.status == SHOAL_BAD_STATE);
    rig_close(&rig);
}

Test(scatter, ranges_hold_each_row_once) {
    shell_ok("(echo a,s; seq -f '%%g,\"x\"' 300) > a.csv; seq -f '{\"a\":%%g}' 300 > a.jsonl");
    const char *const paths[] = {"a.csv", "a.jsonl"};
    for (size_t i = 0; i < 2 * COUNT_OF(paths); i++) {
        Rig rig;
        rig_prepare(&rig, "%s", paths[i / 2]);
        cr_assert(rig_open(&rig));
        size_t length = i % 2 ? 5 : 500;
        for (uint64_t at = 0; at < reader_scatter_size(rig.reader); at += length) {
            ShoalRows rows;
            bool sure;
            cr_assert(reader_scatter(rig.reader, at, length, &rows, &sure, &rig.error) && sure);
            rig_write(&rig, &rows, rows.count);
        }
        size_t half = rig.text.length;
        rig_drain(&rig, -1);
        cr_assert(half && rig.text.length == 2 * half &&
                  memcmp(rig.text.data, rig.text.data + half, half) == 0);
        rig_close(&rig);
    }
}

Test(scatter, is_unsure_among_quoted_line_breaks) {
    shell_ok("(echo a,s; for i in $(seq 99); do printf '1,\"x\\n2,y\"\\n'; done) > a.csv");
    Rig rig;
    rig_prepare(&rig, "a.csv");
    cr_assert(rig_open(&rig));
    for (uint64_t at = 0; at < 20; at++) {
        ShoalRows rows;
        bool sure;
        cr_assert(reader_scatter(rig.reader, at, 100, &rows, &sure, &rig.error) && !sure);
    }
    rig_close(&rig);
}
