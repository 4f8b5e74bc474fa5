/*
 * A file with DWARF, opened for one image: the image's own file, or a separate debug file.
 *
 * DWARF gives the addresses at which the code was linked. The kernel and its modules run elsewhere,
 * so `shifts` converts between link addresses and the image's. libdw keeps all that it has parsed
 * until it is closed, so it is opened on demand and closed again when it has grown.
 */
#pragma once

#include "resolver/symbol/dwarf/index.h"
#include "resolver/symbol/dwarf/split.h"

#include <elfutils/libdwfl.h>

/* Link addresses in [start, end) are `distance` below the image's. */
struct shift {
	uint64_t start, end, distance;
};

struct debug {
	char *path;
	int file;
	int shared_file; /* what dwz moved out of it, or -1 */
	int program;	 /* borrowed: the program that it belongs to, or -1 in the kernel */
	bool is_program; /* the DWARF is in the program itself */
	bool has_dwarf, is_damaged;
	char *problem; /* why all or some of intact DWARF cannot be read, and what to do; or NULL */
	Elf *elf;      /* a module's has an address given to each section */
	GArray *shifts; /* struct shift; NULL if all addresses are the image's */
	struct index *index;

	GBytes *made;	     /* an ELF file whose DWARF is read instead of this one's, or NULL */
	bool is_placeholder; /* no debug file was found, and this only holds `made` */

	char *package;		/* where libdw looks for a .dwp file */
	char *package_identity; /* of the one that is there, or NULL */

	/* Open on demand, since libdw keeps all it has parsed until it is closed. */
	char *folder;
	Dwfl *dwfl;
	Dwfl_Module *module;
	Dwarf *dwarf;
	GHashTable *units_read;
	GHashTable *definitions; /* a Dwarf_Die or NULL by tag and name, until debug_trim */
	GHashTable *types;	 /* what debug_types gave for each name, as long */
	unsigned files_given;
};

/* Takes the descriptor and the Elf. */
struct debug *debug_new(const char *path, int file, Elf *elf);
void debug_free(struct debug *debug);
DEFINE_OWNED(debug, debug_free)

/* Takes the bytes as `made`, and drops the index. No Dwarf_Die survives this. */
void debug_replace(struct debug *debug, GBytes *made);

/* Loads or builds the index; if the DWARF cannot be read, it clears `has_dwarf`. */
void debug_index(struct debug *debug, const char *cachedir, struct progress *progress);

/* Drops the index if a .dwp file has come, changed or gone. No Dwarf_Die survives this. */
void debug_refresh(struct debug *debug);

/* NULL if the DWARF cannot be read. Opens `module` too. */
Dwarf *debug_dwarf(struct debug *debug);

bool debug_die(struct debug *debug, const struct index_instance *instance, Dwarf_Die *die);

/*
 * The definition of a global variable or a type, from whichever unit has one. DW_TAG_enumerator
 * asks for an enum with an enumerator that begins with the name.
 */
bool debug_definition(struct debug *debug, int tag, const char *name, Dwarf_Die *die);

/* Each struct type_match for that name, in all units. It lasts until debug_trim. */
const GArray *debug_types(struct debug *debug, const char *name);

/* Gives back libdw's memory if it has grown. No Dwarf_Die survives this. */
void debug_trim(struct debug *debug);

bool debug_to_image(const struct debug *debug, uint64_t link_address, uint64_t *address);
bool debug_to_link(const struct debug *debug, uint64_t address, uint64_t *link_address);

/* The file's contents at a link address, or NULL if it has only the layout. */
const uint8_t *debug_bytes(const struct debug *debug, uint64_t link_address, size_t size);
