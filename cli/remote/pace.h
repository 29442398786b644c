/* When to send news: as often as a small share of the raw bytes pays for, and in any case before
 * it is `longest` seconds old. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Coordinators show that they are there, and sites too, this often. */
#define BEACON_SECONDS 4.0

/* Feedback, and reports on a file, may wait this many times as long as reports on a live feed. */
#define UNHURRIED 6

/* Start from {0}. */
typedef struct Pace {
    double last, cost; /* of the last sending: when it was, and the seconds it took to prepare */
    uint64_t spent, last_size; /* before compression */
} Pace;

bool pace_is_due(const Pace *pace, double now, uint64_t raw_bytes, double longest);
void pace_sent(Pace *pace, double started, double now, uint64_t size);
