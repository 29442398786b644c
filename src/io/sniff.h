/* Walking the first rows of a CSV file. */
#pragma once

#include "io/csv.h"

typedef struct Sniffer {
    const Head *head;
    Layout *layout;
    CsvRow row;
    bool out_of_memory;
} Sniffer;

/* Splits the first whole row from `start` on that is not blank. */
bool sniffer_next_row(Sniffer *sniffer, size_t start, char separator, size_t width);
ShoalText sniffer_cell(const Sniffer *sniffer, size_t column);

/* Tells the columns' types and the decimal mark from the rows below the header. */
void sniffer_observe_cells(Sniffer *sniffer);
