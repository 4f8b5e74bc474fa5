/* An event's key is the text of its chosen fields, so a row needs nothing more to be shown. */
#pragma once

#include "fs/summary/aggregation.h"

struct row_key {
	const char *text; /* as `top` shows it */
	const char *json; /* an object */
	size_t size;	  /* of `text`, with its NUL */
	unsigned hash;	  /* of `text` */
	bool lacks_stack; /* it names one, and the event had none */
};

/* For an aggregation that has keys. Keys are counted references. */
struct row_key *row_key_new(const struct aggregation *aggregation, const struct event *event);
struct row_key *row_key_ref(struct row_key *key);
void row_key_unref(struct row_key *key);
DEFINE_OWNED(row_key, row_key_unref)

/* One that is good only for a look-up: it has no JSON, and its text lies in `buffer`. */
struct row_key row_key_sketch(const struct aggregation *aggregation, const struct event *event,
			      GString *buffer);

unsigned row_key_hash(const struct row_key *key);
gboolean row_key_equal(const struct row_key *a, const struct row_key *b);
