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

bool probe_check_alive(const struct probe *probe, GError **error)
{
	return (probe->attachment && !lease_is_broken(probe->lease)) ||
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
				    GError **error)
{
	lock_take(&probe->lock);
	stream_begin_change(&probe->stream, &successor->source);
	probe_announce(probe);
	lock_release(&probe->lock);

	if (!probe->is_enabled || capture_arm(successor->capture, true, error)) {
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
			       const bool *omitted, GError **error)
{
	CHANGE_SITES(probe, settings->plan);
	struct attachment *successor = probe_attach(probe, settings, omitted, error);
	owned(attachment) unused = successor ? hand_over(probe, successor, error) : NULL;

	if (unused == successor && lease_is_broken(probe->lease)) {
		g_clear_error(error);
		return probe_check_alive(probe, error);
	}
	return unused != successor;
}

bool probe_renew(struct probe *probe, GError **error)
{
	return replace_attachment(probe, &probe->settings, NULL, error);
}

bool probe_apply(struct probe *probe, const struct settings *settings, GError **error)
{
	if (!replace_attachment(probe, settings, NULL, error))
		return false;

	HOLD(probe);
	struct settings old = probe->settings;
	probe->settings = settings_copy(settings);
	settings_clear(&old);
	stream_clear(&probe->stream);
	return true;
}

void probe_take_out(struct probe *probe, const bool *omitted)
{
	CHANGE_SITES(probe, probe->settings.plan);
	const struct plan *plan = probe->settings.plan;
	bool keeps_some = memchr(omitted, false, plan->sites->len) &&
			  replace_attachment(probe, &probe->settings, omitted, NULL);
	g_autofree char *calls = plan_describe_omitted(plan, keeps_some ? omitted : NULL);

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

static void set_enabled(struct probe *probe, bool on)
{
	HOLD(probe);

	probe->is_enabled = on;
	probe->fault = NULL;
	probe_catch_up(probe);
}

bool probe_enable(struct probe *probe, bool on, GError **error)
{
	CHANGE_SITES(probe, probe->settings.plan);

	if (!on) {
		bool is_off = probe_disarm(probe, error);

		probe_count_missed(probe);
		set_enabled(probe, !is_off);
		return is_off;
	}

	bool was_enabled = probe->is_enabled;
	if (!was_enabled)
		set_enabled(probe, true);

	/* If another tool or the overhead guard has been at its sites, it is installed afresh. */
	struct attachment *attachment = probe->attachment;
	if ((!attachment->unseen && (was_enabled || capture_arm(attachment->capture, true, NULL)) &&
	     !probe_fault(probe)) ||
	    probe_renew(probe, error))
		return true;
	set_enabled(probe, was_enabled);
	return false;
}
