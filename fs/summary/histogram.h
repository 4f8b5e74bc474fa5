/* The distribution of durations, in fixed memory. Percentiles are within 1% of the true ones. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define HISTOGRAM_PRECISION 6 /* each power of two is cut into 2^this buckets */
#define HISTOGRAM_BUCKETS ((64 - HISTOGRAM_PRECISION + 1) << HISTOGRAM_PRECISION)

struct histogram {
	uint64_t count;
	uint64_t lost;
	uint64_t min;
	uint64_t max;
	uint64_t sum;
	uint64_t buckets[HISTOGRAM_BUCKETS];
};

void histogram_add(struct histogram *histogram, uint64_t nanoseconds);

/* The contents of `hist`. */
void histogram_describe(const struct histogram *histogram, GString *text);
