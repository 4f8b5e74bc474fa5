#include "resolver/symbol/dwarf/index.h"

#include "resolver/common/file.h"
#include "resolver/common/sort.h"
#include "resolver/symbol/dwarf/cache.h"

#include <string.h>
#include <sys/stat.h>

/* Change it with the layout, and with any rule about what is indexed or how it is named. */
#define FORMAT "index 2"

struct index_header {
	uint64_t checksum; /* of all that follows it */
	char format[8];
	uint32_t name_count, instance_count, range_count, codeless_count, strings_size;
	uint32_t missing_units;
};

static uint64_t block_size(const struct index_header *header)
{
	return sizeof(*header) + header->name_count * (uint64_t)sizeof(struct index_name) +
	       header->instance_count * (uint64_t)sizeof(struct index_instance) +
	       header->range_count * (uint64_t)sizeof(struct index_range) +
	       header->codeless_count * (uint64_t)sizeof(struct index_instance) * 2 +
	       ((header->strings_size + UINT64_C(7)) & ~UINT64_C(7));
}

/* Against damage, not malice; GLib's checksums would take longer than the rest of a probe. */
static uint64_t checksum(const struct index_header *header)
{
	const uint64_t *words = &header->checksum;
	size_t count = block_size(header) / sizeof(*words);
	uint64_t sum = 0;

	for (size_t i = 1; i < count; i++) {
		sum = (sum ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
		sum ^= sum >> 32;
	}
	return sum;
}

static struct index *index_new(GBytes *block)
{
	const struct index_header *header = g_bytes_get_data(block, NULL);
	struct index *index = g_new0(struct index, 1);

	index->block = g_bytes_ref(block);
	index->name_count = header->name_count;
	index->instance_count = header->instance_count;
	index->range_count = header->range_count;
	index->codeless_count = header->codeless_count;
	index->strings_size = header->strings_size;
	index->missing_units = header->missing_units;
	index->names = (const struct index_name *)(header + 1);
	index->instances = (const struct index_instance *)(index->names + index->name_count);
	index->ranges = (const struct index_range *)(index->instances + index->instance_count);
	index->codeless = (const struct index_instance *)(index->ranges + index->range_count);
	index->codeless_by_unit = index->codeless + index->codeless_count;
	index->strings = (const char *)(index->codeless_by_unit + index->codeless_count);
	return index;
}

void index_free(struct index *index)
{
	g_bytes_unref(index->block);
	g_clear_pointer(&index->inlined, g_array_unref);
	g_free(index);
}

static char *put(char *out, const void *table, size_t size)
{
	return size ? mempcpy(out, table, size) : out;
}

struct index *index_pack(const struct index *parts)
{
	struct index_header counts = {
		.format = FORMAT,
		.name_count = parts->name_count,
		.instance_count = parts->instance_count,
		.range_count = parts->range_count,
		.codeless_count = parts->codeless_count,
		.strings_size = parts->strings_size,
		.missing_units = parts->missing_units,
	};
	struct index_header *header = g_malloc0(block_size(&counts));
	char *out = put((char *)header, &counts, sizeof(counts));

	out = put(out, parts->names, parts->name_count * sizeof(*parts->names));
	out = put(out, parts->instances, parts->instance_count * sizeof(*parts->instances));
	out = put(out, parts->ranges, parts->range_count * sizeof(*parts->ranges));
	out = put(out, parts->codeless, parts->codeless_count * sizeof(*parts->codeless));
	out = put(out, parts->codeless_by_unit, parts->codeless_count * sizeof(*parts->codeless));
	put(out, parts->strings, parts->strings_size);
	header->checksum = checksum(header);

	g_autoptr(GBytes) block = g_bytes_new_take(header, block_size(header));
	return index_new(block);
}

struct index *index_load(const char *path)
{
	owned_fd file = file_open(path);
	struct stat status;

	if (file < 0 || fstat(file, &status) != 0 || status.st_uid != geteuid() ||
	    (status.st_mode & (S_IWGRP | S_IWOTH)))
		return NULL;

	g_autoptr(GMappedFile) mapping = g_mapped_file_new_from_fd(file, FALSE, NULL);
	if (!mapping)
		return NULL;

	g_autoptr(GBytes) block = g_mapped_file_get_bytes(mapping);
	size_t size;
	const struct index_header *header = g_bytes_get_data(block, &size);

	if (size < sizeof(*header) || memcmp(header->format, FORMAT, sizeof(header->format)) != 0 ||
	    block_size(header) != size || checksum(header) != header->checksum)
		return NULL;
	return index_new(block);
}

void index_save(const struct index *index, const char *path)
{
	cache_writer->save_index(path, index->block);
}

const struct index_name *index_named(const struct index *index, const char *name)
{
	for (uint32_t low = 0, high = index->name_count; low < high;) {
		uint32_t middle = low + (high - low) / 2;
		int order = strcmp(index_text(index, middle), name);

		if (order == 0)
			return &index->names[middle];
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

uint32_t index_ranges_up_to(const struct index *index, uint64_t address)
{
	uint32_t low = 0;

	for (uint32_t high = index->range_count; low < high;) {
		uint32_t middle = low + (high - low) / 2;

		if (index->ranges[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void index_starting_at(const struct index *index, uint64_t address, GPtrArray *instances)
{
	for (uint32_t i = index_ranges_up_to(index, address);
	     i-- && index->ranges[i].start == address;)
		g_ptr_array_add(instances, (void *)&index->instances[index->ranges[i].instance]);
}

const struct index_instance *index_at(const struct index *index, uint64_t address)
{
	uint32_t low = index_ranges_up_to(index, address);

	if (!low)
		return NULL;

	const struct index_range *range = &index->ranges[low - 1];
	return address - range->start < range->size ? &index->instances[range->instance] : NULL;
}

struct inlined_entry {
	uint64_t place; /* the unit, and then the entry */
	uint32_t name;
};

static GArray *sort_inlined(const struct index *index)
{
	GArray *entries = g_array_new(FALSE, FALSE, sizeof(struct inlined_entry));

	for (uint32_t i = 0; i < index->instance_count; i++) {
		const struct index_instance *instance = &index->instances[i];
		struct inlined_entry entry = {(uint64_t)instance->unit << 32 | instance->die,
					      instance->name};

		if (instance->is_inlined)
			g_array_append_val(entries, entry);
	}
	sort_by_address(entries);
	return entries;
}

static int compare_places(const void *first, const void *second)
{
	const struct inlined_entry *a = first;
	const struct inlined_entry *b = second;

	return (a->place > b->place) - (a->place < b->place);
}

const char *index_inlined_name(struct index *index, uint32_t unit, uint32_t die)
{
	struct inlined_entry wanted = {.place = (uint64_t)unit << 32 | die};
	unsigned found;

	if (!index->inlined)
		index->inlined = sort_inlined(index);
	if (!g_array_binary_search(index->inlined, &wanted, compare_places, &found))
		return NULL;
	return index_text(index, g_array_index(index->inlined, struct inlined_entry, found).name);
}

struct index_slice index_instances(const struct index *index, const struct index_name *name)
{
	const struct index_instance *first = index->instances + name->first;

	return (struct index_slice){first, first + name->count};
}

/* `all` is sorted by unit or by name, and `key` is one of those. */
static struct index_slice slice_of(const struct index_instance *all, uint32_t count, bool by_unit,
				   uint32_t key)
{
	uint32_t low = 0;
	uint32_t end;

	for (uint32_t high = count; low < high;) {
		uint32_t middle = low + (high - low) / 2;

		if ((by_unit ? all[middle].unit : all[middle].name) < key)
			low = middle + 1;
		else
			high = middle;
	}
	for (end = low; end < count && (by_unit ? all[end].unit : all[end].name) == key;)
		end++;
	return (struct index_slice){all + low, all + end};
}

struct index_slice index_codeless_named(const struct index *index, const struct index_name *name)
{
	return slice_of(index->codeless, index->codeless_count, false, name - index->names);
}

struct index_slice index_codeless_in(const struct index *index, uint32_t unit)
{
	return slice_of(index->codeless_by_unit, index->codeless_count, true, unit);
}
