/* A file of code that processes have mapped, and what it says of the frames in it. */
#pragma once

#include "fs/system/process.h"
#include "resolver/plan/unwind_rule.h"
#include "resolver/resolver.h"

struct mapped_file {
	char *key;
	char *path;
	uint64_t inode; /* 0 where no file is mapped */
	bool is_vdso;
	bool was_tried;
	struct target *target; /* NULL if it could not be opened */
	GHashTable *frames;    /* the names of those that have been asked for, by offset */
	GHashTable *files;     /* that it is in */
};

/* Gives a reference. `files` has each by its key, for as long as it has any. */
struct mapped_file *mapped_file_get(GHashTable *files, const struct mapping *mapping);
struct mapped_file *mapped_file_ref(struct mapped_file *file);
void mapped_file_unref(struct mapped_file *file);

/* Call it before the rest, with a place where the file is or was mapped. It tries only once. */
void mapped_file_open(struct mapped_file *file, struct resolver *resolver, pid_t pid,
		      const struct mapping *place);

/* These take an offset in the file. */

/* `file` may be NULL. */
const struct unwind_rule *mapped_file_rule(const struct mapped_file *file, uint64_t offset);

/* "function;inlined;inlined", or else "[FILE+0xADDRESS]". Valid until the next call. */
const char *mapped_file_frame(struct mapped_file *file, uint64_t offset);

/* Appends the function's name and returns the offset in it; or else "[FILE]" and the address. */
uint64_t mapped_file_locate(const struct mapped_file *file, uint64_t offset, GString *name);

/* Appends a frame to a stack's text. A semicolon in its name is escaped. */
void append_frame(GString *text, const char *name);
