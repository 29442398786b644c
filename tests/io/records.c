#include "tests/io/harness.h"

#include "io/record.h"

#include <math.h>

static const Value added[] = {
    {VALUE_NUMBER, .key = "cluster", .number = 1.5},
    {VALUE_FLAG, .key = "outlier", .number = 1},
    {VALUE_NULL, .key = "none"},
};

static void check(RecordStyle style, const char *header, const char *record, const char *wanted) {
    Buffer out = {0};
    record_write_header(style, header, added, COUNT_OF(added), &out);
    record_write(style, text_of(record), added, COUNT_OF(added), &out);
    cr_expect_str_eq(out.data, wanted);
    buffer_free(&out);
}

Test(records, gain_cells_in_their_own_dialect) {
    check((RecordStyle){false, ';', ','}, "a;\"cluster\"\r\n", "1;2\r\n",
          "a;\"cluster\";cluster_2;outlier;none\r\n1;2;1,5;true;\r\n");
    check((RecordStyle){false, ',', ','}, "", "1\n", "1,\"1,5\",true,\n");
    check(record_style_of("a b\n"), "a b\n", "1 2\n",
          "a b cluster outlier none\n1 2 1.5 true \"\"\n");
    check(record_style_of("a b\tc\n"), "", "1\t2\n", "1\t2\t1.5\ttrue\t\n");
    check(record_style_of(NULL), NULL, "{ }\n",
          "{\"cluster\":1.5,\"outlier\":true,\"none\":null}\n");
    check(record_style_of(NULL), NULL, "{\"none\" : \"cluster\"} \n",
          "{\"none\" : \"cluster\",\"cluster\":1.5,\"outlier\":true,\"none_2\":null}\n");
}

Test(records, text_stays_text_in_a_spreadsheet) {
    const char *const cases[][2] = {
        {"=1+1", "'=1+1"}, {"@x,y", "\"'@x,y\""},          {"-5", "-5"},
        {"-5+x", "'-5+x"}, {"5\" pipe", "\"5\"\" pipe\""}, {"a\nb", "\"a\nb\""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer out = {0};
        record_write_cell(record_style_of("a,b\n"),
                          &(Value){VALUE_TEXT, .text = text_of(cases[i][0])}, &out);
        cr_expect_str_eq(out.data, cases[i][1]);
        buffer_free(&out);
    }
}
