#include "resolver/remote/check.h"

#include "resolver/common/name.h"
#include "resolver/common/name_list.h"
#include "resolver/remote/check_plan.h"
#include "resolver/target/address_table.h"
#include "resolver/target/target_kind.h"
#include "resolver/unwind/inline_table.h"
#include "resolver/unwind/unwind_table.h"
#include "resolver/value/args/split.h"

#include <fnmatch.h>
#include <string.h>

/* A program's parser must not choose what is read of the kernel's memory. */
static bool task_words_were_asked(const struct plan *plan, const struct request *request)
{
	g_autofree char *args = with_single_spaces(request->args ?: "");
	g_autofree char *hidden = with_single_spaces(request->hidden ?: "");

	for (unsigned i = 0; i < plan->sites->len; i++) {
		const GPtrArray *fields = ((const struct site *)plan->sites->pdata[i])->fields;

		for (unsigned j = 0; j < fields->len; j++) {
			const char *word = ((const struct field *)fields->pdata[j])->task_word;

			if (word && !strstr(args, word) && !strstr(hidden, word))
				return false;
		}
	}
	return true;
}

static enum plan_kind kind_in_kernel(enum point_kind point)
{
	if (point == POINT_TRACEPOINT)
		return PLAN_TRACEPOINT;
	return point == POINT_TIMER ? PLAN_TIMER : PLAN_KERNEL;
}

static bool events_were_asked(const struct plan *plan, const struct request *request)
{
	for (unsigned i = 0; i < plan->sites->len; i++) {
		const struct site *site = plan->sites->pdata[i];
		g_autofree char *path = g_strconcat(site->system ?: "", "/", site->event, NULL);

		if (strcmp(request->function, path) != 0 &&
		    fnmatch(request->function, path, FNM_PATHNAME) != 0)
			return false;
	}
	return true;
}

static bool plan_fits(const struct plan *plan, const struct request *request,
		      const struct target *target)
{
	return plan->kind ==
		       (target->kernel ? kind_in_kernel(request->point.kind) : PLAN_PROGRAM) &&
	       (plan->kind != PLAN_TRACEPOINT || events_were_asked(plan, request)) &&
	       plan->sites->len <= target->options->max_sites &&
	       (!plan->wants_stack || request->side == SPAN_START) &&
	       task_words_were_asked(plan, request) && plan_is_sound(plan, request->point.kind);
}

bool reply_is_sound(const struct reply *reply, const struct request *request,
		    const struct target *target)
{
	unsigned parts = !!reply->text + !!reply->plan + !!g_bytes_get_size(reply->block);

	if (reply->code)
		return reply->code > 0 && reply->code <= MOST_ERRNO && reply->text;
	switch (request->verb) {
	case VERB_LIST:
		return !reply->text && !reply->plan && names_are_sound(reply->block);
	case VERB_LOOKUP:
	case VERB_FORGET:
		return parts == 0;
	case VERB_INFO:
	case VERB_LINES:
	case VERB_TYPE:
		return parts == 1 && reply->text && text_is_printable(reply->text, "\n");
	case VERB_RELATED:
		return parts == 1 && reply->text && text_is_printable(reply->text, "\t\n");
	case VERB_PLAN:
		return parts == 1 && reply->plan && plan_fits(reply->plan, request, target);
	case VERB_TASK_VALUE:
		return parts == 1 && reply->plan && task_value_is_sound(reply->plan);
	case VERB_UNWIND_TABLE:
		return parts == 1 && unwind_table_is_sound(reply->block);
	case VERB_INLINE_TABLE:
		return parts == 1 && inline_table_is_sound(reply->block);
	case VERB_ADDRESS_TABLE:
		return parts == 1 && address_table_is_sound(reply->block);
	}
	return false;
}
