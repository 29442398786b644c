#include "cli/help.h"

#include "base/wire.h"
#include "cli/console.h"
#include "cli/reference.h"

#include <string.h>

enum { HELP_COLUMN = 30, LINE_WIDTH = 100 };

void option_write_usage(const Option *option, Buffer *out) {
    buffer_printf(out, "%s%s", option_dashes(option), option->name);
    if (option->argument) buffer_printf(out, " %s", option->argument);
}

void option_write_help(const Option *option, Buffer *out) {
    buffer_text(out, option->help);
    if (option->preset) buffer_printf(out, " (default: %s)", option->preset);
}

static void write_option(const Option *option, Buffer *out) {
    size_t start = out->length;
    buffer_text(out, "  ");
    option_write_usage(option, out);
    size_t column = out->length - start;
    Buffer help = {0};
    option_write_help(option, &help);
    for (const char *word = buffer_view(&help).bytes; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        if (column + length >= LINE_WIDTH || (word == help.data && column >= HELP_COLUMN - 1)) {
            buffer_char(out, '\n');
            column = 0;
        }
        size_t gap = column < HELP_COLUMN ? HELP_COLUMN - column : 1;
        buffer_printf(out, "%*s%.*s", (int)gap, "", (int)length, word);
        column += gap + length;
        word += length;
    }
    buffer_char(out, '\n');
    out->failed |= help.failed;
    buffer_free(&help);
}

void help_write_command(const Command *command, const Command *job, Buffer *out) {
    buffer_printf(out, "usage: shoal %s %s\n\n%s.\n\nExamples:\n", command->name, command->usage,
                  command->summary);
    for (const char *line = command->examples; *line; line += strcspn(line, "\n") + 1)
        buffer_printf(out, "  %.*s\n", (int)strcspn(line, "\n"), line);
    const OptionGroup *titled = NULL;
    FOR_EACH_OPTION (option) {
        if (!(option->scope & call_scope(command, job))) continue;
        if (titled != group) buffer_printf(out, "\n%s:\n", group->title);
        titled = group;
        write_option(option, out);
    }
}

void help_write_overview(Buffer *out) {
    buffer_text(out,
                "Shoal finds the structure in data streams from many places while they flow.\n\n"
                "usage: shoal COMMAND [FILE...] [OPTION...]\n\n");
    for (const Command *command = commands; command->name; command++)
        buffer_printf(out, "  %-12s %s\n", command->name, command->summary);
    buffer_text(out, "\nExamples:\n"
                     "  shoal demo\n"
                     "  shoal cluster station-*.csv\n"
                     "  shoal stats feed.csv --by station\n\n"
                     "`shoal COMMAND --help` lists a command's options.\n");
}

bool help_command(Call *call, Error *error) {
    Buffer out = {0};
    const char *topic = call->words[0];
    const Command *command = topic ? command_find(topic) : NULL;
    bool done = true;
    if (!topic) help_write_overview(&out);
    else if (command) help_write_command(command, NULL, &out);
    else if (!reference_write(topic, &out))
        done = FAIL(error, SHOAL_BAD_CALL, "there is no help on '%s'", topic);
    done = done && console_write(&out, error);
    buffer_free(&out);
    return done;
}
