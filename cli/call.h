/* A command line, parsed. */
#pragma once

#include "cli/dashboard.h"
#include "cli/remote.h"
#include "io/reader.h"

/* In the order of --format's choices, after the one that leaves it to the command. */
enum { FORMAT_AUTO, FORMAT_TABLE, FORMAT_JSON, FORMAT_JSONL, FORMAT_CSV };

typedef struct RunOptions {
    int format;
    Span every, checkpoint_every;
    double until_error;
    const char *save, *labels, *checkpoint, *out;
    bool overwrite, quiet, help;
    uint64_t rows, clusters, dimensions;
    bool label;
} RunOptions;

typedef struct Call Call;

typedef struct Command {
    const char *name;
    Scope scope;
    bool (*run)(Call *call, Error *error);
    const char *usage, *summary, *examples;
} Command;

/* Ends with a command whose name is NULL. */
extern const Command commands[];

struct Call {
    const Command *command;
    const Command *job; /* the job of `site` or `coordinator`; otherwise the command itself */
    const char **words; /* the arguments that are not options */
    size_t word_count;
    Settings settings;
    const char **job_options; /* the settings that were given, as "name=value", then NULL */
    size_t job_option_count;
    ReadOptions read;
    RunOptions run;
    DashboardOptions dashboard;
    RemoteOptions remote;
    Arena arena;
};

typedef struct OptionGroup {
    const char *title;
    const Option *options; /* NULL ends the list */
    size_t offset;         /* of its struct in a Call */
} OptionGroup;

extern const OptionGroup option_groups[];

/* `arguments` leaves out the program's name. Free the call's arena afterwards. */
bool call_parse(Call *call, size_t count, char **arguments, Error *error);

/* Sets one of the job's settings as if the user had. */
bool call_set(Call *call, const char *name, const char *value, Error *error);

/* The scope of the options that a command takes. */
unsigned call_scope(const Command *command, const Command *job);
const Command *command_find(const char *name);
