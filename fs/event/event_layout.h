/*
 * An event layout is a plan compiled against the kernel's layouts: for each site, a flat list of
 * decoders. Retained events keep their event layout alive after its probe has changed or gone.
 */
#pragma once

#include "fs/record/record.h"
#include "resolver/resolver.h"

struct text {
	const char *bytes;
	size_t length;
};

enum encoding {
	ENCODING_TEXT,
	ENCODING_JSON,
	ENCODINGS,
};

struct decoder {
	const struct field *field;
	uint64_t key;		    /* field_key of its name */
	const struct slot *slot;    /* where the value lies; NULL if it has to be computed */
	enum field_kind plain_kind; /* of a number or a whole string in a slot, without guards */
	struct slot plain_slot;
	bool is_array;		      /* of numbers */
	struct text label[ENCODINGS]; /* ` name=` and `"name":` */
};

struct site_layout {
	struct event_layout *event_layout;
	const struct site *site;
	struct layout layout;
	struct decoder *decoders;
	unsigned decoder_count;
	bool is_plain_hit;	      /* each record is an event */
	unsigned function;	      /* equal for sites of the same name */
	struct text place[ENCODINGS]; /* the function and the point, formatted */
	size_t fixed_bound;	      /* formatting takes at most this many bytes, */
	size_t bound_per_byte;	      /* and this many for each byte of the record */
};

struct event_layout {
	struct plan *plan;
	struct target *target;
	char *point;
	uint64_t probe;
	bool is_call;
	struct site_layout *sites; /* one for each of the plan's */
	GStringChunk *strings;
};

/* `target`, which may be NULL, names function pointers. Copies `layouts`. */
struct event_layout *event_layout_new(struct plan *plan, const struct layout *layouts,
				      struct target *target, const char *point, uint64_t probe);
struct event_layout *event_layout_ref(struct event_layout *event_layout);
void event_layout_unref(struct event_layout *event_layout);
DEFINE_OWNED(event_layout, event_layout_unref)

/* Stands for a field's name, so that no event needs a comparison of strings. */
uint64_t field_key(const char *name);
