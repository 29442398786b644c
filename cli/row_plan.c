/* Which files a run writes rows to. */
#include "cli/file.h"
#include "cli/inputs.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool start_plan(Run *run, RowFiles *files, size_t count, const uint64_t *lengths,
                       Error *error) {
    *files = (RowFiles){
        .files = ARENA_NEW(&run->arena, RowFile, count),
        .style = {reader_style(inputs_leader(run)), &run->engine->context, files == &run->nodes},
        .header = inputs_columns(run)->header};
    if (!files->files) return FAIL_MEMORY(error);
    for (; files->count < count; files->count++)
        files->files[files->count].length = lengths ? lengths[files->count] : 0;
    return true;
}

static const char *keep_path(Run *run, const char *path) {
    return arena_copy(&run->arena, path, strlen(path));
}

static bool plan_labels(Run *run, size_t count, const uint64_t *lengths, Error *error) {
    const RunOptions *options = &run->call->run;
    if (!start_plan(run, &run->labels, count, lengths, error)) return false;
    run->labels.joined = count > 1;
    run->labels.files->path = options->labels;
    for (size_t i = 1; options->checkpoint && i < count; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s.labels-%zu", options->checkpoint, i);
        run->labels.files[i].path = keep_path(run, path);
    }
    return !run->arena.failed || FAIL_MEMORY(error);
}

static bool check_node_file(const Call *call, const char *path, Error *error) {
    for (size_t word = 0; word < call->word_count; word++)
        if (file_same(path, call->words[word]))
            return FAIL(error, SHOAL_BAD_CALL, "%s is both an input and an output", path);
    return call->run.overwrite ||
           FAIL(error, SHOAL_IO_FAILED, "%s already exists; use another --out, or --overwrite",
                path);
}

/* An earlier run's files all go, since one left over would hold rows a second time. */
static bool visit_node_files(const Call *call, bool removes, Error *error) {
    DIR *folder = opendir(call->run.out);
    if (!folder) return FAIL_ERRNO(error, "open", call->run.out);
    bool done = true;
    for (const struct dirent *entry; done && (entry = readdir(folder));) {
        if (fnmatch("node-+([0-9]).@(csv|jsonl)", entry->d_name, FNM_EXTMATCH) != 0) continue;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", call->run.out, entry->d_name);
        done = removes ? unlink(path) == 0 || FAIL_ERRNO(error, "replace", path)
                       : check_node_file(call, path, error);
    }
    closedir(folder);
    return done;
}

static bool make_folders(const char *path, Error *error) {
    char partial[PATH_MAX];
    for (size_t end = 1, length = strlen(path); end <= length; end++) {
        if (path[end] && path[end] != '/') continue;
        snprintf(partial, sizeof partial, "%.*s", (int)end, path);
        if (mkdir(partial, 0777) != 0 && errno != EEXIST)
            return FAIL_ERRNO(error, "make the folder", partial);
    }
    return true;
}

static bool plan_nodes(Run *run, size_t count, const uint64_t *lengths, Error *error) {
    const Call *call = run->call;
    if (!start_plan(run, &run->nodes, count, lengths, error) || !make_folders(call->run.out, error))
        return false;
    for (size_t node = 0; node < count; node++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/node-%zu.%s", call->run.out, node,
                 run->nodes.style.record.json ? "jsonl" : "csv");
        run->nodes.files[node].path = keep_path(run, path);
    }
    if (run->arena.failed) return FAIL_MEMORY(error);
    return run->resumed ||
           (visit_node_files(call, false, error) && visit_node_files(call, true, error));
}

bool row_files_plan(Run *run, const Resumed *resumed, Error *error) {
    const Call *call = run->call;
    /* Followed files never end, so their labels cannot wait for one another. */
    size_t labels = !call->run.labels ? 0 : call->read.follow ? 1 : run->input_count;
    size_t nodes = call->run.out ? call->settings.nodes : 0;
    const Progress__Run *before = resumed->progress;
    if (before && (before->n_label_bytes != labels || before->n_node_bytes != nodes))
        return FAIL(error, SHOAL_BAD_CALL,
                    "cannot resume from %s: it was made with other --labels, --out or --follow",
                    call->run.checkpoint);
    return (!labels || plan_labels(run, labels, before ? before->label_bytes : NULL, error)) &&
           (!nodes || plan_nodes(run, nodes, before ? before->node_bytes : NULL, error));
}
