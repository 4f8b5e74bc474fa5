/*
 * A random probe, with random filters and events for it. Both draw on the same few numbers and
 * words, so that comparisons are close.
 */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/filter/filter.h"

#include <netinet/in.h>

#define SUBJECT_FIELDS 6 /* f0 and so on */

struct subject {
	struct event_layout *layout;
	const struct site_layout *site; /* the one that makes events */
	int64_t clock_offset;
	bool has_many_beginnings;

	uint64_t numbers[3];
	GString *words[3];
};

struct subject *subject_new(void);
void subject_free(struct subject *subject);
DEFINE_OWNED(subject, subject_free)

/* Fills the scratch as the code before a filter does. Returns the daemon's event for that. */
struct event *subject_hit(const struct subject *subject, struct scratch *scratch);

/*
 * A valid filter. It is "plain" if the program has to decide each of its comparisons, but for
 * those of `stack`.
 */
char *subject_filter(const struct subject *subject, bool *is_plain);

/* The IP address that goes with a number: one of 4 bytes, mapped, or one of 16. */
struct in6_addr subject_address(uint64_t number, bool is_short);
