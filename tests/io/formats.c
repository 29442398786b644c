#include "tests/io/harness.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

Test(jsonl, keys_in_any_order_or_absent) {
    static const Case cases[] = {
        {"{\"a\":1,\"b\":2}\n{\"a\":3,\"b\":null}\n\n{\"b\":4, \"a\":\"5\"}\r\n{}\n{\"a\":NaN}", "",
         "a|b|\n1|2|\n3|_|\n5|4|\n_|_|\n_|_|\n"},
        {"{\"w\":{\"v\":1,\"xy\":[2,3]}}\n{\"w\":{\"v\":4,\"xy\":[5,6]}}\n{\"w\":null}\n",
         "--texts", "w.v|w.xy.0|w.xy.1|\n1|2|3|\n4|5|6|\n_|_|_|\n"},
        {"{\"g\":\"x\",\"a\":1}\n{\"g\":\"e\\u0301\\\"\",\"a\":2}\n{\"g\":\"\u00e9\",\"\\u0061\":3}"
         "\n{\"g\":7}\n",
         "--by=g", "a|\n1|x|\n2|\u00e9\"|\n3|\u00e9|\n_|7|\n"},
        {"{\"t\":\"1970-01-02\",\"a\":1}\n", "--time=t --by=a --columns=a --records",
         "a|\n1|1|86400|{\"t\":\"1970-01-02\",\"a\":1}\n"},
    };
    check_cases(cases, COUNT_OF(cases));
}

Test(jsonl, faults) {
    static const Case cases[] = {
        {"{\"a\":1}\n{\"a\":true}\n", "", "error: line 2: column 'a': 'true' is not a number"},
        {"{\"a\":1}\n{\"a\":[2]}\n", "--columns=a",
         "error: line 2: 'a' holds an object or an array"},
        {"{\"a\":1}\n{\"a\":2\n", "", "error: line 2: this is not one whole, valid JSON object"},
        {"{\"a\":1}\n{\"a\":}\n{\"a\":1 "
         "2}\n{\"a\":1}}\n{\"a\":1}{\"a\":1}\n7\n{\"a\":\"1}\n{\"a\":2}\n",
         "--on-bad-row=skip", "a|\n1|\n2|\n6 bad"},
        {"{\"a\":1}\n{\"a\":\"\xe9\"}\n", "", "error: --encoding"},
        {"# log\n{\"a\":1}\n", "", "error: line 1: this is not one whole, valid JSON object"},
        {"[{\"a\":1}]\n", "", "error: one JSON array"},
        {"{\n \"a\": 1\n}\n", "", "error: one object on each line"},
    };
    check_cases(cases, COUNT_OF(cases));
    Buffer deep = {0};
    buffer_text(&deep, "{\"a\":1}\n{\"b\":");
    for (int i = 0; i < 2000; i++) buffer_char(&deep, i < 1000 ? '[' : ']');
    buffer_text(&deep, "}\n");
    check_bytes(buffer_view(&deep), "", "error: limit of 64 levels");
    buffer_free(&deep);
}

Test(jsonl, a_late_key_is_named_and_can_be_asked_for) {
    shell_ok("(seq -f '{\"a\":%%g}' 9000; echo '{\"a\":0,\"b\":7}') > late.jsonl");
    char *text = read_whole("late.jsonl"), *asked = read_whole("late.jsonl --columns=b");
    ASSERT_CONTAINS(text, "note: left out the key 'b'");
    ASSERT_CONTAINS(asked, "_|\n7|\n");
    free(text);
    free(asked);
}

Test(jsonl, short_lines_under_many_keys) {
    shell_ok(
        "(echo \"{$(seq -s, -f '\"k%%g\":1' 300)}\"; seq -f '{\"k1\":%%g}' 1500) > sparse.jsonl");
    char *whole = read_whole("sparse.jsonl"), *small = read_whole("sparse.jsonl --read-size=500");
    cr_assert(strcmp(whole, small) == 0 && strstr(whole, "\n1500|_|"));
    free(whole);
    free(small);
}

static Buffer npy(const char *type, const char *order, const char *shape, const void *items,
                  size_t size) {
    Buffer file = {0};
    buffer_append(&file, "\x93NUMPY\1\0\x76\0", 10);
    buffer_printf(&file, "{'descr': '%s', 'fortran_order': %s, 'shape': %s, }", type, order, shape);
    while (file.length < 127) buffer_char(&file, ' ');
    buffer_char(&file, '\n');
    buffer_append(&file, items, size);
    return file;
}

Test(npy, types_shapes_and_faults) {
    static const double doubles[] = {1.5, NAN, -3, 4, INFINITY, 6};
    static const float floats[] = {1.5F, 2, -3, 4};
    static const int64_t longs[] = {-1, 2};
    const struct {
        const char *type, *shape;
        const void *items;
        size_t size;
        const char *options, *wanted;
    } cases[] = {
        {"<f8", "(2, 2)", doubles, 32, "--records", "x0|x1|\n1.5|_|1.5,\n-3|4|-3,4\n"},
        {"<f4", "(2, 2)", floats, 16, "--columns=x1,x0 --missing=2", "x1|x0|\n_|1.5|\n4|-3|\n"},
        {"<f4", "(1, 4)", floats, 16, "--by=x0 --weight=x1 --time=x3", "x2|\n-3|1.5|2|4|\n"},
        {"<i8", "(2,)", longs, 16, "", "x0|\n-1|\n2|\n"},
        {">i2", "(2,)", "\xff\xfe\x01\x00", 4, "", "x0|\n-2|\n256|\n"},
        {"<f2", "(2,)", "\x00\x3e\x00\xc0", 4, "", "x0|\n1.5|\n-2|\n"},
        {"|u1", "(2,)", "\xff\x01", 2, "", "x0|\n255|\n1|\n"},
        {"<f8", "(0, 2)", "", 0, "", "x0|x1|\n"},
        {"<f8", "(3, 2)", doubles, 48, "", "error: row 3: column 'x0': 'inf'"},
        {"<f8", "(3, 2)", doubles, 48, "--on-bad-row=skip", "x0|x1|\n1.5|_|\n-3|4|\n1 bad"},
        {"<f8", "(2, 2)", doubles, 31, "", "error: too short for its 2 rows"},
        {"<f8", "(1, 2)", doubles, 32, "", "error: more follows"},
        {"<f8", "(1, 2, 2)", doubles, 32, "", "error: one or two dimensions"},
        {"<c16", "(2,)", doubles, 32, "", "error: not of plain floats"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer file = npy(cases[i].type, "False", cases[i].shape, cases[i].items, cases[i].size);
        check_bytes(buffer_view(&file), cases[i].options, cases[i].wanted);
        buffer_free(&file);
    }
}

Test(npy, long_integers_keep_their_digits_in_rows_and_groups) {
    static const int64_t ids[] = {INT64_C(1700000000000000001), -2};
    Buffer file = npy("<i8", "False", "(1, 2)", ids, sizeof ids);
    check_bytes(buffer_view(&file), "--by=x0 --records",
                "x1|\n-2|1700000000000000001|1700000000000000001,-2\n");
    write_bytes("ids.npy", buffer_view(&file));
    ASSERT_CONTAINS(shell_ok("shoal stats ids.npy --stats top"), "1700000000000000001");
    buffer_free(&file);
    file = npy("<u8", "False", "(1, 2)", ids, sizeof ids);
    check_bytes(buffer_view(&file), "--columns=x0 --by=x1", "x0|\n1.7e+18|18446744073709551614|\n");
    buffer_free(&file);
}

Test(npy, a_late_id_that_would_lose_digits_is_refused) {
    static int64_t ids[50000];
    ids[COUNT_OF(ids) - 1] = INT64_C(1700000000000000001);
    Buffer file = npy("<i8", "False", "(50000,)", ids, sizeof ids);
    write_bytes("ids.npy", buffer_view(&file));
    buffer_free(&file);
    ASSERT_CONTAINS(shell("shoal stats ids.npy --stats top").err,
                    "row 50000: column 'x0': '1700000000000000001' has too many digits");
}

Test(npy, fortran_order) {
    Buffer file = npy("|i1", "True", "(3, 2)", "\1\2\3\4\5\6", 6);
    write_bytes("f.npy", buffer_view(&file));
    for (int size = 1; size < 8; size++) {
        char *text = read_whole("f.npy --read-size=%d", size);
        cr_assert_str_eq(text, "x0|x1|\n1|4|\n2|5|\n3|6|\n");
        free(text);
    }
    Piped piped = pipe_of(buffer_view(&file));
    char *text = read_whole("%s", piped.path);
    ASSERT_CONTAINS(text, "Fortran order must be a plain file");
    free(text);
    close(piped.file);
    buffer_free(&file);
}

Test(compressed, members_truncation_and_sums) {
    shell_ok("(echo a; seq 30000) > all.csv; for tool in gzip zstd; do"
             "  (head -c 70001 all.csv | $tool; tail -c +70002 all.csv | $tool) > good.$tool;"
             "  head -c -3 good.$tool > cut.$tool;"
             "done;"
             "(head -c -8 good.gzip; printf abcd; tail -c 4 good.gzip) > sum.gzip;"
             "(head -c -4 good.zstd; printf abcd) > sum.zstd");
    char *plain = read_whole("all.csv");
    const char *const cases[][2] = {{"good.gzip", NULL},
                                    {"good.zstd --read-size=777 --threads=3", NULL},
                                    {"good.gzip --encoding=latin1 --read-size=100", NULL},
                                    {"cut.gzip", "the gzip data is cut short"},
                                    {"cut.zstd", "the zstd data is cut short"},
                                    {"sum.gzip", "its checksum does not match"},
                                    {"sum.zstd", "checksum"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text = read_whole("%s", cases[i][0]);
        if (cases[i][1]) cr_assert(strstr(text, cases[i][1]), "%s", cases[i][0]);
        else cr_assert(strcmp(text, plain) == 0, "%s", cases[i][0]);
        free(text);
    }
    free(plain);
}
