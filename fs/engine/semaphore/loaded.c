#include "fs/engine/semaphore/loaded.h"

#include "arch/common/code.h"
#include "arch/machines.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

/* Through an overlay a file shows a device of major 0, and may gain high bits in its inode. */
static bool is_same_file(const struct mapping *a, const struct mapping *b)
{
	return a->inode && (uint32_t)a->inode == (uint32_t)b->inode &&
	       (a->device == b->device || !major(a->device) || !major(b->device));
}

static bool holds(const struct mapping *mapping, const struct mapping *file, uint64_t offset)
{
	return is_same_file(mapping, file) &&
	       offset - mapping->offset < mapping->end - mapping->start;
}

static uint64_t address_in(const struct mapping *mapping, uint64_t offset)
{
	return mapping->start + (offset - mapping->offset);
}

bool loadable_is_reported(const struct loadable *loadable, const struct mapping *mapping)
{
	const struct site *site = loadable->sites->pdata[0];

	return holds(mapping, &loadable->as_reported, site->file_offset);
}

/* Where the kernel would count, or 0: in the first mapping that is private and writable. */
static uint64_t counted_address(const struct loaded *loaded, const struct site *site)
{
	for (unsigned i = 0; i < loaded->mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(loaded->mappings, struct mapping, i);

		if (holds(mapping, &loaded->loadable->as_listed, site->semaphore_offset) &&
		    mapping->permissions[1] == 'w' && mapping->permissions[3] == 'p')
			return address_in(mapping, site->semaphore_offset);
	}
	return 0;
}

static bool would_count_right(const struct loaded *loaded)
{
	for (unsigned i = 0; i < loaded->loadable->sites->len; i++) {
		const struct site *site = loaded->loadable->sites->pdata[i];

		if (counted_address(loaded, site) != site->semaphore_address + loaded->bias)
			return false;
	}
	return true;
}

struct loaded *loaded_open(const struct loadable *loadable, pid_t pid)
{
	const struct site *site = loadable->sites->pdata[0];
	struct loaded *loaded = g_new(struct loaded, 1);

	/* First: it stays with the program that runs now, so nothing is written after an exec. */
	int memory = process_open(pid, "mem", O_RDWR);
	*loaded = (struct loaded){loadable, .pid = pid, .memory = memory,
				  .mappings = process_mappings(pid, MAPPINGS_ALL)};
	for (unsigned i = 0; i < loaded->mappings->len && loaded->state != LOAD_DONE; i++) {
		const struct mapping *mapping = &g_array_index(loaded->mappings, struct mapping, i);

		if (mapping->permissions[2] != 'x' ||
		    !holds(mapping, &loadable->as_listed, site->file_offset))
			continue;
		loaded->bias = address_in(mapping, site->file_offset) - site->address;
		loaded->state = would_count_right(loaded) ? LOAD_DONE : LOAD_UNDER_WAY;
	}
	return loaded;
}

void loaded_close(struct loaded *loaded)
{
	owned_close(&loaded->memory);
	g_array_unref(loaded->mappings);
	g_free(loaded);
}

static bool is_lowered(const struct loaded *loaded, const struct site *site)
{
	uint16_t count;

	return pread(loaded->memory, &count, sizeof(count),
		     (off_t)(site->semaphore_address + loaded->bias)) == sizeof(count) &&
	       !count;
}

bool loaded_is_lowered(const struct loaded *loaded)
{
	for (unsigned i = 0; i < loaded->loadable->sites->len; i++)
		if (is_lowered(loaded, loaded->loadable->sites->pdata[i]))
			return true;
	return false;
}

static bool is_main_program(const struct loaded *loaded)
{
	owned_fd program = process_open(loaded->pid, "exe", O_PATH);
	struct stat running, probed;

	return program >= 0 && fstat(program, &running) == 0 &&
	       fstat(loaded->loadable->file, &probed) == 0 && running.st_dev == probed.st_dev &&
	       running.st_ino == probed.st_ino;
}

/* A spare place holds zeros. */
static bool has_breakpoint(const struct loaded *loaded, uint64_t address)
{
	ssize_t size = arch_running()->code->alignment;
	uint64_t bytes = 0;

	return pread(loaded->memory, &bytes, size, (off_t)address) == size && bytes;
}

static uint16_t count_breakpoints(const struct loaded *loaded, const struct site *site)
{
	uint16_t count = 0;

	for (unsigned i = 0; i < loaded->mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(loaded->mappings, struct mapping, i);

		/* A mapping beyond the program's data is its own doing, and was counted. */
		count += holds(mapping, &loaded->loadable->as_listed, site->spare_offset) &&
			 mapping->permissions[1] != 'w' &&
			 mapping->start - loaded->bias < site->semaphore_address &&
			 has_breakpoint(loaded, address_in(mapping, site->spare_offset));
	}
	return count;
}

void loaded_mend_counts(const struct loaded *loaded)
{
	if (!is_main_program(loaded))
		return;
	for (unsigned i = 0; i < loaded->loadable->sites->len; i++) {
		const struct site *site = loaded->loadable->sites->pdata[i];

		/* The kernel counts before it sets a breakpoint, hence the order. */
		uint16_t count = count_breakpoints(loaded, site);
		if (count && is_lowered(loaded, site) &&
		    pwrite(loaded->memory, &count, sizeof(count),
			   (off_t)(site->semaphore_address + loaded->bias)) < 0)
			return;
	}
}
