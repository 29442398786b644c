/* Tells a CSV file's separator and header from its first rows. */
#include "io/sniff.h"

#include "base/text.h"
#include "io/scan.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLE_ROWS = 100 };

typedef struct Outline {
    size_t start, end;
    size_t cells, filled, numbers;
    bool ends_empty;
} Outline;

/* The first rows that are not blank, as one separator would split them. */
typedef struct Sample {
    char separator;
    Outline rows[SAMPLE_ROWS];
    size_t count;
    size_t width, votes; /* the commonest number of cells, and the rows that have it */
    double number_share;
} Sample;

static bool is_number(ShoalText cell) {
    double number;
    return (cell_spells_number(cell, '.', &number) || cell_spells_number(cell, ',', &number)) &&
           isfinite(number);
}

static void take_sample(Sniffer *sniffer, char separator, Sample *sample) {
    *sample = (Sample){.separator = separator};
    size_t numbers = 0, cells = 0;
    for (size_t at = sniffer->layout->data_start;
         sample->count < SAMPLE_ROWS && sniffer_next_row(sniffer, at, separator, 1);
         at = sniffer->row.end) {
        Outline row = {sniffer->row.start, sniffer->row.end, .cells = sniffer->row.count};
        if (row.cells == 1 && sniffer->head->text.bytes[row.start] == '#' &&
            row.end - row.start > 2)
            continue;
        for (size_t i = 0; i < row.cells; i++) {
            ShoalText cell = sniffer_cell(sniffer, i);
            row.ends_empty = cell.length == 0;
            row.filled += !row.ends_empty;
            row.numbers += is_number(cell);
        }
        sample->rows[sample->count++] = row;
        numbers += row.numbers;
        cells += row.cells;
        size_t votes = 0;
        for (size_t i = 0; i < sample->count; i++) votes += sample->rows[i].cells == row.cells;
        /* On a tie the wider wins: titles are narrow. */
        if (votes > sample->votes || (votes == sample->votes && row.cells > sample->width)) {
            sample->votes = votes;
            sample->width = row.cells;
        }
    }
    sample->number_share = (double)numbers / (double)MAX(cells, 1);
}

static bool beats(const Sample *rival, const Sample *best, const Dialect *dialect) {
    const Outline *first = &rival->rows[0];
    if (rival->width < 2) return false;
    if (rival->separator == ',' && dialect->decimal_mark == ',' &&
        (first->cells == 1 || (first->cells == 2 && first->numbers == 2)))
        return false;
    if (rival->separator == ' ' && best->width < 2)
        return rival->count == 1 || (rival->number_share > 0 && 2 * rival->votes > rival->count);
    if (best->width < 2) return true;
    bool more_numbers = rival->number_share > best->number_share;
    if (rival->separator == ' ') return rival->votes > best->votes && more_numbers;
    return rival->votes > best->votes || (rival->votes == best->votes && more_numbers);
}

static void choose_separator(Sniffer *sniffer, Sample *best) {
    Dialect *dialect = &sniffer->layout->dialect;
    ShoalText text = sniffer->head->text;
    char fallback = dialect->separator;
    if (!fallback) fallback = dialect->decimal_mark == ',' ? ';' : ',';
    *best = (Sample){0};
    for (const char *next = "\t;,| "; *next && !dialect->separator; next++) {
        if (!memchr(text.bytes, *next, text.length)) continue;
        Sample rival;
        take_sample(sniffer, *next, &rival);
        if (beats(&rival, best, dialect)) *best = rival;
    }
    if (!best->separator) take_sample(sniffer, fallback, best);
    dialect->separator = best->separator;
}

/* ---- The header ---- */

/* Names that count up, as years do, or as pandas numbers the columns of an array. */
static bool counts_up(const Sniffer *sniffer, double *first) {
    size_t run = 0;
    for (size_t i = 0; i < sniffer->row.count; i++) {
        double number;
        if (!cell_spells_number(sniffer_cell(sniffer, i), '.', &number)) continue;
        if (run == 0) *first = number;
        if (number != *first + (double)run++ ||
            memchr(sniffer_cell(sniffer, i).bytes, '.', sniffer_cell(sniffer, i).length))
            return false;
    }
    return run > 1 && (*first == 0 || (*first >= 1800 && *first <= 2100));
}

static bool has_numeric_names(Sniffer *sniffer, const Sample *sample, size_t place) {
    double first = 0;
    if (!counts_up(sniffer, &first) || place + 1 >= sample->count) return false;
    sniffer_next_row(sniffer, sample->rows[place + 1].start, sample->separator, 1);
    for (size_t i = 0; i < sniffer->row.count; i++) {
        ShoalText cell = sniffer_cell(sniffer, i);
        double number;
        if (!cell_spells_number(cell, '.', &number)) continue;
        bool whole = !memchr(cell.bytes, '.', cell.length);
        if (whole && (first == 0 || fabs(number - first) < 200)) return false;
    }
    return true;
}

/* Counts the row's words that stand above a number in the next row. */
static size_t words_over_numbers(Sniffer *sniffer, const Sample *sample, size_t place) {
    CsvRow below = {0};
    size_t count = 0;
    if (place + 1 < sample->count)
        sniffer->out_of_memory |= !csv_split(sniffer->head->text, sample->rows[place + 1].start,
                                             sample->separator, &below);
    for (size_t i = 0; i < MIN(below.count, sniffer->row.count); i++) {
        ShoalText cell = sniffer_cell(sniffer, i);
        count += !is_number(cell) && !missing_word(sniffer->head->missing, cell) &&
                 is_number(cell_bare(below.cells[i], &sniffer->layout->dialect));
    }
    free(below.cells);
    return count;
}

static bool is_header(Sniffer *sniffer, const Sample *sample, size_t place) {
    const Outline *row = &sample->rows[place];
    if (!sniffer_next_row(sniffer, row->start, sample->separator, 1)) return false;
    size_t over_numbers = words_over_numbers(sniffer, sample, place);
    if (row->numbers)
        return over_numbers >= row->numbers || has_numeric_names(sniffer, sample, place);
    bool numbers_below = place + 1 < sample->count && sample->rows[place + 1].numbers;
    bool lacks_values = false;
    for (size_t i = 0; i < sniffer->row.count; i++)
        lacks_values |= missing_word(sniffer->head->missing, sniffer_cell(sniffer, i));
    return over_numbers || !numbers_below || !lacks_values ||
           row->filled > sample->rows[place + 1].filled;
}

static bool may_be_title(const Sniffer *sniffer, const Sample *sample, size_t place) {
    const Outline *row = &sample->rows[place];
    bool words_follow = place + 1 < sample->count && sample->rows[place + 1].numbers == 0;
    return row->cells != sample->width || (row->ends_empty && row->filled <= 2) ||
           (words_follow && sniffer->head->text.bytes[row->start] == '#');
}

/* Gives the row that the table starts with, and says whether that is a header. */
static size_t find_top(Sniffer *sniffer, const Sample *sample, bool *named) {
    const ReadOptions *options = sniffer->head->options;
    size_t top = 0;
    if (options->header == HEADER_NO) return top;
    if (options->skip_lines == 0) {
        while (top < sample->count && may_be_title(sniffer, sample, top)) top++;
        *named = top < sample->count && (sample->number_share > 0 || top == 0) &&
                 is_header(sniffer, sample, top);
        if (*named) return top;
        for (top = 0; sample->rows[top].cells != sample->width;) top++;
    }
    if (top > 0) {
        /* A header with too few or too many cells must not pass for a title. */
        const Outline *above = &sample->rows[top - 1];
        const char *line = sniffer->head->text.bytes + above->start;
        bool one_word =
            !memchr(line, ' ', above->end - above->start) && above->end == sample->rows[top].start;
        if (line[0] != '#' && (above->cells > 1 || one_word)) top--;
    }
    *named = options->header == HEADER_YES || is_header(sniffer, sample, top);
    return top;
}

static bool read_names(Sniffer *sniffer, Error *error) {
    Layout *layout = sniffer->layout;
    const CsvRow *row = &sniffer->row;
    Buffer header = {0};
    buffer_append(&header, sniffer->head->text.bytes + row->start, row->end - row->start);
    if (!row->ended) buffer_char(&header, '\n');
    layout->header = header.failed ? NULL : arena_copy(&layout->arena, header.data, header.length);
    buffer_free(&header);
    if (!layout->header) return FAIL_MEMORY(error);
    for (size_t i = 0; i < row->count; i++) {
        ShoalText name, cell = row->cells[i];
        if (i == 0 && cell.length > 2 && memcmp(cell.bytes, "# ", 2) == 0 &&
            !memmem(cell.bytes, cell.length, "# of ", 5))
            cell = (ShoalText){cell.bytes + 2, cell.length - 2};
        if (cell_text(cell, &layout->dialect, &layout->arena, &name) ||
            memchr(name.bytes, 0, name.length))
            return FAIL(error, SHOAL_BAD_DATA,
                        "the name of column %zu is not UTF-8; give --encoding, such as latin1",
                        i + 1);
        if (name.length)
            layout->fields[i].name = arena_copy(&layout->arena, name.bytes, name.length);
    }
    return true;
}

/* A file without a header goes on from the job's first one, as after `split`. */
static void borrow_names(Layout *layout, const Layout *leader) {
    if (!leader || leader->field_count != layout->field_count) return;
    for (size_t i = 0; i < layout->field_count; i++)
        if (!leader->fields[i].nameless) layout->fields[i].name = leader->fields[i].name;
}

static bool read_top(Sniffer *sniffer, const Sample *sample, Error *error) {
    Layout *layout = sniffer->layout;
    const char *text = sniffer->head->text.bytes;
    size_t top = find_top(sniffer, sample, &layout->named);
    if (!sniffer_next_row(sniffer, sample->rows[top].start, sample->separator, 1))
        return FAIL_MEMORY(error);
    const CsvRow *row = &sniffer->row;
    if (row->count > COLUMN_LIMIT)
        return FAIL(error, SHOAL_BAD_DATA, "there are more than %d columns", COLUMN_LIMIT);
    layout->field_count = row->count;
    layout->fields = ARENA_NEW(&layout->arena, Field, row->count);
    if (!layout->fields) return FAIL_MEMORY(error);
    size_t start = layout->named ? row->end : row->start;
    if (top)
        layout->title_lines =
            count_lines(text + layout->data_start, row->start - layout->data_start);
    layout->lines_above += count_lines(text + layout->data_start, start - layout->data_start);
    layout->data_start = start;
    layout->header = "";
    if (!layout->named) borrow_names(layout, sniffer->head->leader);
    return (!layout->named || read_names(sniffer, error)) && layout_settle_names(layout, error);
}

/* Spreadsheets write "sep=;" above a table. */
static void take_separator_line(const Head *head, Layout *layout) {
    const char *line = head->text.bytes + layout->data_start;
    size_t left = head->text.length - layout->data_start;
    if (left < 6 || memcmp(line, "sep=", 4) != 0 || (line[5] != '\n' && line[5] != '\r') ||
        !separator_is_possible(line[4]))
        return;
    if (!layout->dialect.separator) layout->dialect.separator = line[4];
    layout->data_start += MIN(line_end(line, 0, left), left);
    layout->lines_above++;
}

bool csv_detect(const Head *head, Layout *layout, Error *error) {
    if (!dialect_from_options(head->options, &layout->dialect, error)) return false;
    take_separator_line(head, layout);
    Sniffer sniffer = {.head = head, .layout = layout};
    Sample sample;
    choose_separator(&sniffer, &sample);
    bool read = sample.count == 0 || read_top(&sniffer, &sample, error);
    if (read && sample.count) {
        layout->format = FORMAT_CSV;
        sniffer_observe_cells(&sniffer);
    }
    free(sniffer.row.cells);
    return sniffer.out_of_memory ? FAIL_MEMORY(error) : read;
}
