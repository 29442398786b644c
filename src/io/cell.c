#include "io/cell.h"

#include "base/context.h"
#include "base/number.h"
#include "base/text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

enum { LONGEST_RESPELLED = 128, LONGEST_SHOWN = 60 };

static unsigned char lower(char byte) {
    return (unsigned char)(byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte);
}

static void add_missing(Missing *missing, const char *list) {
    for (ShoalText word; text_next_item(&list, &word);) {
        if (word.length == 0) continue;
        missing->words[missing->word_count++] = word;
        for (int byte = 0; byte < 256; byte++)
            if (lower((char)byte) == lower(word.bytes[0])) missing->starts[byte] = true;
        double number;
        if (number_parse(word.bytes, word.length, '.', &number) == word.length && !isnan(number))
            missing->numbers[missing->number_count++] = number;
    }
}

void missing_init(Missing *missing, const char *extra, Arena *arena) {
    static const char usual[] = "NA,N/A,NaN,null,#N/A";
    size_t most = sizeof usual + text_of(extra).length;
    *missing = (Missing){.words = ARENA_NEW(arena, ShoalText, most),
                         .numbers = ARENA_NEW(arena, double, most)};
    if (arena->failed) return;
    add_missing(missing, usual);
    if (extra) add_missing(missing, extra);
}

bool missing_word(const Missing *missing, ShoalText cell) {
    if (cell.length == 0) return true;
    if (!missing->starts[(unsigned char)cell.bytes[0]]) return false;
    for (size_t i = 0; i < missing->word_count; i++) {
        ShoalText word = missing->words[i];
        if (word.length != cell.length) continue;
        size_t same = 0;
        while (same < word.length && lower(word.bytes[same]) == lower(cell.bytes[same])) same++;
        if (same == word.length) return true;
    }
    return false;
}

static ShoalText inner(ShoalText text, size_t front, size_t back) {
    return (ShoalText){text.bytes + front, text.length - front - back};
}

static bool is_no_break_space(const char *bytes) {
    return bytes[0] == '\xc2' && bytes[1] == '\xa0';
}

ShoalText cell_trim(ShoalText cell) {
    while (cell.length) {
        const char *end = cell.bytes + cell.length;
        if (is_padding(cell.bytes[0])) cell = inner(cell, 1, 0);
        else if (is_padding(end[-1])) cell = inner(cell, 0, 1);
        else if (cell.length > 1 && is_no_break_space(cell.bytes)) cell = inner(cell, 2, 0);
        else if (cell.length > 1 && is_no_break_space(end - 2)) cell = inner(cell, 0, 2);
        else break;
    }
    return cell;
}

static bool is_quoted(ShoalText cell, const Dialect *dialect) {
    return dialect->separator && cell.length > 1 && cell.bytes[0] == '"' &&
           cell.bytes[cell.length - 1] == '"';
}

ShoalText cell_bare(ShoalText cell, const Dialect *dialect) {
    if (cell.length && (signed char)cell.bytes[0] > '"' &&
        (signed char)cell.bytes[cell.length - 1] > ' ')
        return cell;
    cell = cell_trim(cell);
    return is_quoted(cell, dialect) ? cell_trim(inner(cell, 1, 1)) : cell;
}

static bool take(ShoalText *text, const char *prefix) {
    size_t length = strlen(prefix);
    if (text->length < length || memcmp(text->bytes, prefix, length) != 0) return false;
    *text = inner(*text, length, 0);
    return true;
}

static size_t leading_digits(ShoalText text) {
    size_t count = 0;
    while (count < text.length && is_digit(text.bytes[count])) count++;
    return count;
}

static bool take_group_mark(ShoalText *text, char mark) {
    return take(text, mark == '.' ? "," : ".") || take(text, " ") || take(text, "'") ||
           take(text, "\u00a0") || take(text, "\u202f");
}

/* Numbers as typeset: with a true minus sign, or in groups of three digits. */
static bool respell(ShoalText cell, char mark, double *number) {
    char plain[LONGEST_RESPELLED];
    size_t length = 0;
    if (cell.length > sizeof plain) return false;
    if (take(&cell, "\u2212") || take(&cell, "-")) plain[length++] = '-';
    else take(&cell, "+");
    size_t digits = leading_digits(cell);
    if (digits == 0) return false;
    bool may_group = digits <= 3 && cell.bytes[0] != '0';
    for (;;) {
        memcpy(plain + length, cell.bytes, digits);
        length += digits;
        cell = inner(cell, digits, 0);
        if (!may_group || !take_group_mark(&cell, mark)) break;
        digits = leading_digits(cell);
        if (digits != 3) return false;
    }
    memcpy(plain + length, cell.bytes, cell.length);
    length += cell.length;
    return number_parse(plain, length, mark, number) == length;
}

bool cell_spells_number(ShoalText cell, char mark, double *number) {
    return cell.length && (number_parse(cell.bytes, cell.length, mark, number) == cell.length ||
                           respell(cell, mark, number));
}

/* Where no mark has been seen, a comma is taken only if it can mean just one thing. */
static Fault read_comma(ShoalText cell, const Dialect *dialect, double *number) {
    double with_comma;
    bool as_point = cell_spells_number(cell, '.', number);
    bool as_comma = cell_spells_number(cell, ',', &with_comma);
    if (as_point && as_comma) return FAULT_AMBIGUOUS;
    if (as_point) return FAULT_NONE;
    if (!as_comma) return FAULT_NOT_NUMBER;
    *number = with_comma;
    return dialect->separator == ',' ? FAULT_AMBIGUOUS : FAULT_NONE;
}

bool cell_is_long_integer(ShoalText cell, double number) {
    size_t end = 1;
    while (end < cell.length && is_digit(cell.bytes[end])) end++;
    return end == cell.length && fabs(number) >= LONG_INTEGER;
}

bool cell_lost_digits(ShoalText cell, double number) {
    if (!cell_is_long_integer(cell, number)) return false;
    char kept[DBL_MAX_10_EXP + 2];
    size_t count = (size_t)snprintf(kept, sizeof kept, "%.0f", fabs(number));
    return count > cell.length || memcmp(kept, cell.bytes + cell.length - count, count) != 0;
}

Fault cell_read_number(ShoalText cell, const Dialect *dialect, const Missing *missing,
                       double *number) {
    *number = NAN;
    if (missing_word(missing, cell)) return FAULT_NONE;
    double value;
    if (number_parse(cell.bytes, cell.length, dialect->decimal_mark, &value) != cell.length) {
        if (!dialect->mark_known && memchr(cell.bytes, ',', cell.length)) {
            Fault fault = read_comma(cell, dialect, &value);
            if (fault) return fault;
        } else if (!respell(cell, dialect->decimal_mark, &value)) return FAULT_NOT_NUMBER;
    }
    if (missing_number(missing, value)) return FAULT_NONE;
    if (fabs(value) > VALUE_LIMIT) return FAULT_TOO_LARGE;
    *number = value;
    return FAULT_NONE;
}

static ShoalText undouble_quotes(ShoalText text, Arena *arena) {
    char *copy = arena_copy(arena, text.bytes, text.length);
    if (!copy) return text;
    size_t length = 0;
    for (size_t i = 0; i < text.length; i++) {
        copy[length++] = text.bytes[i];
        if (text.bytes[i] == '"' && i + 1 < text.length && text.bytes[i + 1] == '"') i++;
    }
    return (ShoalText){copy, length};
}

static Fault normalise(ShoalText *text, Arena *arena) {
    unsigned char highest = 0;
    for (size_t i = 0; i < text->length; i++) highest = MAX(highest, (unsigned char)text->bytes[i]);
    if (highest < 0x80) return FAULT_NONE;
    utf8proc_uint8_t *composed;
    utf8proc_ssize_t length =
        utf8proc_map((const utf8proc_uint8_t *)text->bytes, (utf8proc_ssize_t)text->length,
                     &composed, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    if (length == UTF8PROC_ERROR_NOMEM) arena->failed = true;
    if (length < 0) return FAULT_NOT_UTF8;
    ShoalText normal = {(const char *)composed, (size_t)length};
    if (!text_equal(normal, *text)) {
        normal.bytes = arena_copy(arena, composed, normal.length);
        if (normal.bytes) *text = normal;
    }
    free(composed);
    return FAULT_NONE;
}

Fault cell_text(ShoalText cell, const Dialect *dialect, Arena *arena, ShoalText *text) {
    *text = cell_trim(cell);
    if (is_quoted(*text, dialect)) {
        *text = cell_trim(inner(*text, 1, 1));
        if (memchr(text->bytes, '"', text->length)) *text = undouble_quotes(*text, arena);
    }
    return normalise(text, arena);
}

void cell_show(ShoalText cell, Buffer *out) {
    ShoalText rest = cell, character;
    for (int count = 0; count < LONGEST_SHOWN && rest.length; count++) text_next(&rest, &character);
    buffer_char(out, '\'');
    text_write_visible(inner(cell, 0, rest.length), out);
    buffer_text(out, rest.length ? "...'" : "'");
}

bool fail_with(Buffer *message, ShoalStatus status, Error *error) {
    if (message->failed) error_set(error, SHOAL_NO_MEMORY, "out of memory");
    else error_set(error, status, "%s", message->data);
    buffer_free(message);
    return false;
}
