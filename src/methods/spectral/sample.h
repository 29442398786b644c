/* A site's summary: a bounded sample of real rows, each standing for the rows nearest to it.
 *
 * Every row draws a random key, and the lowest keys stay. So samples merge in any order, and decay
 * is a rise in the keys. False means that memory ran out. */
#pragma once

#include "methods/spectral/solve.h"
#include "model/summaries.h"

typedef struct Mark {
    double key;
    double copies;  /* the weight of the rows equal to this one */
    uint32_t piece; /* its group in the last solve, or NO_NODE if it came later */
} Mark;

typedef struct Sample {
    Summaries set; /* the exemplars are the sampled rows */
    Mark *marks;
    double scale; /* of the last solve */

    /* The piece of each row of the last batch, if it was solved. Only labelling that batch reads
     * it, so it is not packed. */
    uint32_t *batch_pieces;
    size_t batch_count;
} Sample;

/* A sampled row that stands for less than this is forgotten. */
#define FADED 0.05

/* The rows that a site keeps, besides a few for each small piece. */
size_t sample_budget(const Context *context);

void sample_clear(Sample *sample);
void sample_decay(Sample *sample, double factor);
bool sample_pack(const Sample *sample, Buffer *out, Error *error);
bool sample_unpack(Sample *sample, ShoalText bytes, Error *error);
