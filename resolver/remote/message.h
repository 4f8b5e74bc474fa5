/* What passes between a resolver with a delegate and one that answers. */
#pragma once

#include "resolver/browse/related.h"
#include "resolver/plan/plan.h"
#include "resolver/plan/point.h"
#include "resolver/remote/wire.h"

enum verb {
	VERB_LIST,
	VERB_LOOKUP,
	VERB_INFO,
	VERB_LINES,
	VERB_PLAN,
	VERB_ADDRESS_TABLE,
	VERB_UNWIND_TABLE,
	VERB_INLINE_TABLE,
	VERB_RELATED,
	VERB_TYPE,	 /* of the name in `args` */
	VERB_TASK_VALUE, /* of the word in `args` */
	VERB_FORGET,	 /* all targets */
};

struct request {
	enum verb verb;
	bool is_on_kernel;
	char *key; /* these three as in struct target */
	char *name;
	char *root;
	char *function;
	struct point point;
	char *args; /* these four as in struct wanted_fields */
	char *hidden;
	enum span_side side;
	char *follow;
	enum relation relation;
	uint64_t stamp;	 /* of the listing that the asker has */
	uint64_t window; /* of an inline table */
};

struct reply {
	int64_t code;	/* of a refusal, whose message is `text`; or 0 */
	uint64_t stamp; /* of a listing; if it is the request's, no block follows */
	char *text;
	struct plan *plan;
	GBytes *block; /* a listing or a table; alone in a reply, it lies aligned */
};

void wire_request(struct wire *wire, struct request *request);
void wire_reply(struct wire *wire, struct reply *reply);

void request_clear(struct request *request);
void reply_clear(struct reply *reply);
