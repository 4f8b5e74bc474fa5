/*
 * The kernel cannot alter a probe that is in use, and a reader must neither miss a hit nor see it
 * twice. So a change arms a second attachment beside the first, and both record for a moment. The
 * stream then takes a cut in time: the old one speaks for the hits before it and the new one for
 * the rest. The old one stays until the threads that were between the two at the cut have reached
 * it.
 */
#include "fs/probe/change.h"

#include "fs/probe/inspect.h"
#include "fs/probe/state/announce.h"
#include "fs/system/work.h"

/* A hit that only the new settings accept looks like a straggler, so the wait must end. */
#define LOOKS_FOR_STRAGGLERS 100
#define PAUSE_BETWEEN_LOOKS_US 5000

static bool add_notice(void *data, const struct capture *capture, const char *text)
{
	struct probe *probe = data;
	HOLD(probe);

	if (!probe->attachment || probe->attachment->capture != capture)
		return false;
	stream_add_notice(&probe->stream, text);
	probe_announce(probe);
	return true;
}

struct attachment *probe_attach(struct probe *probe, const struct settings *settings,
				const bool *omitted, GError **error)
{
	struct attach_options options = {
		.settings = settings,
		.lease = probe->lease,
		.target = probe->target,
		.point = probe->point_name,
		.probe = probe->number,
		.omitted = omitted,
		.resolver = probe->set->resolver,
		.notify = add_notice,
		.notify_data = probe,
	};

	return attachment_open(probe->set->engine, &options, error);
}

const char *probe_breach(const struct probe *probe)
{
	const struct span_start *start = probe->settings.start;

	if (lease_is_broken(probe->lease))
		return probe->lease->breach;
	return start && start->lease ? span_start_reason(start->lease->breach) : NULL;
}

bool probe_check_alive(const struct probe *probe, GError **error)
{
	return (probe->attachment && !probe_breach(probe)) ||
	       refuse(error, ENOENT,
		      "this probe has been removed, or its file rewritten; make it again");
}

bool probe_disarm(struct probe *probe, GError **error)
{
	return !probe->is_enabled || capture_arm(probe->attachment->capture, false, error);
}

static void cut_over(struct probe *probe)
{
	HOLD(probe);

	stream_cut(&probe->stream);
	for (int left = LOOKS_FOR_STRAGGLERS; stream_awaits_stragglers(&probe->stream, !left);
	     left--) {
		probe_announce(probe);
		lock_release(&probe->lock);
		g_usleep(PAUSE_BETWEEN_LOOKS_US);
		lock_take(&probe->lock);
	}
	probe_announce(probe);
}

/* Returns the attachment that is left unused: the old one, or on failure the successor. */
static struct attachment *hand_over(struct probe *probe, struct attachment *successor,
				    struct restart restart, GError **error)
{
	lock_take(&probe->lock);
	stream_begin_change(&probe->stream, &successor->source, restart);
	probe_announce(probe);
	lock_release(&probe->lock);

	if ((!probe->is_enabled || capture_arm(successor->capture, true, error)) &&
	    work_commit(error)) {
		cut_over(probe);
		/* What both have missed so far is for the old one to report. */
		successor->source.missed = capture_missed(successor->capture);
		probe_count_missed(probe);
		probe_disarm(probe, NULL);
		probe_count_unpaired(probe);
	}

	HOLD(probe);
	struct attachment *unused = successor;
	if (stream_finish_change(&probe->stream)) {
		unused = probe->attachment;
		probe->attachment = successor;
		probe->fault = NULL;
		probe->pump_wait = WAITS_FOR_NOTHING;
	}
	probe_announce(probe);
	return unused;
}

static bool replace_attachment(struct probe *probe, const struct settings *settings,
			       const bool *omitted, struct restart restart, GError **error)
{
	CHANGE_SITES(probe, settings->plan);
	struct attachment *successor = probe_attach(probe, settings, omitted, error);
	owned(attachment) unused = successor ? hand_over(probe, successor, restart, error) : NULL;

	if (unused == successor && probe_breach(probe)) {
		g_clear_error(error);
		return probe_check_alive(probe, error);
	}
	return unused != successor;
}

bool probe_renew(struct probe *probe, GError **error)
{
	return replace_attachment(probe, &probe->settings, NULL, (struct restart){0}, error);
}

static const struct restart restarts[SETTINGS] = {
	[SETTING_ARGS] = {SUMMARY_WHOLE, true},	  [SETTING_FILTER] = {SUMMARY_WHOLE, true},
	[SETTING_SCOPE] = {SUMMARY_WHOLE, true},  [SETTING_STACK] = {SUMMARY_WHOLE, true},
	[SETTING_BY] = {SUMMARY_ROWS, false},	  [SETTING_VALUE] = {SUMMARY_ALL, false},
	[SETTING_SINCE] = {SUMMARY_ALL, true},	  [SETTING_MATCH] = {SUMMARY_ALL, true},
	[SETTING_FOLLOW] = {SUMMARY_WHOLE, true},
};

bool probe_apply(struct probe *probe, const struct settings *settings, enum setting changed,
		 GError **error)
{
	struct restart restart = restarts[changed];
	bool keeps_attachment =
		!restart.clears_history && settings->aggregation == probe->settings.aggregation;

	if (keeps_attachment ? !work_commit(error)
			     : !replace_attachment(probe, settings, NULL, restart, error))
		return false;
	if (keeps_attachment)
		probe_count_missed(probe);

	HOLD(probe);
	struct settings old = probe->settings;
	probe->settings = settings_copy(settings);
	settings_clear(&old);
	if (keeps_attachment) {
		stream_restart_summary(&probe->stream, restart.parts);
		probe_announce(probe);
	}
	return true;
}

void probe_take_out(struct probe *probe, const bool *omitted)
{
	CHANGE_SITES(probe, probe->settings.plan);
	const struct plan *plan = probe->settings.plan;
	bool keeps_some =
		memchr(omitted, false, plan->sites->len) &&
		replace_attachment(probe, &probe->settings, omitted, (struct restart){0}, NULL);
	g_autofree char *calls = plan->start
					 ? g_strdup("every span")
					 : plan_describe_omitted(plan, keeps_some ? omitted : NULL);

	if (!keeps_some)
		probe_disarm(probe, NULL);

	HOLD(probe);
	struct attachment *attachment = probe->attachment;
	attachment->is_taken_out = !keeps_some;
	g_free(attachment->unseen);
	attachment->unseen = g_strdup_printf(
		"hits that give no event took over %zu%% of a CPU, so sites were taken out. No "
		"longer seen: %s; write 1 to enable to put them back, or mount with a larger -o "
		"max_overhead=",
		probe->set->limits.overhead, calls);
	stream_add_notice(&probe->stream, attachment->unseen);
	probe_announce(probe);
}

enum probe_state probe_state(const struct probe *probe)
{
	if (!probe->is_enabled)
		return PROBE_OFF;
	return probe->stream.is_summary_only ? PROBE_SUMMARY : PROBE_ON;
}

static void set_state(struct probe *probe, enum probe_state state)
{
	HOLD(probe);

	probe->is_enabled = state != PROBE_OFF;
	probe->fault = NULL;
	stream_set_summary_only(&probe->stream, state == PROBE_SUMMARY);
	probe_announce(probe);
}

static bool arm_again(struct probe *probe)
{
	if (!capture_arm(probe->attachment->capture, true, NULL))
		return false;
	if (work_commit(NULL))
		return true;
	probe_disarm(probe, NULL);
	return false;
}

bool probe_enable(struct probe *probe, enum probe_state state, GError **error)
{
	CHANGE_SITES(probe, probe->settings.plan);
	enum probe_state former = probe_state(probe);

	if (state == PROBE_OFF) {
		if (!work_commit(error))
			return false;

		bool is_off = probe_disarm(probe, error);

		probe_count_missed(probe);
		set_state(probe, is_off ? PROBE_OFF : former);
		return is_off;
	}
	if (state != former && former != PROBE_OFF)
		probe_count_missed(probe);
	if (state != former)
		set_state(probe, state);

	/* If another tool or the overhead guard has been at its sites, it is installed afresh. */
	if ((!probe->attachment->unseen && (former != PROBE_OFF || arm_again(probe)) &&
	     !probe_fault(probe) && work_commit(NULL)) ||
	    probe_renew(probe, error))
		return true;
	set_state(probe, former);
	return false;
}
