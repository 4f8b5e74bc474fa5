/*
 * stat, and from Linux 6.8 /proc/PID/maps, give the original and the copy one identity. What tells
 * them apart is the page cache: two mappings of one inode share their physical pages.
 */
#include "fs/system/overlay.h"

#include "fs/system/kernel_error.h"
#include "fs/system/process.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#define PAGE_IS_PRESENT (UINT64_C(1) << 63)
#define PAGE_IS_OF_FILE (UINT64_C(1) << 61)
#define PAGE_FRAME_MASK ((UINT64_C(1) << 55) - 1)

#define MOST_PAGES_TRIED 64

struct comparison {
	int file;
	int own_pages; /* these two are pagemaps */
	int pages;
	int memory;
};

/* 0 unless the page there is a file's: a breakpoint or a relocation makes a private copy. */
static uint64_t frame_at(int pagemap, uint64_t address)
{
	uint64_t entry = 0;

	if (pread(pagemap, &entry, sizeof(entry),
		  (off_t)(address / getpagesize() * sizeof(entry))) < 0)
		return 0;
	return entry & PAGE_IS_PRESENT && entry & PAGE_IS_OF_FILE ? entry & PAGE_FRAME_MASK : 0;
}

/* Reading a page makes it present. */
static uint64_t frame_in_process(const struct comparison *comparison, uint64_t address)
{
	uint64_t frame = frame_at(comparison->pages, address);
	char byte;

	if (!frame && pread(comparison->memory, &byte, sizeof(byte), (off_t)address) > 0)
		frame = frame_at(comparison->pages, address);
	return frame;
}

/* The kernel puts no breakpoints into a shared mapping. */
static uint64_t frame_in_file(const struct comparison *comparison, uint64_t offset)
{
	void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED | MAP_POPULATE,
			  comparison->file, (off_t)offset);

	if (page == MAP_FAILED)
		return 0;

	uint64_t frame = frame_at(comparison->own_pages, (uintptr_t)page);
	munmap(page, getpagesize());
	return frame;
}

static bool is_of_other_inode(const struct comparison *comparison, const struct mapping *mapping)
{
	uint64_t page_size = getpagesize();
	uint64_t size = MIN(mapping->end - mapping->start, MOST_PAGES_TRIED * page_size);

	for (uint64_t at = 0; at < size; at += page_size) {
		uint64_t theirs = frame_in_process(comparison, mapping->start + at);
		uint64_t ours = theirs ? frame_in_file(comparison, mapping->offset + at) : 0;

		/* The kernel may have moved the page meanwhile. */
		if (ours && theirs == frame_at(comparison->pages, mapping->start + at))
			return ours != theirs;
	}
	return false;
}

static bool leads_to(pid_t pid, const struct mapping *mapping, int file)
{
	owned_fd mapped = mapping->inode ? mapping_open(pid, mapping) : -1;
	struct stat one, other;

	return mapped >= 0 && fstat(mapped, &one) == 0 && fstat(file, &other) == 0 &&
	       one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

static bool check_process(pid_t pid, int file, GError **error)
{
	g_autoptr(GArray) mappings = process_mappings(pid, MAPPINGS_ALL);
	owned_fd own_pages = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
	owned_fd pages = process_open(pid, "pagemap", O_RDONLY);
	owned_fd memory = process_open(pid, "mem", O_RDONLY);
	struct comparison comparison = {file, own_pages, pages, memory};

	for (unsigned i = 0; i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);

		if (leads_to(pid, mapping, file) && is_of_other_inode(&comparison, mapping))
			return refuse(
				error, EOPNOTSUPP,
				"overlayfs has copied %s up since process %d mapped it, and a "
				"new probe would be on the copy; restart the process, or probe "
				"the original in the overlay's lowerdir under bin/, with the "
				"scope \"pid %d\"",
				mapping->path, pid, pid);
	}
	return true;
}

bool overlay_holds(int file)
{
	struct statfs about;

	return fstatfs(file, &about) == 0 && about.f_type == OVERLAYFS_SUPER_MAGIC;
}

enum copy_up overlay_find_copy_up(int file)
{
	if (!overlay_holds(file))
		return COPY_UP_NONE;

	owned_fd own_pages = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
	owned_fd current = reopen_regular(file);
	struct comparison then = {.file = file, .own_pages = own_pages};
	struct comparison now = {.file = current, .own_pages = own_pages};
	uint64_t original = frame_in_file(&then, 0);
	uint64_t copy = frame_in_file(&now, 0);

	if (!original || !copy)
		return COPY_UP_UNKNOWN;
	/* The kernel may have moved the page meanwhile. */
	return copy != original && copy != frame_in_file(&then, 0) ? COPY_UP_DONE : COPY_UP_NONE;
}

bool overlay_check_scope(const struct scope *scope, int file, GError **error)
{
	if (!overlay_holds(file))
		return true;

	/* A descriptor from before the copy-up still maps the original. */
	owned_fd current = reopen_regular(file);
	if (current < 0)
		return refuse_from_kernel(error, errno, "open the probed file");

	g_autoptr(GArray) processes = scope_processes(scope);
	for (unsigned i = 0; i < processes->len; i++)
		if (!check_process(g_array_index(processes, pid_t, i), current, error))
			return false;
	return true;
}
