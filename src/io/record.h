/* Writing records back with columns added, in the input's own format and dialect. */
#pragma once

#include "base/value.h"

typedef struct RecordStyle {
    bool json;
    char separator, decimal_mark;
} RecordStyle;

typedef struct Reader Reader;
RecordStyle reader_style(const Reader *reader);

/* For records whose reader is gone, as in a saved sample. `header` is NULL for JSON Lines. */
RecordStyle record_style_of(const char *header);

/* A cell of `kind` VALUE_NULL, VALUE_FLAG, VALUE_NUMBER or VALUE_TEXT, named by its `key`.
 * An added name that the header already has gets a suffix. JSON Lines have no header to write. */
void record_write_header(RecordStyle style, const char *header, const Value *cells, size_t count,
                         Buffer *out);
void record_write(RecordStyle style, ShoalText record, const Value *cells, size_t count,
                  Buffer *out);

/* One CSV cell that Shoal itself writes: quoted where need be, and never a spreadsheet formula. */
void record_write_cell(RecordStyle style, const Value *cell, Buffer *out);

/* A user's text as one CSV cell: quoted where need be, and otherwise as it is. */
void record_write_text(RecordStyle style, ShoalText text, Buffer *out);
