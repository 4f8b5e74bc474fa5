#include "resolver/remote/check.h"

#include "resolver/common/name.h"
#include "resolver/common/name_list.h"
#include "resolver/remote/check_plan.h"
#include "resolver/target/address_table.h"
#include "resolver/target/target_kind.h"

#define MAX_ERRNO 4095

static bool plan_fits(const struct plan *plan, const struct request *request,
		      const struct target *target)
{
	return plan->kind == (target->kernel ? PLAN_KERNEL : PLAN_PROGRAM) &&
	       plan->sites->len <= target->options->max_sites &&
	       (!plan->wants_stack || request->side == SPAN_START) &&
	       plan_is_sound(plan, request->point.kind);
}

bool reply_is_sound(const struct reply *reply, const struct request *request,
		    const struct target *target)
{
	unsigned parts = !!reply->text + !!reply->plan + !!g_bytes_get_size(reply->block);

	if (reply->code)
		return reply->code > 0 && reply->code <= MAX_ERRNO && reply->text;
	switch (request->verb) {
	case VERB_LIST:
		return !reply->text && !reply->plan && names_are_sound(reply->block);
	case VERB_LOOKUP:
		return parts == 0;
	case VERB_INFO:
	case VERB_LINES:
		return parts == 1 && reply->text && text_is_printable(reply->text, "\n");
	case VERB_PLAN:
		return parts == 1 && reply->plan && plan_fits(reply->plan, request, target);
	case VERB_ADDRESS_TABLE:
		return parts == 1 && address_table_is_sound(reply->block);
	}
	return false;
}
