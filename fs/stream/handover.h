/*
 * A change of settings must neither lose a hit nor show one twice, and the kernel cannot swap two
 * probes at once. So for a moment the old capture and the new both record every hit. A time is
 * chosen, the cut: the old source speaks for the hits before it, and the new one for the rest. A
 * hit's two records differ slightly in time and may lie on both sides of the cut, so the second
 * goes by the time of the first.
 */
#pragma once

#include "fs/stream/event_source.h"

struct handover {
	struct event_source *successor;
	uint64_t start;	   /* the successor was not armed before this */
	uint64_t cut;	   /* UINT64_MAX until the successor is fully armed */
	bool is_past_cut;  /* every record that was complete at the cut has been seen */
	GHashTable *leads; /* by thread and function: the time of a record that awaits its second */
};

struct handover *handover_new(struct event_source *successor);

/* Leaves the successor alone. */
void handover_free(struct handover *handover);

/* Sees the records of both sources in time order, and says which of them count. */
bool handover_keeps(struct handover *handover, const struct event_source *source,
		    const struct record *record);

/*
 * Whether a hit from before the cut still lacks its second record. Its thread is between the two
 * probes and would miss the old one if that went now; or else one of them has rejected the hit.
 */
bool handover_has_stragglers(const struct handover *handover);

/* Takes those hits as rejected, so that no later record passes for their second. */
void handover_give_up_stragglers(struct handover *handover);
