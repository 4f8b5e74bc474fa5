#include "fs/stack/user_text.h"

#include "fs/stack/mapped_file.h"

/*
 * A site can share its instruction with something that was inlined there, and has not begun. Its
 * function is not among the frames if that has another symbol too.
 */
static size_t length_up_to(const struct site *site, const char *frames)
{
	size_t length = strlen(site->function);
	bool is_at_edge = site->is_entry || site->is_exit;
	size_t kept = is_at_edge ? strcspn(frames, ";") : strlen(frames);

	for (const char *at = frames; (at = strstr(at, site->function)); at++) {
		if ((at > frames && at[-1] != ';') || (at[length] && at[length] != ';'))
			continue;
		kept = at + length - frames;
		if (is_at_edge)
			break;
	}
	return kept;
}

/* At a return, or at a site in the caller, the function has no frame. */
static void append_probed(GString *text, const struct site *site, struct tasks *tasks,
			  const struct call_chain *chain)
{
	const char *frames =
		tasks_name_frame(tasks, chain->pid, chain->user.addresses[0] + site->frame_shift);

	if (site->on_return || site->is_in_caller)
		append_frame(g_string_append(text, frames), site->function);
	else
		g_string_append_len(text, frames, (gssize)length_up_to(site, frames));
}

void user_text_write(GString *text, const struct plan *plan, struct tasks *tasks,
		     const struct call_chain *chain)
{
	const uint64_t *addresses = chain->user.addresses;

	g_string_assign(text, chain->user.is_cut ? CUT_SHORT : "");
	for (size_t i = chain->user.length; i-- > 0;) {
		if (text->len)
			g_string_append_c(text, ';');
		if (!i && plan->kind == PLAN_PROGRAM)
			append_probed(text, plan->sites->pdata[chain->site], tasks, chain);
		else
			g_string_append(text, tasks_name_frame(tasks, chain->pid, addresses[i]));
	}
}
