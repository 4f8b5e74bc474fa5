/* A program or library as an image. */
#pragma once

#include "resolver/symbol/elf/sdt_notes.h"
#include "resolver/symbol/elf/tls.h"
#include "resolver/symbol/image.h"

#include <gelf.h>

struct program {
	struct image image;
	int file;
	GArray *segments; /* GElf_Phdr, the loaded ones */
	GArray *markers;  /* struct marker */
	uint64_t start;	  /* where the kernel enters it */
	uint64_t text_start, text_size;
	uint64_t iplt_start, iplt_size; /* the stubs of its own IFUNCs */
	bool is_go;
	bool is_stripped; /* some of its functions have no symbol */
	char *debug_link;
	uint32_t debug_link_crc;
	GArray *references;	   /* of site/code/references.c, made on first use; or NULL */
	struct tls_layout *tls;	   /* likewise */
	struct go_table *go_table; /* likewise */
};

/* `file` stays the caller's. */
struct image *program_read(const struct resolver_options *options, int file, const char *path,
			   const char *root, GError **error);

/* The same with only its layout, and no symbols or markers. `elf` is the caller's view of it. */
struct image *program_open(const struct resolver_options *options, int file, Elf *elf,
			   const char *path, const char *root, GError **error);

/* NULL for an image of the kernel. */
static inline const struct program *image_program(const struct image *image)
{
	return image->in_kernel ? NULL : (const struct program *)image;
}

const struct tls_layout *program_tls(struct image *image);

/* NULL unless Go linked it, and its table can be read. */
struct go_table *program_go_table(struct image *image);

struct segments {
	const GElf_Phdr *headers;
	size_t count;
};

static inline struct segments program_segments(const struct program *program)
{
	return (struct segments){(const GElf_Phdr *)program->segments->data,
				 program->segments->len};
}

/* These look only at segments that have all of `flags`, such as PF_X. */
bool segments_address(struct segments segments, uint64_t offset, unsigned flags, uint64_t *address);
bool segments_file_offset(struct segments segments, uint64_t address, unsigned flags,
			  uint64_t *offset);
bool program_file_offset(const struct program *program, uint64_t address, unsigned flags,
			 uint64_t *offset);
