#include "fs/system/work.h"

#include "resolver/common/refusal.h"

static __thread struct work *own_work;

struct work *work_switch(struct work *work)
{
	struct work *former = own_work;

	own_work = work;
	return former;
}

void work_report(const char *format, ...)
{
	va_list arguments;

	if (!own_work)
		return;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	own_work->report(own_work, text);
}

bool work_is_interrupted(void)
{
	return own_work && own_work->is_interrupted;
}

bool work_may_go_on(GError **error)
{
	return !work_is_interrupted() || refuse(error, EINTR, "it was interrupted");
}

bool work_commit(GError **error)
{
	return !own_work || own_work->commit(own_work) || work_may_go_on(error);
}

bool work_conclude(void)
{
	return !own_work || own_work->conclude(own_work);
}
