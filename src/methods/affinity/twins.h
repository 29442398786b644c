/* Whether a site has met its clusters only once or twice each, so that it is too soon to pool.
 *
 * Such rows are mostly alone, and the rest come as twins: two rows far nearer to each other than to
 * any third. In data without gaps, of any dimension, the logarithm of the ratio between a row's
 * second and first distances is exponential (Facco and others 2017), and twins are only its tail.
 */
#pragma once

#include "model/summaries.h"

/* The set holds single rows, in the order in which they came. False when memory runs out. */
bool find_if_twins_abound(const Summaries *rows, const Context *context, const double *factors,
                          bool *abound);
