#include "base/option.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

const Option *option_find(const Option *table, ShoalText name) {
    for (; table->name; table++)
        if (text_equal(text_of(table->name), name)) return table;
    return NULL;
}

const char *option_dashes(const Option *option) {
    return option->name[1] ? "--" : "-";
}

/* Gives what follows the number, or NULL. */
static const char *parse_finite(const char *text, double *number) {
    size_t used = number_parse(text, strlen(text), '.', number);
    return used && isfinite(*number) ? text + used : NULL;
}

static bool parse_count(const char *text, uint64_t *count) {
    if (*text && !text[strspn(text, "0123456789")]) {
        errno = 0;
        *count = strtoull(text, NULL, 10);
        return errno == 0;
    }
    double number;
    const char *rest = parse_finite(text, &number);
    if (!rest || *rest || number < 0 || number > 0x1p53 || number != floor(number)) return false;
    *count = (uint64_t)number;
    return true;
}

static bool parse_number(const char *text, double *number) {
    const char *rest = parse_finite(text, number);
    if (!rest || strcmp(rest, "%") != 0) return rest && !*rest;
    *number /= 100;
    return true;
}

static bool parse_span(const char *text, Span *span) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ms", 1e-3}, {"s", 1},     {"m", 60},    {"min", 60},
                 {"h", 3600},  {"d", 86400}, {"w", 604800}};
    *span = (Span){0};
    if (parse_count(text, &span->rows)) return span->rows > 0 && span->rows <= UINT64_C(1) << 53;
    double number;
    const char *unit = parse_finite(text, &number);
    for (size_t i = 0; unit && i < COUNT_OF(units); i++)
        if (strcmp(unit, units[i].name) == 0) span->seconds = number * units[i].seconds;
    return span->seconds >= 1e-3 && span->seconds <= 1e12;
}

static ShoalText choice_at(const char *choices, int place) {
    for (; place > 0 && choices; place--) {
        choices = strchr(choices, '|');
        if (choices) choices++;
    }
    return (ShoalText){choices, choices ? strcspn(choices, "|") : 0};
}

static bool parse_choice(const char *choices, const char *text, int *place) {
    for (*place = 0; choice_at(choices, *place).bytes; ++*place)
        if (text_equal(choice_at(choices, *place), text_of(text))) return true;
    return false;
}

static bool parse(const Option *option, const char *text, void *field) {
    switch (option->kind) {
    case OPTION_FLAG:
        *(bool *)field = strcmp(text, "true") == 0;
        return *(bool *)field || strcmp(text, "false") == 0;
    case OPTION_COUNT:
        return parse_count(text, field) && (double)*(uint64_t *)field >= option->least &&
               (double)*(uint64_t *)field <= option->most;
    case OPTION_NUMBER:
        return parse_number(text, field) && *(double *)field >= option->least &&
               *(double *)field <= option->most;
    case OPTION_CHOICE: return parse_choice(option->argument, text, field);
    case OPTION_TEXT: *(const char **)field = text; return *text != '\0';
    case OPTION_SPAN: return parse_span(text, field);
    }
    return false;
}

static void explain(const Option *option, Error *error) {
    switch (option->kind) {
    case OPTION_FLAG: error_set(error, SHOAL_BAD_CALL, "no value"); break;
    case OPTION_COUNT:
        error_set(error, SHOAL_BAD_CALL, "a whole number from %.0f to %.0f", option->least,
                  option->most);
        break;
    case OPTION_NUMBER:
        error_set(error, SHOAL_BAD_CALL, "a number from %g to %g", option->least, option->most);
        break;
    case OPTION_CHOICE:
    case OPTION_TEXT: error_set(error, SHOAL_BAD_CALL, "%s", option->argument); break;
    case OPTION_SPAN:
        error_set(error, SHOAL_BAD_CALL, "a number of rows, or a duration such as 30s, 5m or 1h");
        break;
    }
}

bool option_set(const Option *option, void *fields, const char *text, Error *error) {
    if (!text) text = option->kind == OPTION_FLAG ? "true" : "";
    if (parse(option, text, (char *)fields + option->offset)) return true;
    Error wanted;
    explain(option, &wanted);
    return FAIL(error, SHOAL_BAD_CALL, "%s%s takes %s, not '%s'", option_dashes(option),
                option->name, wanted.message, text);
}

void options_preset(const Option *table, void *fields) {
    for (; table->name; table++)
        if (table->preset) parse(table, table->preset, (char *)fields + table->offset);
}

bool option_write(const Option *option, const void *fields, Buffer *out) {
    const void *field = (const char *)fields + option->offset;
    const Span *span = field;
    switch (option->kind) {
    case OPTION_FLAG:
        if (!*(const bool *)field) return false;
        buffer_text(out, "true");
        break;
    case OPTION_COUNT:
        if (*(const uint64_t *)field == 0 && !option->preset) return false;
        buffer_printf(out, "%" PRIu64, *(const uint64_t *)field);
        break;
    case OPTION_NUMBER:
        if (*(const double *)field == 0 && !option->preset) return false;
        buffer_number(out, *(const double *)field);
        break;
    case OPTION_CHOICE: {
        ShoalText word = choice_at(option->argument, *(const int *)field);
        buffer_append(out, word.bytes, word.length);
        break;
    }
    case OPTION_TEXT:
        if (!*(const char *const *)field) return false;
        buffer_text(out, *(const char *const *)field);
        break;
    case OPTION_SPAN:
        if (!span->rows && span->seconds == 0) return false;
        buffer_number(out, span->rows ? (double)span->rows : span->seconds);
        if (!span->rows) buffer_char(out, 's');
        break;
    }
    return true;
}
