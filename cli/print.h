/* A result as JSON, a table, CSV or sampled rows. */
#pragma once

#include "base/settings.h"
#include "io/record.h"

typedef struct Printing {
    int format;
    bool first;  /* nothing has been printed before it */
    bool series; /* it is one of several */
} Printing;

void print_result(const Value *result, const Settings *settings, Printing printing, Buffer *out);

void print_sample_header(const char *header, const Settings *settings, Buffer *out);
void print_sampled_row(RecordStyle style, ShoalText record, double weight, const Settings *settings,
                       Buffer *out);

/* A whole number with commas between its thousands. */
void print_count(double count, Buffer *out);
