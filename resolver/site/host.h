/* A host is the out-of-line function that a copy is, or is inlined in: its code and its lines. */
#pragma once

#include "resolver/site/copies.h"
#include "resolver/site/flow.h"

/* What the compiler means by marking a row of the line table as a statement. */
enum row_style {
	ROWS_EXACT,	/* optimising GCC: a statement starts here, and each copy of it is marked */
	ROWS_BY_LAYOUT, /* LLVM: the line differs from that of the instruction before */
	ROWS_PLAIN,	/* some part of a statement starts here */
};

struct row {
	uint64_t address;
	const char *file;
	unsigned line, column;
	bool is_statement;
	bool is_hosts; /* it is a line of the host's own source */
};

/* The host itself, or an instance inlined in it. */
struct tenant {
	Dwarf_Die die;
	const char *file;
	unsigned line;
	int parent;	      /* its position among the tenants; -1 for the host */
	bool is_continuation; /* see die_continues */
};

/* The lines of one function's source. */
struct extent {
	const char *file;
	unsigned first, last;
};

struct host {
	struct image *image;
	uint64_t entry;
	struct flow *flow; /* NULL if the code cannot be read */
	GArray *spans;	   /* struct span */
	bool has_die;
	Dwarf_Die die;

	/* After host_read_source: */
	GArray *rows;	 /* struct row, by address */
	GArray *tenants; /* struct tenant, each before those within it */
	enum row_style style;
};

/* Neighbouring copies mostly share their host, so the last one is kept in `*cache`. */
struct host *host_of(const struct copy *copy, struct host **cache);
void host_free(struct host *host);
DEFINE_OWNED(host, host_free)

/* False without DWARF. */
bool host_read_source(struct host *host);

static inline struct tenant *host_tenant(const struct host *host, size_t index)
{
	return &g_array_index(host->tenants, struct tenant, index);
}

/* The tenant that an instance is, or NULL. */
struct tenant *host_find_tenant(const struct host *host, const Dwarf_Die *instance);

/* Marks as MARK_NEW_BEFORE the statements of the inlined functions that an instance lies in. */
void host_mark_callers(const struct host *host, const Dwarf_Die *instance, uint8_t *marks);

/* Of several instances of one function, a row of its source goes to the nearest and innermost. */
bool host_gives_row(const struct host *host, Dwarf_Die *instance, const struct row *row);

struct extent host_extent(const struct host *host, Dwarf_Die *function);
bool extent_holds(const struct extent *extent, const struct row *row);

/* Appends an entry's ranges as struct span, in the image's addresses. */
void die_spans(const struct debug *debug, Dwarf_Die *die, GArray *spans);
bool spans_hold(const GArray *spans, uint64_t address);
