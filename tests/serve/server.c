/* The server as its clients meet it. The page itself is tested in web/tests. */
#include "tests/support/shell.h"

#include <criterion/criterion.h>
#include <string.h>

TestSuite(server, .timeout = 60);

/* `serve ARGUMENTS` starts a run on a pipe that is open as descriptor 3, and sets $url and $port.
 * `finish` ends it. `until_found TEXT CURL-ARGUMENTS` asks until the answer has the text. */
static const char TOOLS[] =
    "set -e; unset SHOAL_TOKEN\n"
    "serve() { mkfifo pipe; : >said; shoal \"$@\" --serve 0 <pipe >out 2>said & job=$!\n"
    "  exec 3>pipe; until url=$(grep -o 'http[^?]*/' said); do kill -0 $job; sleep .02; done\n"
    "  port=${url##*:}; port=${port%/}; }\n"
    "finish() { exec 3>&-; wait $job || { cat said >&2; false; }; }\n"
    "get() { curl -s --noproxy '*' \"$@\"; }\n"
    "code() { get -o /dev/null -w '%{http_code} ' \"$@\" || true; }\n"
    "upgrade() { code -m 1 -H 'Connection: Upgrade' -H 'Upgrade: websocket' \\\n"
    "  -H 'Sec-WebSocket-Version: 13' -H 'Sec-WebSocket-Key: c2hvYWxzaG9hbHNob2FsIQ==' \"$@\"; }\n"
    "until_found() { text=$1; shift\n"
    "  until get \"$@\" >got; grep -qF \"$text\" got; do kill -0 $job; sleep .05; done; }\n";

Test(server, serves_the_page_and_the_result_that_the_run_prints) {
    const char *out = shell_ok(
        "%s serve stats --format json; code $url ${url}x -o /dev/null; code ${url}result\n"
        "code -I $url; code -d x $url; printf 'x\\n1\\n2\\n' >&3\n"
        "until_found '\"rows\": 2' ${url}result; finish; sed s/active/ended/ got | cmp - out",
        TOOLS);
    cr_assert_str_eq(out, "200 404 503 200 405 ");
}

Test(server, metrics_keep_names_as_text) {
    const char *out =
        shell_ok("%s serve stats --by g; printf 'g,\"a\"\"}\\\\\"\\n\"x\\ny\\033\",4\\n' >&3\n"
                 "until_found shoal_statistic ${url}metrics\n"
                 "until_found 'shoal_rows_total 1' ${url}metrics; finish; cat got",
                 TOOLS);
    ASSERT_CONTAINS(out, "\nshoal_statistic{column=\"a\\\"}\\\\\",group=\"x\\ny\\\\x1b\","
                         "statistic=\"mean\"} 4\n");
    ASSERT_CONTAINS(out, "# TYPE shoal_rows_total counter\n");
}

Test(server, checks_host_and_origin) {
    const char *out = shell_ok(
        "%s serve stats --serve-hosts board.test; echo 1 >&3\n"
        "for host in localhost:9 board.test other.test localhost.other.test; do\n"
        "  code -H \"Host: $host\" $url; done; echo\n"
        "for origin in ${url%%/} http://other.test http://127.0.0.1:1 null $(seq -s '' 400); do\n"
        "  upgrade -H \"Origin: $origin\" ${url}ws; done; echo\n"
        "upgrade -H 'Host: other.test' ${url}ws; code -H 'Origin: null' ${url}result; finish",
        TOOLS);
    cr_assert_str_eq(out, "200 200 403 403 \n101 403 403 403 403 \n403 403 ");
}

Test(server, a_token_guards_every_path_over_tls) {
    const char *out = shell_ok(
        "%s openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key \\\n"
        "  -out cert -subj /CN=shoal -addext subjectAltName=IP:127.0.0.1\n"
        "export CURL_CA_BUNDLE=cert SHOAL_TOKEN=0123456789abcdef\n"
        "serve stats --serve-cert cert --serve-key key; echo 1 >&3; echo ${url%%%%:*}\n"
        "for path in '' result metrics ?token= ?token=${SHOAL_TOKEN}0 ?token=0123; do\n"
        "  code $url$path; done; upgrade ${url}ws; echo\n"
        "code $url?token=$SHOAL_TOKEN; code --oauth2-bearer $SHOAL_TOKEN ${url}metrics\n"
        "upgrade ${url}ws?token=$SHOAL_TOKEN; finish; ! grep $SHOAL_TOKEN said",
        TOOLS);
    cr_assert_str_eq(out, "https\n401 401 401 401 401 401 401 \n200 200 101 ");
}

Test(server, a_port_in_use_is_refused_before_any_input_is_read) {
    const char *out = shell_ok("%s serve stats; echo 1 >&3\n"
                               "echo unread | { shoal stats --serve $port 2>&1 || echo $?; cat; }\n"
                               "finish",
                               TOOLS);
    ASSERT_CONTAINS(out, "is already in use on 127.0.0.1");
    ASSERT_CONTAINS(out, "\n1\nunread\n");
}

Test(server, wrong_options_name_their_cause) {
    const char *const cases[][2] = {
        {"--serve 0.0.0.0:0", "needs a token"},
        {"--serve 65536", "PORT or HOST:PORT"},
        {"--serve localhost", "PORT or HOST:PORT"},
        {"--serve 0 --serve-token short", "16 to 200"},
        {"--serve 0 --serve-key junk", "go together"},
        {"--serve 0 --serve-key junk --serve-cert absent", "cannot read absent"},
        {"--serve 0 --serve-key junk --serve-cert junk", "not a PEM certificate"},
        {"--serve-hosts a", "need --serve"},
    };
    scratch_write("junk", "1\n");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Outcome outcome = shell("SHOAL_TOKEN= shoal stats junk %s", cases[i][0]);
        cr_assert(outcome.status == 1 || outcome.status == 2, "%s", outcome.err);
        ASSERT_CONTAINS(outcome.err, cases[i][1]);
        cr_assert(!strstr(outcome.err, "Sanitizer"), "%s", outcome.err);
    }
}

/* 40 MB of frames is far more than the sockets between them hold. */
Test(server, a_stalled_viewer_does_not_hold_up_the_run) {
    const char *out = shell_ok(
        "%s serve watch; exec 4<>/dev/tcp/127.0.0.1/$port\n"
        "printf '%%s\\r\\n' 'GET /ws HTTP/1.1' 'Host: localhost' 'Connection: Upgrade' \\\n"
        "  'Upgrade: websocket' 'Sec-WebSocket-Version: 13' \\\n"
        "  'Sec-WebSocket-Key: c2hvYWxzaG9hbHNob2FsIQ==' '' >&4\n"
        "until_found 'shoal_viewers 1' ${url}metrics; note=$(seq -s ' ' 80000)\n"
        "for rows in $(seq 85); do echo \"{\\\"rows\\\": $rows, \\\"note\\\": \\\"$note\\\"}\"\n"
        "done >&3; until_found '\"rows\": 85' ${url}result; finish; tail -c 9 got",
        TOOLS);
    cr_assert_str_eq(out, " 80000\"}\n");
}

Test(server, on_a_terminal_it_outlasts_the_run) {
    const char *out =
        shell_ok("%s echo 1 >one.csv; : >said; mkfifo keys\n"
                 "script -qec 'exec shoal stats one.csv --serve 0' /dev/null <keys >said & job=$!\n"
                 "exec 3>keys; until grep -q Ctrl-C said; do kill -0 $job; sleep .02; done\n"
                 "code $(grep -om1 'http.*/' said)result; printf '\\3' >&3; wait $job",
                 TOOLS);
    cr_assert_str_eq(out, "200 ");
}
