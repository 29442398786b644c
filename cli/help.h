/* Help, the manual and completions, all drawn from the tables of commands and options. */
#pragma once

#include "cli/call.h"

void help_write_overview(Buffer *out);
void help_write_command(const Command *command, const Command *job, Buffer *out);

/* `shoal help [COMMAND | man | markdown | bash | zsh | fish]` */
bool help_command(Call *call, Error *error);

/* Appends "--name ARGUMENT", and the help with its default. */
void option_write_usage(const Option *option, Buffer *out);
void option_write_help(const Option *option, Buffer *out);

#define FOR_EACH_OPTION(option)                                                                    \
    for (const OptionGroup *group = option_groups; group->options; group++)                        \
        for (const Option *(option) = group->options; (option)->name; (option)++)
