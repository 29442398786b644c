#include "cli/remote/pace.h"

/* For each direction. The rest of 1% is left for the first and the last messages. */
static const double RAW_SHARE = 0.003;
static const double SHORTEST_SECONDS = 0.25, TIME_SHARE = 0.1;

bool pace_is_due(const Pace *pace, double now, uint64_t raw_bytes, double longest) {
    double waited = now - pace->last;
    if (waited * TIME_SHARE < pace->cost) return false;
    bool affordable = (double)(pace->spent + pace->last_size) <= RAW_SHARE * (double)raw_bytes;
    return waited >= longest || (affordable && waited >= SHORTEST_SECONDS);
}

void pace_sent(Pace *pace, double started, double now, uint64_t size) {
    *pace = (Pace){now, now - started, pace->spent + size, size};
}
