/* Where in one copy a point is. A position becomes a site once its values are bound. */
#pragma once

#include "resolver/site/host.h"
#include "resolver/value/bind.h"

struct position {
	const struct copy *copy;
	uint64_t address;
	enum pc_kind pc_kind;
	enum site_role role;
	unsigned line;
	uint64_t moved_from;	 /* if set, the values are those of this address */
	struct drift drift;	 /* from there */
	bool is_late;		 /* moved past an instruction that may have changed a register */
	bool is_in_caller;	 /* on a call of the copy, or just after one */
	bool is_borrowed;	 /* a return of a function that the copy jumps to */
	bool shares_frame;	 /* a return of a copy that has borrowed ones, or its SITE_TAIL */
	bool tells_callers;	 /* the known calls of the copy's twins are no events */
	struct instruction step; /* for PC_RETURNING */
	struct span skipped_caller; /* a call from here is no event */
};

/* The state of a search through some copies. */
struct survey {
	GArray *positions; /* struct position */
	GPtrArray *notes;  /* char: what the positions do not see */
	struct host *host;
	struct linkage *linkage;
};

struct survey *survey_new(void);
void survey_free(struct survey *survey);
DEFINE_OWNED(survey, survey_free)

void survey_note(struct survey *survey, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Read on first use. All the copies of a survey that are in a program are in the same one. */
struct linkage *survey_linkage(struct survey *survey, struct image *image);

/* Adds a position, moved if need be to the nearest instruction that runs with it and takes a probe.
 */
bool survey_add(struct survey *survey, struct position position, GError **error);

/* The same for an entry. `edges` (int) lead back to it, which is step `head`, without a new call.
 */
bool survey_add_entry(struct survey *survey, struct position position, int head,
		      const GArray *edges, GError **error);

bool survey_add_all(struct survey *survey, const GArray *positions, GError **error);

/*
 * Positions (struct position) in the callers that stand for an entry or for all returns; NULL
 * unless they see every call and nothing else. No position after calls means that nothing can call
 * the copy and get control back.
 */
GArray *positions_at_calls(struct survey *survey, struct position entry);
GArray *positions_after_calls(const struct copy *copy, bool enters_at_calls);

/* Each of these adds the positions of one copy, or refuses it. */
bool positions_of_entry(struct survey *survey, const struct copy *copy, GError **error);
bool positions_of_inlined_entry(struct survey *survey, const struct copy *copy, GError **error);
bool positions_of_return(struct survey *survey, const struct copy *copy, GError **error);
bool positions_of_offset(struct survey *survey, const struct copy *copy, uint64_t offset,
			 GError **error);
/* A line that the copy lacks adds nothing, and is no error. */
bool positions_of_line(struct survey *survey, const struct copy *copy, unsigned line,
		       GError **error);

/* A .part, for the calls that did not come through its function. Without DWARF only. */
bool positions_of_part(struct survey *survey, const struct copy *copy, GError **error);

/* Appends the lines (unsigned) that positions_of_line may find, in any order and with repeats. */
void lines_of_copy(struct survey *survey, const struct copy *copy, GArray *lines);

/* Where all callers of an out-of-line copy arrive. */
uint64_t copy_entry(const struct copy *copy);

/* A remedy for a copy that has an obstacle, as a new string. */
char *copy_alternatives(const struct copy *copy);

/* An out-of-line entry, moved past any padding that takes no probe. */
struct position past_entry_padding(struct survey *survey, struct position entry);

/* Whether an out-of-line copy gets back to its entry without being called. */
bool copy_starts_with_loop(struct survey *survey, const struct copy *copy);

/* The positions of a point in all the copies. Those that are refused are noted, unless all are. */
struct survey *survey_point(GArray *copies, const char *name, const struct point *point,
			    GError **error);

/* The lines (unsigned, ascending) that line/N accepts. Refuses copies that share no source file. */
GArray *survey_lines(GArray *copies, const char *name, GError **error);

/* Fills in all that binding needs to know of a position. `die` is room for its function. */
void position_context(const struct position *position, struct pc_context *context, Dwarf_Die *die);

/* The part of that which is about DWARF. */
void position_describe(const struct position *position, struct pc_context *context, Dwarf_Die *die);
