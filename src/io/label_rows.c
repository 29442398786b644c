#include "io/label_rows.h"

#include "base/text.h"

#include <math.h>

enum { CLUSTER, DISTANCE, OUTLIER, OUTLIER_COLUMN, CELLS };
enum { STRETCH = 256, STRETCHES = 64 };

/* Distances come from single precision, so later digits would be noise. */
static double rounded(double distance) {
    double scale = 1e5;
    if (distance >= scale || distance < 1e-9) return distance;
    while (distance * scale >= 1e6) scale /= 10;
    while (distance * scale < 1e5) scale *= 10;
    return nearbyint(distance * scale) / scale;
}

static size_t fill_cells(const LabelStyle *style, const ShoalLabel *label, Value cells[CELLS]) {
    static const char *const names[CELLS] = {"cluster", "distance", "outlier", "outlier_column"};
    for (size_t i = 0; i < CELLS; i++) cells[i] = (Value){.key = names[i]};
    if (label && label->cluster >= 0) {
        cells[CLUSTER].kind = cells[DISTANCE].kind = VALUE_NUMBER;
        cells[OUTLIER].kind = style->record.json ? VALUE_FLAG : VALUE_NUMBER;
        cells[CLUSTER].number = (double)label->cluster;
        cells[DISTANCE].number = rounded(label->distance);
        cells[OUTLIER].number = label->outlier;
        if (label->outlier && label->column >= 0) {
            cells[OUTLIER_COLUMN].kind = VALUE_TEXT;
            cells[OUTLIER_COLUMN].text = text_of(style->context->columns.numbers[label->column]);
        }
    }
    return style->cluster_only ? 1 : CELLS;
}

void label_write_header(const LabelStyle *style, const char *header, Buffer *out) {
    Value cells[CELLS];
    size_t count = fill_cells(style, NULL, cells);
    if (header) record_write_header(style->record, header, cells, count, out);
}

void label_write_row(const LabelStyle *style, ShoalText record, const ShoalLabel *label,
                     Buffer *out) {
    Value cells[CELLS];
    size_t count = fill_cells(style, label, cells);
    record_write(style->record, record, cells, count, out);
}

typedef struct Writing {
    const LabelStyle *style;
    const ShoalRows *rows;
    const ShoalLabel *labels;
    size_t count;
    Buffer stretches[STRETCHES];
} Writing;

static void write_stretch(void *argument, size_t item) {
    Writing *writing = argument;
    size_t rows = writing->rows->count;
    Buffer out = {0};
    for (size_t row = rows * item / writing->count; row < rows * (item + 1) / writing->count; row++)
        label_write_row(writing->style, writing->rows->records[row], &writing->labels[row], &out);
    writing->stretches[item] = out;
}

void label_write_rows(const LabelStyle *style, const ShoalRows *rows, const ShoalLabel *labels,
                      Buffer *out) {
    Writing writing = {style, rows, labels, MIN(rows->count / STRETCH + 1, STRETCHES), {{0}}};
    pool_run(style->context->pool, writing.count, write_stretch, &writing);
    for (Buffer *stretch = writing.stretches; stretch < writing.stretches + writing.count;
         stretch++) {
        buffer_append(out, stretch->data, stretch->length);
        out->failed |= stretch->failed;
        buffer_free(stretch);
    }
}
