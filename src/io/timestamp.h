/* Times as seconds since 1970. A time without an offset is UTC. */
#pragma once

#include "shoal/shoal.h"

enum { TIME_TEXT_SIZE = 128 };

/* `format` is for strptime, or is s, ms, us or ns. If it is NULL the text may be ISO 8601, its
 * parts from the year down with spaces between, or an epoch number whose size tells its unit. */
bool timestamp_parse(ShoalText text, const char *format, char decimal_mark, double *seconds);

/* A time that is spread over several cells, with spaces between them. */
ShoalText timestamp_join(const ShoalText *parts, size_t count, char room[TIME_TEXT_SIZE]);
