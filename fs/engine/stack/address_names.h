/* Names the addresses in a capture's :symstr fields, and the kernel's function pointers, by what
 * lay there at the time. */
#pragma once

#include "fs/engine/bpf/frame.h"
#include "fs/engine/common/state.h"
#include "fs/record/record.h"
#include "fs/summary/aggregation.h"
#include "fs/system/scope.h"

bool plan_needs_address_names(const struct plan *plan);

/* Borrows all. `scope` may be NULL. */
struct address_names *address_names_new(struct engine *engine, const struct plan *plan,
					const struct scope *scope, struct resolver *resolver,
					GError **error);
void address_names_free(struct address_names *names);
DEFINE_OWNED(address_names, address_names_free)

/* As for stacks. */
bool address_names_need_reader(const struct address_names *names);

/* One of the two halves of a record. */
struct address_sample {
	const struct record_header *header;
	bool is_begin; /* a call's beginning or a span's start */

	/* If the record is the key of a slot, that and what it counts by; else NO_SLOT. */
	uint32_t slot;
	const struct aggregation *aggregation;
};

/*
 * Makes `values` a copy that has the names too, and is valid until the next call for that half. It
 * sees the records in time order.
 */
void address_names_add(struct address_names *names, const struct address_sample *sample,
		       struct site_values *values);

/* As for stacks. */
bool address_names_had_changed(struct address_names *names, uint32_t slot, uint64_t time);
void address_names_stop_watching(struct address_names *names, uint32_t first_slot, uint32_t slots);
