/* The fast code against plain code, on seeded random input, at every SIMD level. */
#include "tests/io/harness.h"

#include "base/random.h"
#include "io/layout.h"
#include "io/scan.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const levels[] = {"baseline", "avx2", "avx512"};

#define PICK(random, array) ((array)[random_below((random), COUNT_OF(array))])

static void add_digits(Random *random, size_t count, Buffer *out) {
    for (size_t i = 0; i < count; i++) buffer_char(out, (char)('0' + random_below(random, 10)));
}

static void add_number(Random *random, size_t most_digits, Buffer *out) {
    static const char *const signs[] = {"", "", "-", "-", "+"};
    buffer_text(out, PICK(random, signs));
    size_t digits = 1 + random_below(random, most_digits), whole = random_below(random, digits + 1);
    add_digits(random, whole, out);
    if (whole < digits) buffer_char(out, '.');
    add_digits(random, digits - whole, out);
    if (random_below(random, 20) == 0) buffer_text(out, "e-3");
}

/* A serial reader, a byte at a time, of a table whose cells are a number, a text and a number. */
static void read_serially(const char *csv, Buffer *out) {
    Buffer cells[3] = {{0}};
    for (const char *at = strchr(csv, '\n') + 1; *at;) {
        const char *start = at;
        for (size_t i = 0; i < 3; i++) {
            buffer_clear(&cells[i]);
            buffer_text(&cells[i], "");
            for (bool quoted = *at == '"'; quoted;)
                if (*++at != '"' || *++at == '"') buffer_char(&cells[i], *at);
                else quoted = false;
            while (!strchr(",\r\n", *at)) buffer_char(&cells[i], *at++);
            at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
        }
        for (size_t i = 0; i < 3; i += 2) {
            if (cells[i].length) buffer_number(out, strtod(cells[i].data, NULL));
            buffer_text(out, cells[i].length ? "|" : "_|");
        }
        buffer_printf(out, "%s|%.*s", cells[1].data, (int)(at - start), start);
    }
    for (size_t i = 0; i < 3; i++) buffer_free(&cells[i]);
}

static void make_table(Random *random, Buffer *csv) {
    static const char *const endings[] = {"\n", "\r\n", "\r"};
    static const char *const texts[] = {
        "x",         "station north",     "\"a,b\"",
        "\"a\nb\"",  "\"say \"\"b\"\"\"", "\"a\r\n1,\"\"x\"\",2\nb\"",
        "caf\u00e9", "5\" pipe"};
    size_t ending_kinds = 1 + random_below(random, 3),
           text_kinds = 1 + random_below(random, COUNT_OF(texts));
    size_t most_digits = random_below(random, 2) ? 6 : 21;
    buffer_text(csv, "a,s,b\n");
    for (size_t row = 0; row < 150; row++) {
        const char *quote = text_kinds > 2 && random_below(random, 4) == 0 ? "\"" : "";
        add_number(random, most_digits, csv);
        buffer_printf(csv, ",%s,%s", texts[random_below(random, text_kinds)], quote);
        if (row == 0 || random_below(random, 8)) add_number(random, most_digits, csv);
        buffer_printf(csv, "%s%s", quote, endings[random_below(random, ending_kinds)]);
    }
}

Test(property, the_parallel_reader_agrees_with_a_serial_one) {
    static const int sizes[] = {3, 17, 63, 64, 65, 200, 1000, 100000};
    for (uint64_t seed = 0; seed < 40; seed++) {
        Random random = {seed};
        Buffer csv = {0}, wanted = {0};
        make_table(&random, &csv);
        buffer_text(&wanted, "a|b|\n");
        read_serially(csv.data, &wanted);
        write_bytes("table.csv", buffer_view(&csv));
        for (size_t run = 0; run < 2 * COUNT_OF(levels); run++) {
            setenv("SHOAL_SIMD", levels[run / 2], 1);
            Piped piped = pipe_of(buffer_view(&csv));
            int size = PICK(&random, sizes);
            char *got = read_whole("%s --by=s --records --read-size=%d --threads=%d",
                                   run % 2 ? piped.path : "table.csv", size, size > 100 ? 3 : 1);
            size_t same = 0;
            while (got[same] && got[same] == wanted.data[same]) same++;
            cr_assert(got[same] == wanted.data[same], "seed %zu, run %zu: %.99s is not %.99s",
                      (size_t)seed, run, got + same, wanted.data + same);
            free(got);
            close(piped.file);
        }
        buffer_free(&csv);
        buffer_free(&wanted);
    }
}

Test(property, numbers_are_those_of_strtod_and_nothing_else_is_one) {
    Random random = {7};
    Buffer csv = {0}, wanted = {0};
    size_t bad = 0;
    buffer_text(&csv, "a\n");
    buffer_text(&wanted, "a|\n");
    for (int row = 0; row < 60000; row++) {
        size_t start = csv.length;
        /* Integers above 2^53 are often halfway between two doubles. */
        if (row > 30000 && row % 10 == 0)
            buffer_printf(&csv, "%zu.0", ((size_t)1 << 53) + (size_t)row / 10);
        else add_number(&random, row < 30000 ? 6 + (size_t)row / 15000 : 21, &csv);
        if (row % 4 == 3)
            csv.data[start + random_below(&random, csv.length - start)] =
                "-.:/"[random_below(&random, 4)];
        char *end;
        double number = strtod(csv.data + start, &end);
        bad += *end != '\0';
        if (!*end) buffer_number(&wanted, number);
        if (!*end) buffer_text(&wanted, "|\n");
        buffer_char(&csv, '\n');
    }
    buffer_printf(&wanted, "%zu bad", bad);
    write_bytes("numbers.csv", buffer_view(&csv));
    for (size_t level = 0; level < COUNT_OF(levels); level++) {
        setenv("SHOAL_SIMD", levels[level], 1);
        char *got = read_whole("numbers.csv --on-bad-row=skip");
        cr_assert(strcmp(got, wanted.data) == 0, "%s", levels[level]);
        free(got);
    }
    buffer_free(&csv);
    buffer_free(&wanted);
}

Test(property, every_scan_finds_the_same_marks_in_any_bytes) {
    enum { MOST = 300 };
    static const char *const pieces[] = {"ab", "1",  ",",   ",",   " ",   "\t",
                                         "\n", "\r", ",\"", "\",", "\"\""};
    Random random = {3};
    for (int trial = 0; trial < 20000; trial++) {
        char room[MARGIN + MOST + MARGIN] = "", *text = room + MARGIN, *end = text;
        size_t length = 1 + random_below(&random, MOST);
        while (end < text + MOST) {
            size_t piece = random_below(&random, random_below(&random, 8) ? 8 : COUNT_OF(pieces));
            end = stpcpy(end, pieces[piece]);
        }
        uint32_t marks[2][MOST + 64];
        Scan plain = {", \t"[trial % 4], trial % 4 != 3 && trial % 3, SIMD_BASELINE,
                      .marks = marks[0]},
             fast = plain;
        scan_text(&plain, text, length);
        for (fast.marks = marks[1]; fast.simd < simd_level();) {
            fast.simd++;
            scan_text(&fast, text, length);
            cr_assert(fast.mark_count == plain.mark_count && fast.row_count == plain.row_count &&
                          memcmp(marks[0], marks[1], plain.mark_count * sizeof(uint32_t)) == 0,
                      "trial %d", trial);
        }
    }
}

/* A line that is read alone has no model to be matched against. */
Test(property, matching_json_against_a_model_changes_nothing) {
    static const char line[] = "{\"s\":\"north\",\"a\":-12.5,\"n\":{\"b\":3,\"c\":[true,\"x\"]}}\n";
    static const char strays[] = "\"\\{}[],: 1e-\x01\xe9";
    Random random = {5};
    Buffer lines = {0};
    for (int row = 0; row < 4000; row++) {
        buffer_text(&lines, line);
        if (row % 2)
            lines.data[lines.length - 2 - random_below(&random, sizeof line - 2)] =
                strays[random_below(&random, sizeof strays - 1)];
    }
    write_bytes("lines.jsonl", buffer_view(&lines));
    const char *call = "lines.jsonl --columns=a,n.b --by=s --on-bad-row=skip";
    char *matched = read_whole("%s", call), *alone = read_whole("%s --read-size=40", call);
    cr_assert(strcmp(matched, alone) == 0 && strstr(matched, "-12.5|3|north|"));
    free(matched);
    free(alone);
    buffer_free(&lines);
}
