#include "resolver/common/sort.h"

#include <string.h>

#define FEW 48
#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)

static void sort_few(struct sort_item *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct sort_item item = items[i];
		size_t place = i;

		for (; place && items[place - 1].key > item.key; place--)
			items[place] = items[place - 1];
		items[place] = item;
	}
}

/* Splits them by the highest bits in which they differ. `spare` has room for as many. */
static void sort_with(struct sort_item *items, size_t count, struct sort_item *spare)
{
	uint32_t ends[DIGITS];
	uint64_t differing = 0;

	for (size_t i = 1; i < count; i++)
		differing |= items[i].key ^ items[0].key;
	if (!differing)
		return;
	if (count <= FEW) {
		sort_few(items, count);
		return;
	}

	int shift = MAX(64 - __builtin_clzll(differing) - DIGIT_BITS, 0);
	memset(ends, 0, sizeof(ends));
	for (size_t i = 0; i < count; i++)
		ends[(items[i].key >> shift) % DIGITS]++;
	for (uint32_t digit = 0, start = 0; digit < DIGITS; digit++) {
		start += ends[digit];
		ends[digit] = start - ends[digit];
	}
	for (size_t i = 0; i < count; i++)
		spare[ends[(items[i].key >> shift) % DIGITS]++] = items[i];
	memcpy(items, spare, count * sizeof(*items));
	for (uint32_t digit = 0, start = 0; digit < DIGITS; start = ends[digit++])
		if (ends[digit] - start > 1)
			sort_with(items + start, ends[digit] - start, spare);
}

static uint64_t address_at(const GArray *array, size_t size, size_t index)
{
	uint64_t address;

	memcpy(&address, array->data + index * size, sizeof(address));
	return address;
}

void sort_by_address(GArray *array)
{
	size_t size = g_array_get_element_size(array);
	size_t count = array->len;
	size_t in_order = 1;

	while (in_order < count &&
	       address_at(array, size, in_order - 1) <= address_at(array, size, in_order))
		in_order++;
	if (in_order >= count)
		return;

	g_autofree struct sort_item *items = g_new(struct sort_item, count);
	g_autofree void *spare = g_malloc_n(count, MAX(size, sizeof(*items)));

	for (size_t i = 0; i < count; i++)
		items[i] = (struct sort_item){.key = address_at(array, size, i), .number = i};
	sort_with(items, count, spare);
	memcpy(spare, array->data, count * size);
	for (size_t i = 0; i < count; i++)
		memcpy(array->data + i * size, (char *)spare + items[i].number * size, size);
}

/* The first eight bytes, the first the highest, and zeros after the end. */
static uint64_t key_of(const char *text)
{
	uint64_t key = 0;

	for (int shift = 56; shift >= 0 && *text; shift -= 8)
		key |= (uint64_t)(unsigned char)*text++ << shift;
	return key;
}

/* The texts are equal before `offset`. Listed names are short, so this does not nest deeply. */
static void sort_from(struct sort_item *items, size_t count, size_t offset, struct sort_item *spare)
{
	for (size_t i = 0; i < count; i++)
		items[i].key = key_of(items[i].text + offset);
	sort_with(items, count, spare);
	for (size_t first = 0, end; first < count; first = end) {
		bool has_ended = !(items[first].key & 0xff);

		for (end = first + 1; end < count && items[end].key == items[first].key; end++)
			items[end].is_repeat = has_ended;
		if (end - first > 1 && !has_ended)
			sort_from(items + first, end - first, offset + sizeof(uint64_t), spare);
	}
}

void sort_texts(struct sort_item *items, size_t count)
{
	g_autofree struct sort_item *spare = g_new(struct sort_item, count);

	sort_from(items, count, 0, spare);
}
