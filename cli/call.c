#include "cli/call.h"

#include "base/text.h"

#include <stdio.h>

/* Room for the settings that a command adds to the user's. */
enum { ADDED_SETTINGS = 16 };

#define AT(field) offsetof(RunOptions, field)

static const Option run_options[] = {
    {"format", "auto|table|json|jsonl|csv", OPTION_CHOICE, AT(format),
     FOR_READERS | FOR_MERGE | FOR_DEMO,
     .help = "json is the final result alone, jsonl a line for each; auto is a table, or rows"},
    {"every", "N|DURATION", OPTION_SPAN, AT(every), FOR_JOBS,
     .help = "give the result so far this often; a duration goes by --time if that is given"},
    {"until-error", "SHARE", OPTION_NUMBER, AT(until_error), FOR_STATS,
     .help = "stop once the 95% intervals are this tight, such as 5%", .least = 1e-9, .most = 1},
    {"labels", "OUT.csv", OPTION_TEXT, AT(labels), FOR_CLUSTERERS,
     .help = "write each row with its cluster, distance and outlier flag"},
    {"out", "DIR", OPTION_TEXT, AT(out), FOR_PARTITION, .help = "the folder for the nodes' files"},
    {"overwrite", NULL, OPTION_FLAG, AT(overwrite), FOR_PARTITION,
     .help = "replace node files that are already there"},
    {"save", "MODEL", OPTION_TEXT, AT(save), FOR_JOBS | FOR_MERGE,
     .help = "save the model, for assign, inspect and merge"},
    {"checkpoint", "FILE", OPTION_TEXT, AT(checkpoint), FOR_JOBS,
     .help = "save the state as it goes, and resume from it if it exists"},
    {"checkpoint-every", "N|DURATION", OPTION_SPAN, AT(checkpoint_every), FOR_JOBS,
     .help = "how often to save it", .preset = "5s"},
    {"rows", "N", OPTION_COUNT, AT(rows), FOR_GENERATE | FOR_DEMO, .help = "rows to make",
     .preset = "30000", .most = 0x1p53},
    {"clusters", "K", OPTION_COUNT, AT(clusters), FOR_GENERATE,
     .help = "clusters of blobs, drift and rings", .least = 1, .most = 10000},
    {"dimensions", "D", OPTION_COUNT, AT(dimensions), FOR_GENERATE, .help = "columns of blobs",
     .preset = "2", .least = 1, .most = 10000},
    {"label", NULL, OPTION_FLAG, AT(label), FOR_GENERATE,
     .help = "add a column with each row's true cluster"},
    {"quiet", NULL, OPTION_FLAG, AT(quiet), ~0U, .help = "no progress bar and no notes"},
    {"help", NULL, OPTION_FLAG, AT(help), ~0U, .help = "show this help"},
    {0},
};

const OptionGroup option_groups[] = {
    {"Job", settings_options, offsetof(Call, settings)},
    {"Input", read_options, offsetof(Call, read)},
    {"Output", run_options, offsetof(Call, run)},
    {"Dashboard", dashboard_options, offsetof(Call, dashboard)},
    {"Across machines", remote_options, offsetof(Call, remote)},
    {0},
};

const Command *command_find(const char *name) {
    for (const Command *command = commands; command->name; command++)
        if (strcmp(command->name, name) == 0) return command;
    return NULL;
}

unsigned call_scope(const Command *command, const Command *job) {
    return command->scope | (job ? job->scope : 0);
}

bool call_set(Call *call, const char *name, const char *value, Error *error) {
    size_t size = strlen(name) + strlen(value) + 2;
    char *text = ARENA_NEW(&call->arena, char, size);
    if (!text) return FAIL_MEMORY(error);
    snprintf(text, size, "%s=%s", name, value);
    call->job_options[call->job_option_count++] = text;
    return option_set(option_find(settings_options, text_of(name)), &call->settings,
                      strchr(text, '=') + 1, error);
}

/* Takes one option, and the next argument if that is its value. */
static bool take_option(Call *call, char ***rest, Error *error) {
    const char *word = *(*rest)++, *start = word + (word[1] == '-' ? 2 : 1);
    ShoalText name = {start, word[1] == '-' ? strcspn(start, "=") : 1};
    const char *value = start[name.length] ? start + name.length : NULL;
    if (value && *value == '=') value++;
    if (strcmp(word, "-h") == 0) name = text_of("help");

    const OptionGroup *group = option_groups;
    while (group->options && !option_find(group->options, name)) group++;
    const Option *option = group->options ? option_find(group->options, name) : NULL;
    if (!option || !(option->scope & call_scope(call->command, call->job)))
        return FAIL(error, SHOAL_BAD_CALL, "%s has no option %.*s", call->command->name,
                    (int)strcspn(word, "="), word);
    if (!value && option->kind != OPTION_FLAG) {
        value = **rest;
        if (!value)
            return FAIL(error, SHOAL_BAD_CALL, "%s needs a value: %s", word, option->argument);
        ++*rest;
    }
    if (group->options == settings_options)
        return call_set(call, option->name, value ? value : "true", error);
    return option_set(option, (char *)call + group->offset, value, error);
}

static bool take_commands(Call *call, char ***rest, Error *error) {
    call->job = call->command = command_find(**rest);
    if (!call->command) return FAIL(error, SHOAL_BAD_CALL, "there is no command '%s'", **rest);
    const char *next = *++*rest;
    if (!(call->command->scope & (FOR_SITE | FOR_COORDINATOR))) return true;
    if (next && (strcmp(next, "--help") == 0 || strcmp(next, "-h") == 0)) return true;
    call->job = next ? command_find(*(*rest)++) : NULL;
    if (call->job && call->job->scope & FOR_JOBS) return true;
    return FAIL(error, SHOAL_BAD_CALL, "%s is followed by cluster, partition, stats or sample",
                call->command->name);
}

bool call_parse(Call *call, size_t count, char **arguments, Error *error) {
    *call = (Call){0};
    for (const OptionGroup *group = option_groups; group->options; group++)
        options_preset(group->options, (char *)call + group->offset);
    call->words = ARENA_NEW(&call->arena, const char *, count + 1);
    call->job_options = ARENA_NEW(&call->arena, const char *, count + ADDED_SETTINGS);
    if (call->arena.failed) return FAIL_MEMORY(error);
    if (!take_commands(call, &arguments, error)) return false;

    for (bool only_words = false; *arguments;) {
        const char *word = *arguments;
        if (only_words || word[0] != '-' || !word[1])
            call->words[call->word_count++] = *arguments++;
        else if (strcmp(word, "--") == 0) only_words = *arguments++;
        else if (!take_option(call, &arguments, error)) return false;
    }
    return true;
}
