/* Records with their labels added. */
#pragma once

#include "base/context.h"
#include "io/record.h"

typedef struct LabelStyle {
    RecordStyle record;
    const Context *context;
    bool cluster_only; /* as in a node's file */
} LabelStyle;

void label_write_header(const LabelStyle *style, const char *header, Buffer *out);
void label_write_row(const LabelStyle *style, ShoalText record, const ShoalLabel *label,
                     Buffer *out);

/* Many rows, over all threads. */
void label_write_rows(const LabelStyle *style, const ShoalRows *rows, const ShoalLabel *labels,
                      Buffer *out);
