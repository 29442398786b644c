#include "io/sniff.h"

#include <string.h>

enum { ENOUGH_VOTES = 100 };

bool sniffer_next_row(Sniffer *sniffer, size_t start, char separator, size_t width) {
    ShoalText text = sniffer->head->text;
    CsvRow *row = &sniffer->row;
    for (; start < text.length; start = row->end) {
        sniffer->out_of_memory |= !csv_split(text, start, separator, row);
        if (sniffer->out_of_memory || (!row->ended && !sniffer->head->whole)) return false;
        if (!csv_is_blank((ShoalText){text.bytes + start, row->end - start}, separator, width))
            return true;
    }
    return false;
}

ShoalText sniffer_cell(const Sniffer *sniffer, size_t column) {
    return cell_bare(sniffer->row.cells[column], &(Dialect){.separator = ','});
}

typedef struct MarkVotes {
    size_t point, comma;
} MarkVotes;

static void vote_on_mark(Layout *layout, Field *field, ShoalText cell, MarkVotes *votes) {
    bool has_point = memchr(cell.bytes, '.', cell.length),
         has_comma = memchr(cell.bytes, ',', cell.length);
    double number;
    if (!has_point && !has_comma) return;
    bool as_point = cell_spells_number(cell, '.', &number),
         as_comma = cell_spells_number(cell, ',', &number);
    votes->point += has_point && as_point && !as_comma;
    votes->comma += has_comma && as_comma && !as_point;
    if (as_point && as_comma && has_point && !field->doubtful.bytes &&
        layout->dialect.separator == ';')
        field->doubtful =
            (ShoalText){arena_copy(&layout->arena, cell.bytes, cell.length), cell.length};
}

void sniffer_observe_cells(Sniffer *sniffer) {
    Layout *layout = sniffer->layout;
    Dialect *dialect = &layout->dialect;
    MarkVotes votes = {0};
    bool after_totals = false;
    for (size_t at = layout->data_start;
         sniffer_next_row(sniffer, at, dialect->separator, layout->field_count);
         at = sniffer->row.end) {
        layout->rows_seen++;
        layout->totals_are_data |= after_totals;
        after_totals = csv_is_totals((ShoalText){sniffer->head->text.bytes + sniffer->row.start,
                                                 sniffer->row.end - sniffer->row.start},
                                     dialect);
        for (size_t i = 0; i < MIN(sniffer->row.count, layout->field_count); i++) {
            ShoalText cell = sniffer_cell(sniffer, i);
            field_observe(&layout->fields[i], cell, sniffer->head, layout);
            if (!dialect->mark_known && votes.point + votes.comma < ENOUGH_VOTES)
                vote_on_mark(layout, &layout->fields[i], cell, &votes);
        }
    }
    if (dialect->mark_known || votes.point + votes.comma == 0) return;
    dialect->decimal_mark = votes.comma > votes.point ? ',' : '.';
    dialect->mark_known = true;
}
