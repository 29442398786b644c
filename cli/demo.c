/* The main job on a made-up stream, which a child process feeds through a pipe. */
#include "cli/console.h"
#include "cli/generate.h"
#include "cli/run.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* Watched from a terminal, the stream flows slowly enough to follow. */
static const double WATCHED_SECONDS = 60;

bool demo_command(Call *call, Error *error) {
    if (call->word_count) return FAIL(error, SHOAL_BAD_CALL, "demo takes no files");
    bool watched = call->dashboard.serve && isatty(STDERR_FILENO);
    int ends[2];
    if (pipe(ends) != 0) return FAIL_ERRNO(error, "make", "a pipe");
    pid_t feeder = fork();
    if (feeder == 0) {
        close(ends[0]);
        double pace = watched ? (double)call->run.rows / WATCHED_SECONDS : 0;
        _exit(!generate_write("lively", call, ends[1], pace, error));
    }
    close(ends[1]);
    bool done = feeder > 0 || FAIL_ERRNO(error, "start", "the stream");
    if (done && !call->run.quiet)
        console_say("three sites share a drifting stream, in which one cluster is born and one "
                    "ends. Nobody says how many there are.");

    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    call->words[call->word_count++] = path;
    call->job = command_find("cluster");
    if (watched) call->run.every.rows = UINT64_MAX;
    done = done && call_set(call, "sites", "3", error) && call_set(call, "batch", "100", error) &&
           call_set(call, "decay", "0.5", error) && job_command(call, error);
    close(ends[0]);
    if (feeder > 0 && kill(feeder, SIGKILL) == 0) waitpid(feeder, NULL, 0);
    return done;
}
