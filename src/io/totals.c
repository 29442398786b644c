/* A spreadsheet's last row may hold the totals, which would spoil every figure. */
#include "io/csv.h"

#include "io/scan.h"

#include <string.h>
#include <strings.h>

static bool says_total(ShoalText cell) {
    static const char *const words[] = {"total", "totals", "grand total", "sum"};
    if (cell.bytes[cell.length - 1] == ':') cell.length--;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (cell.length == strlen(words[i]) && strncasecmp(cell.bytes, words[i], cell.length) == 0)
            return true;
    return false;
}

bool csv_is_totals(ShoalText line, const Dialect *dialect) {
    size_t filled = 0;
    for (size_t at = 0, end; at < line.length; at = end + 1) {
        end = cell_end(line.bytes, at, line.length, dialect->separator);
        ShoalText cell = cell_bare((ShoalText){line.bytes + at, end - at}, dialect);
        double number;
        if (cell.length && !(filled++ ? cell_spells_number(cell, dialect->decimal_mark, &number)
                                      : says_total(cell)))
            return false;
    }
    return filled > 1;
}

size_t csv_before_totals(const Layout *layout, ShoalText text) {
    if (layout->format != FORMAT_CSV || layout->totals_are_data) return text.length;
    size_t floor = text.length - MIN(text.length, TOTALS_REACH);
    for (size_t end = text.length; end > floor;) {
        size_t start = end - 1;
        while (start > floor && text.bytes[start - 1] != '\n' && text.bytes[start - 1] != '\r')
            start--;
        ShoalText line = {text.bytes + start, end - start};
        if (!csv_is_blank(line, layout->dialect.separator, layout->field_count))
            return (start > floor || floor == 0) && csv_is_totals(line, &layout->dialect)
                       ? start
                       : text.length;
        end = start;
    }
    return text.length;
}
