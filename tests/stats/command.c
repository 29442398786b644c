#include "base/memory.h"
#include "tests/stats/jobs.h"
#include "tests/support/shell.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

/* `input` is a format for printf(1), and `entries` is JSON with ' for its quotes. */
static void expect(const char *input, const char *options, const char *entries) {
    char expected[2048];
    (void)snprintf(expected, sizeof expected, "'stats':[%s]", entries);
    for (char *quote; (quote = strchr(expected, '\''));) *quote = '"';
    assert_same_stats(shell_ok("printf '%s' | shoal stats --format json %s", input, options),
                      expected, 1e-15);
}

Test(command, a_large_offset_does_not_cancel) {
    const char *input = "t\n1700000000.25\n1700000000.75\n1700000001.25\n";
    expect(input, "--stats var", "{'column':'t','var':0.25}");
    expect(input, "--stats var --sites 2 --batch 1", "{'column':'t','var':0.25}");
}

Test(command, long_ids_are_told_apart) {
    const char *csv = "id\n1700000000000000001\n1700000000000000002\n";
    expect(csv, "--stats distinct", "{'column':'id','distinct':2}");
    expect(csv, "--stats min", "{'column':'id','min':1.7e18}");
    expect("{\"id\":-9007199254740992}\n{\"id\":-9007199254740993}\n", "--stats distinct",
           "{'column':'id','distinct':2}");
    expect("id\n1e20\n1.0e20\n", "--stats distinct", "{'column':'id','distinct':1}");
}

Test(command, a_late_id_that_would_lose_digits_is_refused) {
    shell_ok("(echo id; seq 50000; echo 9007199254740992; echo 9007199254740993) > ids.csv;"
             "sed '1d; s/.*/{\"id\": &}/' ids.csv > ids.jsonl");
    const char *cases[][2] = {{"ids.csv", "50003"}, {"ids.jsonl", "50002"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Outcome outcome = shell("shoal stats %s --stats distinct", cases[i][0]);
        cr_assert_eq(outcome.status, 1);
        ASSERT_CONTAINS(outcome.err, cases[i][1]);
        ASSERT_CONTAINS(outcome.err, "'9007199254740993' has too many digits");
        cr_assert_str_eq(shell_ok("shoal stats %s --stats distinct --text id --format json |"
                                  "jq .stats[0].distinct",
                                  cases[i][0]),
                         "50002\n");
        shell_ok("shoal stats %s --stats mean", cases[i][0]);
    }
}

Test(command, values_are_counted_in_their_own_group_when_groups_interleave) {
    shell_ok("awk 'BEGIN { print \"g,x\"; for (i = 0; i < 30000; i++) {"
             "  g = i * 7 %% 100; print g \",\" (i < 20000 ? int(i / 100) %% (g + 1) : g) } }' > "
             "in.csv");
    shell_ok("shoal stats in.csv --by g --stats distinct,top --format json | jq -e '.stats | "
             "length == 100 and"
             "  all((.group | tonumber) as $g | .distinct == $g + 1 and .top[0].value == $g)'");
}

Test(command, missing_values_are_counted_apart) {
    expect("id,x\n1,4\n2,NA\n3,\n4,10\n", "--columns x --stats count,missing,mean",
           "{'column':'x','count':2,'missing':2,'mean':7}");
}

Test(command, a_sentinel_among_decimal_commas_is_missing) {
    expect("Date;T;;\n10/03/2004;13,6;;\n11/03/2004;-200;;\n12/03/2004;23;;\n;;;\n",
           "--missing=-200 --columns T --stats count,missing,mean",
           "{'column':'T','count':2,'missing':1,'mean':18.3}");
}

Test(command, groups_come_in_order_with_the_missing_one_last) {
    expect("g,x\ns,10\nn,1\n,5\nn,3\ns,30\n", "--by g --stats mean",
           "{'group':'n','column':'x','mean':2},{'group':'s','column':'x','mean':20},"
           "{'group':null,'column':'x','mean':5}");
}

Test(command, statistics_come_once_in_the_order_asked) {
    expect("x\n1\n2\n3\n4\n10\n", "--stats P25,max,median,max,cv,p100,p0,sum",
           "{'column':'x','p25':2,'max':10,'median':3,'cv':0.8838834764831844,'p100':10,'p0':1,"
           "'sum':20}");
}

Test(command, a_histogram_closes_its_last_bar) {
    expect("x,c\n0,7\n1,7\n2,7\n4,7\n", "--stats histogram --bins 2",
           "{'column':'x','histogram':{'edges':[0,2,4],'counts':[2,2]}},"
           "{'column':'c','histogram':{'edges':[6.5,7,7.5],'counts':[0,4]}}");
}

Test(command, text_gets_the_statistics_that_apply) {
    expect("x,w\n0,b\n-0,a\n2,\n1,b\n", "--columns x,w --stats missing,mean,distinct,top --top 2",
           "{'column':'x','missing':0,'mean':0.75,'distinct':3,"
           "'top':[{'value':0,'count':2},{'value':1,'count':1}]},"
           "{'column':'w','missing':1,'mean':null,'distinct':2,"
           "'top':[{'value':'b','count':2},{'value':'a','count':1}]}");
}

Test(command, a_group_without_values_has_null_statistics) {
    expect("g,x\na,\nb,1\n", "--by g --stats count,sum,std,min,median",
           "{'group':'a','column':'x','count':0,'sum':0,'std':null,'min':null,'median':null},"
           "{'group':'b','column':'x','count':1,'sum':1,'std':null,'min':1,'median':1}");
}

Test(command, decay_weighs_every_statistic_but_extremes_and_distinct) {
    expect("x\n0\n0\n0\n10\n10\n10\n",
           "--batch 3 --decay 1 --stats count,mean,min,median,distinct,top",
           "{'column':'x','count':4.5,'mean':6.666666666666667,'min':0,'median':10,'distinct':2,"
           "'top':[{'value':10,'count':3},{'value':0,'count':1.5}]}");
}

Test(command, a_faded_group_keeps_its_variance) {
    expect("g,x\na,1\na,3\nb,5\nb,5\nb,5\nb,5\n", "--by g --batch 2 --decay 1 --stats count,var",
           "{'group':'a','column':'x','count':0.5,'var':2},"
           "{'group':'b','column':'x','count':3,'var':0}");
}

Test(command, an_unknown_statistic_is_a_wrong_call) {
    const char *names[] = {"average", "p101", "p", "p1.2.3", "p-1", "p1e1"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Outcome outcome = shell("printf 'x\n1\n' | shoal stats --stats mean,%s", names[i]);
        cr_assert_eq(outcome.status, 2, "%s", names[i]);
        ASSERT_CONTAINS(outcome.err, "is not a statistic");
    }
}
