#include "io/timestamp.h"

#include "base/number.h"
#include "io/cell.h"

#include <math.h>
#include <string.h>
#include <time.h>

/* The year 10000, near enough. */
#define TIME_LIMIT 2.6e11

typedef struct Cursor {
    const char *at, *end;
} Cursor;

static inline bool take_one(Cursor *cursor, char byte) {
    if (cursor->at == cursor->end || *cursor->at != byte) return false;
    cursor->at++;
    return true;
}

static inline bool at_digit(const Cursor *cursor) {
    return cursor->at < cursor->end && is_digit(*cursor->at);
}

/* Takes up to `most` digits; gives -1 for fewer than `least`. */
static inline int take_digits(Cursor *cursor, int least, int most) {
    int value = 0, count = 0;
    for (; count < most && at_digit(cursor); count++) value = value * 10 + (*cursor->at++ - '0');
    return count >= least ? value : -1;
}

static double take_fraction(Cursor *cursor) {
    double digits = 0, scale = 1;
    for (; at_digit(cursor); cursor->at++)
        if (scale < 1e15) {
            digits = digits * 10 + (*cursor->at - '0');
            scale *= 10;
        }
    return digits / scale;
}

static inline bool days_since_1970(int year, int month, int day, double *days) {
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    if (year < 1 || month < 1 || month > 12) return false;
    unsigned past = (unsigned)year - 1;
    bool leap = past % 4 == 3 && (past % 100 != 99 || past % 400 == 399);
    if (day < 1 || day > before[month] - before[month - 1] + (leap && month == 2)) return false;
    unsigned leap_days = past / 4 - past / 100 + past / 400 + (leap && month > 2);
    *days = (int)(past * 365 + leap_days) + before[month - 1] + day - 1 - 719162;
    return true;
}

static bool take_date(Cursor *cursor, double *days) {
    int year = take_digits(cursor, 4, 4), month, day = 1;
    if (cursor->at == cursor->end) return false;
    char joint = *cursor->at;
    if (is_digit(joint)) {
        month = take_digits(cursor, 2, 2);
        day = take_digits(cursor, 2, 2);
    } else {
        if (joint != '-' && joint != '/' && joint != '.' && joint != ' ') return false;
        cursor->at++;
        month = take_digits(cursor, 1, 2);
        if (take_one(cursor, joint)) day = take_digits(cursor, 1, 2);
    }
    return days_since_1970(year, month, day, days);
}

/* A minute or a second, which may be left out. */
static inline int take_sixtieths(Cursor *cursor) {
    if (at_digit(cursor)) return take_digits(cursor, 2, 2);
    Cursor ahead = *cursor;
    if (!(take_one(&ahead, ':') || take_one(&ahead, ' ')) || !at_digit(&ahead)) return 0;
    *cursor = ahead;
    return take_digits(cursor, 1, 2);
}

static bool take_clock(Cursor *cursor, double *seconds) {
    int hour = take_digits(cursor, 1, 2), minute = take_sixtieths(cursor);
    const char *before_second = cursor->at;
    int second = take_sixtieths(cursor);
    if (hour < 0 || minute < 0 || minute > 59 || second < 0 || second > 60) return false;
    *seconds = hour * 3600 + minute * 60 + second;
    if (cursor->at != before_second && (take_one(cursor, '.') || take_one(cursor, ',')))
        *seconds += take_fraction(cursor);
    return hour < 24 || *seconds == 86400;
}

static bool take_offset(Cursor *cursor, int *offset) {
    take_one(cursor, ' ');
    if (take_one(cursor, 'Z') || take_one(cursor, 'z')) return true;
    if (cursor->end - cursor->at >= 3 &&
        (memcmp(cursor->at, "UTC", 3) == 0 || memcmp(cursor->at, "GMT", 3) == 0))
        cursor->at += 3;
    int sign = take_one(cursor, '+') ? 1 : -take_one(cursor, '-');
    if (sign == 0) return true;
    int hours = take_digits(cursor, 1, 2);
    int minutes = take_one(cursor, ':') || at_digit(cursor) ? take_digits(cursor, 2, 2) : 0;
    *offset = sign * (hours * 3600 + minutes * 60);
    return hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60;
}

static inline int two_digits(const char *at) {
    return at[0] * 10 + at[1] - '0' * 11;
}

/* "2024-01-31T12:00:00" is most of the times there are, and needs no searching. */
static inline bool take_usual(Cursor *cursor, double *days, double *clock) {
    static const char model[16] = "0000-00-00T00:00";
    static const unsigned char most[16] = {9, 9, 9, 9, 0, 1, 9, 0, 3, 9, 255, 2, 9, 0, 5, 9};
    typedef unsigned char Bytes __attribute__((vector_size(16)));
    const char *at = cursor->at;
    if (cursor->end - at < 19) return false;
    Bytes digits, zeros, limits;
    memcpy(&digits, at, sizeof digits);
    memcpy(&zeros, model, sizeof zeros);
    memcpy(&limits, most, sizeof limits);
    Bytes beyond = (Bytes)(digits - zeros > limits);
    uint64_t halves[2];
    memcpy(halves, &beyond, sizeof halves);
    if ((halves[0] | halves[1]) || (at[10] != 'T' && at[10] != ' ') || at[16] != ':' ||
        at[17] < '0' || at[17] > '5' || !is_digit(at[18]) || two_digits(at + 11) > 23 ||
        !days_since_1970(two_digits(at) * 100 + two_digits(at + 2), two_digits(at + 5),
                         two_digits(at + 8), days))
        return false;
    *clock = two_digits(at + 11) * 3600 + two_digits(at + 14) * 60 + two_digits(at + 17);
    cursor->at += 19;
    if (take_one(cursor, '.') || take_one(cursor, ',')) *clock += take_fraction(cursor);
    return true;
}

static bool parse_calendar(ShoalText text, double *seconds) {
    Cursor cursor = {text.bytes, text.bytes + text.length};
    double days, clock = 0;
    int offset = 0;
    if (!take_usual(&cursor, &days, &clock)) {
        if (!take_date(&cursor, &days)) return false;
        bool has_clock = take_one(&cursor, 'T') || take_one(&cursor, ' ') || take_one(&cursor, 't');
        if (has_clock ? !take_clock(&cursor, &clock) : cursor.at != cursor.end) return false;
    }
    if (!take_offset(&cursor, &offset)) return false;
    *seconds = days * 86400 - offset + clock;
    return cursor.at == cursor.end;
}

/* `per_second` is 0 for the first of s, ms, us and ns that gives a year before about 5000. */
static bool parse_epoch(ShoalText text, char mark, double per_second, double *seconds) {
    double number;
    if (!text.length || number_parse(text.bytes, text.length, mark, &number) != text.length)
        return false;
    if (per_second == 0)
        for (per_second = 1; per_second < 1e9 && fabs(number) >= 1e11 * per_second;)
            per_second *= 1000;
    *seconds = number / per_second;
    return fabs(*seconds) < TIME_LIMIT;
}

static bool copy_string(const char *bytes, size_t length, char room[TIME_TEXT_SIZE]) {
    if (length >= TIME_TEXT_SIZE || memchr(bytes, 0, length)) return false;
    memcpy(room, bytes, length);
    room[length] = '\0';
    return true;
}

/* strptime lacks %f for a fraction of a second, and gives %s in local time. */
static bool parse_formatted(ShoalText text, const char *format, double *seconds) {
    char string[TIME_TEXT_SIZE], front[TIME_TEXT_SIZE];
    const char *split = strstr(format, "%f");
    if (!copy_string(text.bytes, text.length, string) ||
        !copy_string(format, split ? (size_t)(split - format) : strlen(format), front))
        return false;
    struct tm parts = {.tm_year = 70, .tm_mday = 1};
    const char *rest = strptime(string, front, &parts);
    double fraction = 0, days;
    if (rest && split) {
        Cursor cursor = {rest, string + text.length};
        fraction = take_fraction(&cursor);
        rest = strptime(cursor.at, split + 2, &parts);
    }
    if (!rest || *rest || parts.tm_year > 9999 - 1900 ||
        !days_since_1970(parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday, &days))
        return false;
    long clock = parts.tm_hour * 3600 + parts.tm_min * 60 + parts.tm_sec - parts.tm_gmtoff;
    *seconds = days * 86400 + (double)clock + fraction;
    return true;
}

bool timestamp_parse(ShoalText text, const char *format, char decimal_mark, double *seconds) {
    static const struct {
        const char *name;
        double per_second;
    } units[] = {{"s", 1}, {"ms", 1e3}, {"us", 1e6}, {"ns", 1e9}};
    if (!format) {
        bool dashed = text.length > 4 && text.bytes[4] == '-' && is_digit(text.bytes[3]);
        return (!dashed && parse_epoch(text, decimal_mark, 0, seconds)) ||
               parse_calendar(text, seconds);
    }
    for (size_t i = 0; i < COUNT_OF(units) && format[0] != '%'; i++)
        if (strcmp(format, units[i].name) == 0)
            return parse_epoch(text, decimal_mark, units[i].per_second, seconds);
    return parse_formatted(text, format, seconds);
}

ShoalText timestamp_join(const ShoalText *parts, size_t count, char room[TIME_TEXT_SIZE]) {
    if (count == 1) return parts[0];
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        if (length + parts[i].length + 1 > TIME_TEXT_SIZE) return (ShoalText){"", 0};
        if (i) room[length++] = ' ';
        memcpy(room + length, parts[i].bytes, parts[i].length);
        length += parts[i].length;
    }
    return (ShoalText){room, length};
}
