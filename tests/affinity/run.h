/* Made-up rows in two columns, and affinity jobs to run on them. */
#pragma once

#include "base/memory.h"
#include "base/random.h"
#include "shoal/shoal.h"

#include <criterion/criterion.h>

/* Starts a job with options as in "sites=3 batch=200", and releases the last one. */
void start(const char *format, ...) __attribute__((format(printf, 1, 2)));
void finish(void);
ShoalJob *current_job(void);

void push(double x, double y);
void push_near(Random *random, double x, double y, double deviation);

/* Takes a new result, which the functions below read, and counts its clusters. */
size_t count_clusters(void);
const ShoalResult *last_result(void);
double cluster_field(size_t index, const char *field);
double total_weight(void);

/* The index of the cluster whose centre is within `tolerance` of a point, or SIZE_MAX. */
size_t cluster_at(double x, double y, double tolerance);
size_t count_events(const char *kind);

ShoalLabel label_of(double x, double y);
