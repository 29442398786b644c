/* A result as JSON, a table, CSV or sampled rows. */
#pragma once

#include "engine/engine.h"

typedef struct Printing {
    int format;
    bool first;  /* nothing has been printed before it */
    bool series; /* it is one of several */
} Printing;

void print_result(const Value *result, const Engine *engine, Printing printing, Buffer *out);

/* A whole number with commas between its thousands. */
void print_count(double count, Buffer *out);
