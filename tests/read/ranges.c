/* The public reader: ranges and positions give each row exactly once. */
#include "base/buffer.h"
#include "base/memory.h"
#include "base/random.h"
#include "shoal/read.h"
#include "tests/support/shell.h"

#include <criterion/criterion.h>
#include <string.h>

#define OK(call) cr_assert_eq((call), SHOAL_OK, "%s", error.message)

static const char *const SAMPLE[] = {"method=sample", "threads=1", "read-size=100", NULL};

/* Appends the records, each with a bar after it. With `restarts`, every block has a new reader. */
static ShoalStatus read_all(ShoalInput input, bool restarts, Buffer *out, ShoalError *error) {
    ShoalReader *reader;
    ShoalStatus status = shoal_reader_open(&input, &reader, error);
    for (bool ended = false; status == SHOAL_OK && !ended;) {
        ShoalRows rows;
        status = shoal_reader_next(reader, -1, &rows, &ended, error);
        for (size_t row = 0; row < rows.count; row++)
            buffer_printf(out, "%.*s|", (int)rows.records[row].length, rows.records[row].bytes);
        if (!restarts || status != SHOAL_OK) continue;
        ShoalBytes position;
        cr_assert_eq(shoal_reader_position(reader, &position, error), SHOAL_OK);
        shoal_reader_free(reader);
        input.position = (ShoalText){(const char *)position.data, position.length};
        status = shoal_reader_open(&input, &reader, error);
        shoal_bytes_free(&position);
    }
    shoal_reader_free(reader);
    return status;
}

static uint64_t edge_of(const char *path, uint64_t offset) {
    ShoalError error;
    ShoalReader *reader;
    uint64_t edge;
    OK(shoal_reader_open(&(ShoalInput){.path = path, .options = SAMPLE}, &reader, &error));
    OK(shoal_reader_edge(reader, offset, &edge, &error));
    shoal_reader_free(reader);
    return edge;
}

/* Gives the number of ranges. */
static size_t check_ranges(const char *path, uint64_t step, bool restarts) {
    ShoalError error;
    Buffer whole = {0}, joined = {0};
    ShoalInput input = {.path = path, .options = SAMPLE};
    OK(read_all(input, false, &whole, &error));
    size_t count = 0;
    do {
        input.start = input.end;
        input.end = edge_of(path, input.start + step);
        OK(read_all(input, restarts, &joined, &error));
        count++;
    } while (input.end);
    cr_assert_str_eq(joined.data, whole.data);
    buffer_free(&whole);
    buffer_free(&joined);
    return count;
}

static const char *awkward_file(uint64_t seed, const char *line_end) {
    static const char *const cells[] = {
        "plain",   "\"a\n7,b\n8,c\"", "\"\n\"", "5\" nail", "\"x,\"\"\n\"\"\"",
        "\",\n\"", "\"\r\n9,\"\"q\"", "\"\""};
    Buffer text = {0};
    buffer_printf(&text, "id,note%s", line_end);
    for (uint64_t row = 0; row < 120; row++) {
        uint64_t pick = row < 20 ? 0 : hash_bytes(&row, sizeof row, seed) % COUNT_OF(cells);
        buffer_printf(&text, "%d,%s%s", (int)row, cells[pick], row < 119 ? line_end : "");
    }
    const char *path = scratch_write("rows.csv", text.data);
    buffer_free(&text);
    return path;
}

Test(ranges, never_cut_a_quoted_cell) {
    static const char *const ends[] = {"\n", "\r\n", "\r"};
    for (uint64_t seed = 0; seed < 9; seed++)
        cr_assert_gt(check_ranges(awkward_file(seed, ends[seed % 3]), 1 + seed * 7, false), 10);
}

Test(ranges, resume_after_any_block) {
    cr_assert_gt(check_ranges(awkward_file(1, "\n"), 400, true), 2);
}

Test(ranges, cut_json_lines_and_leave_out_totals_once) {
    shell_ok("seq 300 | sed 's/.*/{\"x\": &}/' > a.jsonl; "
             "{ echo name,x; seq 300 | sed 's/^/n,/'; echo Total,45150; } > b.csv");
    cr_assert_gt(check_ranges(scratch_path("a.jsonl"), 500, true), 4);
    cr_assert_gt(check_ranges(scratch_path("b.csv"), 300, true), 4);
}

Test(ranges, cut_an_array_between_rows) {
    shell_ok("{ printf '\\223NUMPY\\1\\0\\166\\0%%-117s\\n' "
             "\"{'descr': '|u1', 'fortran_order': False, 'shape': (300, 3), }\"; "
             "seq 1000 | head -c 900; } > a.npy");
    cr_assert_gt(check_ranges(scratch_path("a.npy"), 200, true), 3);
}

Test(ranges, see_a_quote_that_opened_far_before) {
    shell_ok("{ echo x,note; seq 30 | sed 's/$/,a/'; echo '31,\"'; seq 40000 | sed 's/$/,b/'; "
             "echo 'end\"'; echo 32,c; } > a.csv");
    const char *text = scratch_read("a.csv");
    cr_assert_eq(edge_of(scratch_path("a.csv"), 1000),
                 (uint64_t)(strstr(text, "end\"") + 5 - text));
}

Test(ranges, a_compressed_file_has_none) {
    shell_ok("seq 3000 | gzip > a.csv.gz");
    const char *path = scratch_path("a.csv.gz");
    cr_assert_eq(check_ranges(path, 100, false), 1);
    ShoalError error;
    ShoalReader *reader;
    cr_assert_eq(shoal_reader_open(&(ShoalInput){.path = path, .start = 100}, &reader, &error),
                 SHOAL_BAD_CALL);
    ASSERT_CONTAINS(error.message, "has no ranges");
}

Test(ranges, an_error_names_the_line_of_the_file) {
    shell_ok("{ echo x,y; seq 5000 | sed 's/$/,1/'; echo 1,oops; } > a.csv");
    ShoalInput input = {.path = scratch_path("a.csv"), .records = true};
    input.start = edge_of(input.path, 33000);
    cr_assert_gt(input.start, 0);
    Buffer rows = {0};
    ShoalError error;
    cr_assert_eq(read_all(input, true, &rows, &error), SHOAL_BAD_DATA);
    ASSERT_CONTAINS(error.message, "a.csv, line 5002");
    buffer_free(&rows);
}

Test(public_reader, follows_the_first_file_and_writes_labels_in_its_dialect) {
    ShoalInput input = {.path = scratch_write("b.csv", "y,x\n2,1\n4,3\n"),
                        .like = scratch_write("a.csv", "x;y\n7;8\n"),
                        .records = true};
    ShoalError error;
    ShoalReader *reader;
    ShoalRows rows;
    bool ended;
    OK(shoal_reader_open(&input, &reader, &error));
    OK(shoal_reader_next(reader, -1, &rows, &ended, &error));
    cr_assert(rows.count == 2 && rows.numbers[0] == 1 && rows.numbers[3] == 4);

    ShoalLabel labels[] = {{.cluster = 5, .node = 1}, {.cluster = 6, .node = 0}};
    ShoalBytes parts[3];
    cr_assert_eq(shoal_reader_label_rows(reader, labels, 1, parts, NULL), SHOAL_BAD_CALL);
    OK(shoal_reader_label_rows(reader, labels, 2, parts, &error));
    OK(shoal_reader_label_header(reader, true, &parts[2], &error));
    static const char *const expected[] = {"3;4;6\n", "1;2;5\n", "x;y;cluster\n"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        cr_assert_str_eq((const char *)parts[i].data, expected[i]);
        shoal_bytes_free(&parts[i]);
    }
    shoal_reader_free(reader);
}

Test(public_reader, tells_options_apart) {
    bool is_flag;
    cr_assert(shoal_option_use("follow", &is_flag) == SHOAL_OPTION_INPUT && is_flag);
    cr_assert(shoal_option_use("k", &is_flag) == SHOAL_OPTION_JOB && !is_flag);
    cr_assert_eq(shoal_option_use("colour", NULL), SHOAL_OPTION_UNKNOWN);
    ShoalError error;
    ShoalReader *reader;
    ShoalInput input = {.path = "a.csv", .options = (const char *[]){"colour=red", NULL}};
    cr_assert_eq(shoal_reader_open(&input, &reader, &error), SHOAL_BAD_CALL);
    ASSERT_CONTAINS(error.message, "no option 'colour'");
}
