#include "io/layout.h"

#include <string.h>

#define AT(field) offsetof(ReadOptions, field)

const Option read_options[] = {
    {"columns", "A,B", OPTION_TEXT, AT(columns), FOR_READERS,
     .help = "the columns to use; by default all numeric ones"},
    {"exclude", "A,B", OPTION_TEXT, AT(exclude), FOR_READERS, .help = "columns to leave out"},
    {"text", "A,B", OPTION_TEXT, AT(text), FOR_STATS,
     .help = "columns to take as text, such as codes that look like numbers"},
    {"missing", "A,B", OPTION_TEXT, AT(missing), FOR_READERS,
     .help = "more spellings of a missing value, besides empty, NA, N/A, NaN and null"},
    {"separator", "CHAR|tab|space", OPTION_TEXT, AT(separator), FOR_READERS,
     .help = "what parts the cells; by default it is detected"},
    {"decimal", "point|comma", OPTION_TEXT, AT(decimal), FOR_READERS,
     .help = "the decimal mark; by default it is detected"},
    {"header", "auto|yes|no", OPTION_CHOICE, AT(header), FOR_READERS,
     .help = "whether the first row names the columns", .preset = "auto"},
    {"skip-lines", "N", OPTION_COUNT, AT(skip_lines), FOR_READERS,
     .help = "lines to pass over at the top of each file", .most = 1e6},
    {"encoding", "NAME", OPTION_TEXT, AT(encoding), FOR_READERS,
     .help = "for text that is not UTF-8, such as latin1 or utf-16"},
    {"time-format", "FORMAT", OPTION_TEXT, AT(time_format), FOR_READERS,
     .help = "how --time is written: as for strptime, or s, ms, us or ns since 1970"},
    {"on-bad-row", "fail|skip", OPTION_CHOICE, AT(on_bad_row), FOR_READERS,
     .help = "stop at a row that cannot be read, or leave it out and count it", .preset = "fail"},
    {"read-size", "BYTES", OPTION_COUNT, AT(read_size), FOR_READERS,
     .help = "bytes parsed at a time; never changes a result", .least = 1, .most = LINE_LIMIT},
    {"follow", NULL, OPTION_FLAG, AT(follow), FOR_JOBS | FOR_ASSIGN | FOR_WATCH,
     .help = "keep reading as the file grows or is rotated"},
    {0},
};

bool separator_is_possible(char separator) {
    return separator && strchr(",;\t| :^~!/\\=@&*$%\x01\x1f", separator);
}

/* The character that the text is, or names; otherwise 0. */
static char character_named(const char *text) {
    static const struct {
        const char *name;
        char character;
    } names[] = {{"tab", '\t'},      {"\\t", '\t'},  {"space", ' '}, {"comma", ','},
                 {"semicolon", ';'}, {"point", '.'}, {"dot", '.'},   {"pipe", '|'}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(text, names[i].name) == 0) return names[i].character;
    return (char)(strlen(text) == 1 ? text[0] : 0);
}

bool dialect_from_options(const ReadOptions *options, Dialect *dialect, Error *error) {
    *dialect = (Dialect){.decimal_mark = '.', .mark_known = options->decimal != NULL};
    if (options->separator) {
        dialect->separator = character_named(options->separator);
        if (!separator_is_possible(dialect->separator))
            return FAIL(error, SHOAL_BAD_CALL,
                        "--separator takes tab, space or a character such as ';' or '|', not '%s'",
                        options->separator);
    }
    if (options->decimal) dialect->decimal_mark = character_named(options->decimal);
    return dialect->decimal_mark == '.' || dialect->decimal_mark == ',' ||
           FAIL(error, SHOAL_BAD_CALL, "--decimal takes point or comma, not '%s'",
                options->decimal);
}
