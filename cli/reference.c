/* Every command and option, for other programs to read. */
#include "cli/reference.h"

#include "base/memory.h"
#include "base/wire.h"
#include "cli/help.h"

#include <string.h>

/* Appends text with a backslash before each of the special characters. */
static void write_escaped(const char *text, const char *special, Buffer *out) {
    for (; *text; text++) {
        if (strchr(special, *text)) buffer_char(out, '\\');
        buffer_char(out, *text);
    }
}

static void write_part(void (*part)(const Option *, Buffer *), const Option *option,
                       const char *special, Buffer *out) {
    Buffer text = {0};
    part(option, &text);
    write_escaped(buffer_view(&text).bytes, special, out);
    out->failed |= text.failed;
    buffer_free(&text);
}

static void write_takers(const Option *option, Buffer *out) {
    const char *gap = "";
    if (option->scope == ~0U) buffer_text(out, "all");
    for (const Command *command = commands; command->name && option->scope != ~0U; command++) {
        if (!(command->scope & option->scope)) continue;
        buffer_printf(out, "%s%s", gap, command->name);
        gap = ", ";
    }
}

static void write_man(Buffer *out) {
    buffer_text(out, ".TH SHOAL 1 \"\" \"shoal " SHOAL_VERSION "\"\n.SH NAME\n"
                     "shoal \\- find the structure in data streams while they flow\n"
                     ".SH SYNOPSIS\n.B shoal\n.I COMMAND\n[FILE...] [OPTION...]\n.SH COMMANDS\n");
    for (const Command *command = commands; command->name; command++) {
        buffer_printf(out, ".TP\n\\fBshoal %s\\fR ", command->name);
        write_escaped(command->usage, "-", out);
        buffer_printf(out, "\n%s.\n.IP\n.nf\n", command->summary);
        write_escaped(command->examples, "-", out);
        buffer_text(out, ".fi\n");
    }
    buffer_text(out, ".SH OPTIONS\n");
    FOR_EACH_OPTION (option) {
        if (option == group->options) buffer_printf(out, ".SS %s\n", group->title);
        buffer_text(out, ".TP\n.B ");
        write_part(option_write_usage, option, "-", out);
        buffer_text(out, "\n\\&");
        write_part(option_write_help, option, "-", out);
        buffer_text(out, ".\nFor ");
        write_takers(option, out);
        buffer_text(out, ".\n");
    }
    buffer_text(out, ".SH EXIT STATUS\n0 on success, 1 for bad data or a failed run, and 2 for a "
                     "wrong call.\n");
}

static void write_markdown(Buffer *out) {
    buffer_text(out,
                "# Options\n\n`shoal help markdown` writes this page. `site` and `coordinator` "
                "also take their job's options.\n");
    FOR_EACH_OPTION (option) {
        if (option == group->options)
            buffer_printf(out, "\n## %s\n\n| Option | Meaning | Commands |\n|---|---|---|\n",
                          group->title);
        buffer_text(out, "| `");
        write_part(option_write_usage, option, "|", out);
        buffer_text(out, "` | ");
        write_part(option_write_help, option, "|*", out);
        buffer_text(out, " | ");
        write_takers(option, out);
        buffer_text(out, " |\n");
    }
}

static unsigned completed_scope(const Command *command) {
    return command->scope | (command->scope & (FOR_SITE | FOR_COORDINATOR) ? FOR_JOBS : 0);
}

static void write_choices(const Option *option, Buffer *out) {
    for (const char *next = option->argument; *next; next++)
        buffer_char(out, (char)(*next == '|' ? ' ' : *next));
}

static bool has_choices(const Option *option) {
    return option->kind == OPTION_CHOICE || strcmp(option->name, "method") == 0;
}

/* Sets `offers` from `command`, `previous` and `current`, in bash and in zsh. */
static void write_word_cases(Buffer *out) {
    buffer_text(out, "  case $command:$previous:$current in\n    :*) offers='");
    for (const Command *command = commands; command->name; command++)
        buffer_printf(out, "%s ", command->name);
    buffer_text(out, "' ;;\n");
    FOR_EACH_OPTION (option) {
        if (!has_choices(option)) continue;
        buffer_printf(out, "    *:--%s:*) offers='", option->name);
        write_choices(option, out);
        buffer_text(out, "' ;;\n");
    }
    for (const Command *command = commands; command->name; command++) {
        buffer_printf(out, "    %s:*:-*) offers='", command->name);
        FOR_EACH_OPTION (option)
            if (option->scope & completed_scope(command))
                buffer_printf(out, "%s%s ", option_dashes(option), option->name);
        buffer_text(out, "' ;;\n");
    }
    buffer_text(out, "  esac\n");
}

static void write_bash(Buffer *out) {
    buffer_text(out, "_shoal() {\n  local offers= command= current=$2 previous=$3\n"
                     "  (( COMP_CWORD > 1 )) && command=${COMP_WORDS[1]}\n");
    write_word_cases(out);
    buffer_text(out, "  COMPREPLY=($(compgen -W \"$offers\" -- \"$current\"))\n}\n"
                     "complete -o default -F _shoal shoal\n");
}

static void write_zsh(Buffer *out) {
    buffer_text(out, "#compdef shoal\n"
                     "  local offers= command= current=$words[CURRENT] previous=$words[CURRENT-1]\n"
                     "  (( CURRENT > 2 )) && command=$words[2]\n");
    write_word_cases(out);
    buffer_text(out, "  if [[ -n $offers ]]; then compadd -- ${=offers}; else _files; fi\n");
}

static void write_fish(Buffer *out) {
    for (const Command *command = commands; command->name; command++) {
        buffer_printf(out, "complete -c shoal -f -n __fish_use_subcommand -a %s -d '",
                      command->name);
        write_escaped(command->summary, "'\\", out);
        buffer_text(out, "'\n");
    }
    FOR_EACH_OPTION (option) {
        buffer_text(out, "complete -c shoal -n '__fish_seen_subcommand_from");
        for (const Command *command = commands; command->name; command++)
            if (option->scope & completed_scope(command)) buffer_printf(out, " %s", command->name);
        buffer_printf(out, "' -%c %s%s", option->name[1] ? 'l' : 's', option->name,
                      option->argument ? " -r" : "");
        if (has_choices(option)) {
            buffer_text(out, " -f -a '");
            write_choices(option, out);
            buffer_char(out, '\'');
        }
        buffer_text(out, " -d '");
        write_escaped(option->help, "'\\", out);
        buffer_text(out, "'\n");
    }
}

bool reference_write(const char *form, Buffer *out) {
    static const struct {
        const char *name;
        void (*write)(Buffer *out);
    } forms[] = {{"man", write_man},
                 {"markdown", write_markdown},
                 {"bash", write_bash},
                 {"zsh", write_zsh},
                 {"fish", write_fish}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (strcmp(forms[i].name, form) != 0) continue;
        forms[i].write(out);
        return true;
    }
    return false;
}
