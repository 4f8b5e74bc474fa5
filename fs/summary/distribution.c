#include "fs/summary/distribution.h"

#include <string.h>

/* The index of the first count that is not before the bucket. */
static unsigned position_of(const struct distribution *distribution, unsigned bucket)
{
	unsigned low = 0, high = distribution->length;

	while (low < high) {
		unsigned middle = (low + high) / 2;

		if (distribution->counts[middle].bucket < bucket)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool distribution_add(struct distribution *distribution, unsigned bucket, uint64_t count)
{
	unsigned at = position_of(distribution, bucket), length = distribution->length;

	if (at < length && distribution->counts[at].bucket == bucket) {
		distribution->counts[at].count += count;
		return false;
	}
	distribution->counts = g_renew(struct bucket_count, distribution->counts, length + 1);
	memmove(&distribution->counts[at + 1], &distribution->counts[at],
		(length - at) * sizeof(struct bucket_count));
	distribution->counts[at] = (struct bucket_count){count, bucket};
	distribution->length++;
	return true;
}

struct distribution distribution_copy(const struct distribution *distribution)
{
	struct distribution copy = *distribution;

	copy.counts = g_memdup2(copy.counts, copy.length * sizeof(*copy.counts));
	return copy;
}

void distribution_clear(struct distribution *distribution)
{
	g_free(distribution->counts);
	*distribution = (struct distribution){0};
}

__int128 distribution_percentile(const struct distribution *distribution,
				 const struct totals *totals, unsigned percent)
{
	uint64_t rank = ((__int128)totals->known * percent + 99) / 100;
	uint64_t seen = 0;
	unsigned at = 0;

	while ((seen += distribution->counts[at].count) < rank && at + 1 < distribution->length)
		at++;
	return CLAMP(bucket_middle(distribution->counts[at].bucket), totals->min, totals->max);
}

/* The number of bits in the magnitudes of a bucket's values, with their sign. */
static int power_of(unsigned bucket)
{
	__int128 middle = bucket_middle(bucket);

	return middle < 0 ? -(int)bit_length(-middle) : (int)bit_length(middle);
}

static struct power_range empty_range(int power)
{
	__int128 end = (__int128)1 << ABS(power);

	return power < 0 ? (struct power_range){1 - end, -end / 2, 0}
			 : (struct power_range){end / 2, end - 1, 0};
}

GArray *distribution_powers(const struct distribution *distribution)
{
	GArray *ranges = g_array_new(FALSE, FALSE, sizeof(struct power_range));
	int first = distribution->length ? power_of(distribution->counts[0].bucket) : 0;

	for (unsigned i = 0; i < distribution->length; i++) {
		const struct bucket_count *count = &distribution->counts[i];
		unsigned index = power_of(count->bucket) - first;

		while (ranges->len <= index) {
			struct power_range range = empty_range(first + (int)ranges->len);

			g_array_append_val(ranges, range);
		}
		g_array_index(ranges, struct power_range, index).count += count->count;
	}
	return ranges;
}
