#include "tests/io/harness.h"

#include <stdlib.h>

#define CLEAN "a|b|\n1.5|2|\n-3|4000|\n"
#define PASSED(lines) CLEAN "note: passed over " lines " above the table; see --skip-lines"

Test(dialects, every_way_of_writing_a_table_reads_alike) {
    static const Case cases[] = {
        {"a,b\n1.5,2\n-3,4000\n", "", CLEAN},
        {"a,b\n1.5,2\n-3,4000", "", CLEAN},
        {"\xef\xbb\xbf\"a\",b\r\n1.5,2\r\n-3,4000\r\n", "", CLEAN},
        {"a,b\r1.5,2\r-3,4000\r", "", CLEAN},
        {"a,b\r\n1.5,2\r-3,4000\n", "", CLEAN},
        {"a;b\n1,5;2\n-3;4.000\n", "", CLEAN},
        {"a;b\n1.5;2\n-3;4000\n", "", CLEAN},
        {"a\tb\n1,5\t2\n-3\t4 000\n", "", CLEAN},
        {"a|b\n1.5|2\n-3|4e3\n", "", CLEAN},
        {"a b\n1.5 2\n-3 4000\n", "", CLEAN},
        {"a b\n1,5 2\n-3 4000\n", "", CLEAN},
        {"    a     b \n  1.5     2 \n   -3  4000\n", "", CLEAN},
        {"a , b\n 1.5, +2 \n-3\t,  \"4000\"\n", "", CLEAN},
        {"\"a\",\"b\"\n\"1.5\",\"2\"\n\"\",\"\"\n\"\u22123\",\"4,000\"\n", "", CLEAN},
        {"a,b\n\"1,5\",2\n-3,4000\n", "", CLEAN},
        {"\n\na,b\n\n1.5,2\n,\n  \n-3,4000\n,,,\n\n", "", CLEAN},
        {"a,b,,\n1.5,2,,\n-3,4000,,\n", "", CLEAN},
        {"a,b\n1.5,2,\n-3,4000,\n", "", CLEAN},
        {"a,b,\n1.5,2\n-3,4000\n", "", CLEAN},
        {"sep=;\na;b\n1,5;2\n-3;4000\n", "", CLEAN},
        {"# made by a logger\na,b\n1.5,2\n# paused\n-3,4000\n", "", CLEAN},
        {"# a,b\n1.5,2\n-3,4000\n", "", CLEAN},
        {"a:b\n1.5:2\n-3:4000\n", "--separator=:", CLEAN},
        {"x,y\nz,1\na,b\n1.5,2\n-3,4000\n", "--skip-lines=2", CLEAN},
        {"Weekly report\n\na,b\n1.5,2\n-3,4000\n", "", PASSED("2 lines")},
        {"Report,,\nYear,2024,\n,,\na,b,c\n1.5,2,x\n-3,4000,y\n", "", PASSED("3 lines")},
        {"a,b\n1.5,2\n-3,4000\nTotal,4002\n\n", "",
         CLEAN "note: left out the row of totals at the end"},
    };
    check_cases(cases, COUNT_OF(cases));
}

Test(dialects, headers) {
    static const Case cases[] = {
        {"1,2\n3,4\n", "", "x0|x1|\n1|2|\n3|4|\n"},
        {"1\n2\n", "", "x0|\n1|\n2|\n"},
        {"NA,north\n2,south\n", "", "x0|\n_|\n2|\n"},
        {"north,1\nsouth,2\n", "", "x1|\n1|\n2|\n"},
        {"1,5;2\n3,5;4\n", "", "x0|x1|\n1.5|2|\n3.5|4|\n"},
        {"1,2\n3,4\n", "--header=yes", "1|2|\n3|4|\n"},
        {"a\nb\n", "--header=no --texts --columns=x0", "'x0'|\na|\nb|\n"},
        {"0,1\n0.5,1.5\n", "", "0|1|\n0.5|1.5|\n"},
        {"land,2019,2020\nx,5,6\n", "", "2019|2020|\n5|6|\n"},
        {",a,a,a_2\n0,1,2,3\n", "", "x0|a|a_3|a_2|\n0|1|2|3|\n"},
        {"air temp\n1\n", "", "air temp|\n1|\n"},
        {"a,b\n", "", "a|b|\n"},
        {"", "", "\n"},
        {"\n \n", "", "\n"},
        {"a,b\n1,2,3\n4,5,6\n", "", "error: line 2: 3 cells where the header has 2"},
        {"a\n1,5\n2,5\n", "", "error: line 2: 2 cells where the header has 1"},
        {"a\n1,5\n2,5\n", "--decimal=comma", "a|\n1.5|\n2.5|\n"},
    };
    check_cases(cases, COUNT_OF(cases));
}

Test(dialects, choosing_columns) {
    static const Case cases[] = {
        {"a,b,c\n1,2,3\n", "--columns=c,A", "c|a|\n3|1|\n"},
        {"a,b,c\n1,2,3\n", "--exclude=b", "a|c|\n1|3|\n"},
        {"T,t\n1,2\n", "--columns=t", "t|\n2|\n"},
        {"\"x, mm\",Air Temp\n1,2\n", "--columns=x,~mm,air_temp", "x, mm|Air Temp|\n1|2|\n"},
        {"g,t,w,v\n1,2,3,4\n", "--by=g --time=t --weight=w", "v|\n4|1|3|2|\n"},
        {"a,s\n1,x\n", "--columns=s,a --texts", "a|'s'|\n1|x|\n"},
        {"a,z\n1,08123\n2,B7\n", "--text=z --texts", "a|'z'|\n1|08123|\n2|B7|\n"},
        {"a,s\n1,x\n", "--columns=s", "error: line 2: column 's': 'x' is not a number"},
        {"a,b\n1,2\n", "--columns=z", "error: there is no column 'z'; the columns are a, b"},
        {"a,b\nx,y\n", "", "error: no column of numbers"},
        {"a,b\n1,\n2,\n", "--texts", "a|b|\n1|_|\n2|_|\n"},
        {"a,b\n1,\n2,\n", "",
         "a|\n1|\n2|\nnote: left out column 'b', which is empty in the first 2 rows; --columns can "
         "name it"},
        {"a,b\n1,$5\n2,$6\n3,free\n", "",
         "a|\n1|\n2|\n3|\nnote: left out column 'b', which holds text such as '$5'"},
        {"a,b\n1,5 kg\n2,6 kg\n", "",
         "a|\n1|\n2|\nnote: left out column 'b', which holds text such as '5 kg'"},
    };
    check_cases(cases, COUNT_OF(cases));
}

Test(dialects, a_wrong_name_is_a_wrong_call) {
    scratch_write("a.csv", "a,b\n1,2\n");
    const char *const options[] = {"--columns=z", "--exclude=z",    "--by=z",
                                   "--time=z",    "--weight=z",     "--separator=ab",
                                   "--decimal=x", "--encoding=none"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        Rig rig;
        rig_prepare(&rig, "a.csv %s", options[i]);
        cr_assert(!rig_open(&rig) && rig.error.status == SHOAL_BAD_CALL, "%s", options[i]);
        rig_close(&rig);
    }
}

Test(dialects, missing_and_bad_cells) {
    static const Case cases[] = {
        {"a,b\n4,1\nNA,1\n,1\nn/a,1\nNULL,1\n-nan,1\n10,1\n", "--columns=a",
         "a|\n4|\n_|\n_|\n_|\n_|\n_|\n10|\n"},
        {"a;b\n-200,0;1,5\n-200;?\n", "--missing=-200,? --texts", "a|b|\n_|1.5|\n_|_|\n"},
        {"a,b\n1,2\n3,x\n5,6\n", "", "error: line 3: column 'b': 'x' is not a number; --missing"},
        {"a,b\n1,?\n2,?\n3,6\n", "", "error: line 2: column 'b': '?'"},
        {"a,b\n1,2\n3,x\ny,6\n", "", "error: line 3: column 'b'"},
        {"a,s\n1,\"x\ny\"\n\n1.2.3,z\n", "", "error: line 5: column 'a'"},
        {"a\n1\n\x1b[2J\n", "", "error: column 'a': '\\x1b[2J'"},
        {"a\n1\ninf\n", "", "error: 'inf' is infinite"},
        {"a\n1\n-1e71\n", "", "error: beyond 1e70"},
        {"a\n1\ninf\n", "--missing=inf", "a|\n1|\n_|\n"},
        {"a,b\n1,2\n3\n5,6\n", "", "error: line 3: 1 cell where the header has 2"},
        {"a,b\n1,2\n3\nx,y\n5,6\n7,8,9\n", "--on-bad-row=skip", "a|b|\n1|2|\n5|6|\n3 bad"},
        {"a,b\n1,2\n3,\"x\n5,6\n", "--on-bad-row=skip", "error: line 3: a quote is never closed"},
        {"a,w\n1,1\n2,-1\n", "--weight=w", "error: line 3: column 'w': '-1' is not a weight"},
        {"a,w,t\n1,,5\n2,1,\n3,0,7\n", "--weight=w --time=t --on-bad-row=skip",
         "a|\n3|0|7|\n2 bad"},
        {"a,b\n\"1,234\",1\n", "", "error: '1,234' may have a decimal comma or a thousands mark"},
        {"a;b\n1.234;1\n", "", "error: '1.234' may have a decimal point or a thousands mark"},
        {"a;b\n1.234;1\n", "--decimal=comma", "a|b|\n1234|1|\n"},
        {"a;b\n1,234;1\n", "--decimal=point", "a|b|\n1234|1|\n"},
        {"a;b\n1,5;2,5\n1.5;3\n", "", "error: '1.5' has another decimal mark"},
        {"t,a\n20240131,1\n", "--time=t", "error: dates or epoch numbers; give --time-format"},
        {"s,a\ntotal,1\nmen,2\ntotal,3\n", "", "a|\n1|\n2|\n3|\n"},
    };
    check_cases(cases, COUNT_OF(cases));
}

Test(dialects, texts) {
    static const Case cases[] = {
        {"g,a\n\"x,\ny\",1\n 5\" pipe ,2\n\"a \"\"b\"\"\",3\nNA,4\n\"\",5\n", "--by=g",
         "a|\n1|x,\ny|\n2|5\" pipe|\n3|a \"b\"|\n4|_|\n5|_|\n"},
        {"g,a\ncafe\u0301,1\n\u00a0caf\u00e9,2\n", "--by=g", "a|\n1|caf\u00e9|\n2|caf\u00e9|\n"},
        {"g,a\ncaf\xe9,1\n", "--by=g", "error: is not UTF-8; give --encoding"},
        {"\xb5g,a\n1,1\n", "", "error: is not UTF-8; give --encoding"},
        {"g,a\ncaf\xe9,1\n", "--by=g --encoding=latin1", "a|\n1|caf\u00e9|\n"},
        {"g,a\ncaf\xe9,1\n", "--encoding=utf-8", "error: not valid as --encoding utf-8"},
        {"PK\3\4abc", "", "error: a zip archive"},
    };
    check_cases(cases, COUNT_OF(cases));
    static const char wide[] = "\xff\xfe"
                               "a\0\n\0"
                               "7\0\n\0";
    check_bytes((ShoalText){wide, sizeof wide - 1}, "", "error: give --encoding utf-16");
    check_bytes((ShoalText){wide + 2, sizeof wide - 3}, "", "error: give --encoding");
    check_bytes((ShoalText){wide, sizeof wide - 1}, "--encoding=utf-16", "a|\n7|\n");
    check_bytes((ShoalText){"a\n1\n\0"
                            "2\n",
                            7},
                "", "error: line 3");
}

Test(dialects, records_are_the_rows_as_written) {
    static const Case cases[] = {
        {"a,b\r\n 1,\"x\ny\"\r\n\r\n2,z", "--no-numbers --records", "\n 1,\"x\ny\"\r\n2,z\n"},
        {"a,b\n1,2,\r\n3,4\n", "--records", "a|b|\n1|2|1,2\r\n3|4|3,4\n"},
        {"a,b,,\n1,2\n", "--records", "a|b|\n1|2|1,2,,\n"},
    };
    check_cases(cases, COUNT_OF(cases));
}

Test(dialects, several_files_are_matched_by_name) {
    scratch_write("empty.csv", "");
    scratch_write("a.csv", "a,b,s\n1,2,x\n");
    scratch_write("b.csv", "S;B;A\ny,z;4;3,5\n");
    scratch_write("c.csv", "5,6,w\n");
    scratch_write("d.csv", "a,s\n7,v\n");
    char *text = read_whole("empty.csv a.csv b.csv empty.csv c.csv d.csv --records");
    ASSERT_CONTAINS(text, "a|b|\n1|2|1,2,x\n3.5|4|3.5,4,\"y,z\"\n5|6|5,6,w\nerror: ");
    ASSERT_CONTAINS(text, "d.csv: there is no column 'b'");
    free(text);

    Rig first, second;
    rig_prepare(&first, "a.csv --records");
    rig_prepare(&second, "b.csv --records");
    cr_assert(rig_open(&first));
    second.setup.like = first.reader;
    cr_assert(rig_open(&second));
    rig_drain(&second, -1);
    cr_assert_str_eq(second.text.data, "3.5|4|3.5,4,\"y,z\"\n");
    rig_close(&second);
    rig_close(&first);
}

Test(dialects, a_column_that_starts_empty_is_kept) {
    shell_ok("(echo a,b; seq -f %%g, 20000; echo 0,7) > late.csv");
    char *text = read_whole("late.csv");
    ASSERT_CONTAINS(text, "20000|_|\n0|7|\n");
    free(text);
}

Test(dialects, limits) {
    shell_ok("(seq 20000; head -c 17000000 /dev/zero | tr '\\0' 1) > long.csv; zstd -q long.csv;"
             "seq -s, 100001 > wide.csv; (seq -s, 1000; seq -s, 1000) > fine.csv");
    const char *const cases[][2] = {
        {"long.csv", "line 20001: a row is longer than the limit of 16 MiB"},
        {"long.csv.zst", "line 20001: a row is longer"},
        {"wide.csv", "more than 100000 columns"},
        {"fine.csv", "|999|1000|\n1|2|"},
        {"absent.csv", "cannot open"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text = read_whole("%s", cases[i][0]);
        ASSERT_CONTAINS(text, cases[i][1]);
        free(text);
    }
}
