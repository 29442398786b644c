#include "cli/command.h"

#include "cli/console.h"
#include "cli/generate.h"
#include "cli/help.h"
#include "cli/run.h"
#include "cli/saved.h"
#include "cli/watch.h"

#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

enum { EXIT_BAD_DATA = 1, EXIT_WRONG_CALL = 2 };

const Command commands[] = {
    {"cluster", FOR_CLUSTER, job_command, "[FILE...] [--method affinity|kmeans|spectral] [-k K]",
     "Find the groups in rows of numbers, with a real row standing for each",
     "shoal cluster station-*.csv --columns no2,o3 --save air.model\n"
     "shoal cluster feed.csv --follow --decay 0.1 --serve 8080\n"
     "shoal cluster feed.csv --method kmeans -k 8 --window 100000 --labels out.csv\n"},
    {"assign", FOR_ASSIGN, assign_command, "MODEL [FILE...]",
     "Label rows by a saved model, and flag the outliers",
     "shoal assign air.model today.csv > labelled.csv\n"},
    {"partition", FOR_PARTITION, job_command, "[FILE...] -k K --nodes Q --out DIR",
     "Split rows over nodes so that similar rows stay together",
     "shoal partition feed.csv -k 12 --nodes 4 --out shards\n"},
    {"stats", FOR_STATS, job_command, "[FILE...] [--by COLUMN] [--stats A,B]",
     "Statistics of each column, by group or over a window",
     "shoal stats feed.csv --by station --stats count,mean,p99\n"
     "shoal stats feed.csv --time time --window 1h --tumble --format csv\n"
     "shoal stats huge.csv --stats mean --until-error 1%\n"},
    {"sample", FOR_SAMPLE, job_command, "[FILE...] --size N | --rate P",
     "Draw a uniform, stratified or weighted sample of rows",
     "shoal sample events-*.jsonl --size 1000\n"
     "shoal sample feed.csv --size 50 --by station --add-weight\n"},
    {"merge", FOR_MERGE, merge_command, "MODEL... [--save MODEL]",
     "Join models, statistics or samples that were saved apart",
     "shoal merge north.model south.model\n"},
    {"site", FOR_SITE, site_command, "JOB-COMMAND [FILE...] --broker URL --job NAME --id NAME",
     "Summarise rows here, and report to a coordinator over RabbitMQ",
     "shoal site cluster feed.csv --broker amqp://localhost --job air --id north\n"},
    {"coordinator", FOR_COORDINATOR, coordinator_command,
     "JOB-COMMAND --broker URL --job NAME [--sites N]", "Merge the reports of a job's sites",
     "shoal coordinator cluster --broker amqp://localhost --job air --sites 3\n"},
    {"watch", FOR_WATCH, watch_command, "[FILE] --serve PORT | --report OUT.html",
     "Show results that were made elsewhere, as JSON lines, on the dashboard",
     "shoal watch results.jsonl --follow --serve 8080\n"},
    {"inspect", FOR_INSPECT, inspect_command, "FILE",
     "Show how a file of data is read, or what a model or checkpoint holds",
     "shoal inspect feed.csv\nshoal inspect air.model\n"},
    {"generate", FOR_GENERATE, generate_command,
     "[blobs|drift|birth-death|lively|rings|moons|spirals|thesis1|thesis2|thesis3]",
     "Write a made-up stream as CSV",
     "shoal generate blobs --rows 100000 --clusters 12 | shoal cluster\n"},
    {"demo", FOR_DEMO, demo_command, "[--serve PORT]", "Cluster a drifting stream from three sites",
     "shoal demo\nshoal demo --serve 8080\n"},
    {"help", FOR_HELP, help_command, "[COMMAND|man|markdown|bash|zsh|fish]",
     "Show help, the manual, or a shell's completions", "shoal help cluster\n"},
    {0},
};

static void prepare_process(void) {
#ifdef M_MMAP_THRESHOLD
    /* Every epoch frees what the next one needs. Giving that back would cost a fault a page. */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
#endif
    /* A failed write is then an error that names its file. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* Each of many sites keeps a file open. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

static bool perform(Call *call, int count, char **arguments, Error *error) {
    Buffer out = {0};
    const char *first = count > 1 ? arguments[1] : "--help";
    if (strcmp(first, "--version") == 0) buffer_text(&out, "shoal " SHOAL_VERSION "\n");
    else if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0) help_write_overview(&out);
    else if (!call_parse(call, (size_t)count - 1, arguments + 1, error)) return false;
    else if (call->run.help) help_write_command(call->command, call->job, &out);
    else return call->command->run(call, error);
    bool done = console_write(&out, error);
    buffer_free(&out);
    return done;
}

int command_main(int count, char **arguments) {
    Call call = {0};
    Error error;
    prepare_process();
    bool done = perform(&call, count, arguments, &error) || console_reader_left();
    arena_free(&call.arena);
    if (done) return count > 1 ? 0 : EXIT_WRONG_CALL;
    console_say("%s", error.message);
    if (error.status != SHOAL_BAD_CALL) return EXIT_BAD_DATA;
    fprintf(stderr, "See shoal %s%s--help.\n", call.command ? call.command->name : "",
            call.command ? " " : "");
    return EXIT_WRONG_CALL;
}
