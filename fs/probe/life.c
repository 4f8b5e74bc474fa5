#include "fs/probe/life.h"

#include "fs/probe/change.h"
#include "fs/probe/inspect.h"
#include "fs/probe/plans/since.h"
#include "fs/probe/state/announce.h"
#include "fs/probe/state/file_watcher.h"
#include "fs/probe/state/registry.h"
#include "fs/probe/state/timeline.h"
#include "fs/system/work.h"

struct probe *probe_prepare(struct probe_set *set, const struct probe_spec *spec, int file,
			    GError **error)
{
	owned_fd unleased = file;

	if (!registry_take_slot(set->registry, error))
		return NULL;

	struct probe *probe = g_atomic_rc_box_new(struct probe);
	*probe = (struct probe){
		.set = set,
		.path = g_strdup(spec->path),
		.function = g_strdup(spec->function),
		.point_name = g_strdup(spec->point_name),
		.point = spec->point,
		.process = spec->scope ? scope_ref(spec->scope) : NULL,
		.is_enabled = true,
		.lock = LOCK_INITIALIZER,
	};
	change_lock_init(&probe->changing);
	if (unleased >= 0)
		probe->lease = file_watcher_take_lease(set->watcher, g_steal_fd(&unleased));
	return probe;
}

/* Overrules any other error, which a file that changes under the parser may have caused. */
static bool refuse_rewritten(GError **error)
{
	g_clear_error(error);
	return refuse(error, EBUSY,
		      "the file was being written or replaced while the probe was made; make it "
		      "again when that is done");
}

static bool make_plan(struct probe *probe, GError **error)
{
	owned(plan) plan = probe->target ? target_plan(probe->target, probe->function,
						       &probe->point, NULL, error)
					 : NULL;

	if (!is_leased_as_parsed(probe->set, probe->lease, plan))
		return refuse_rewritten(error);
	if (plan)
		probe->settings = settings_default(g_steal_pointer(&plan), probe->process);
	return probe->settings.plan;
}

/* Shows the probe to other threads. Takes over the attachment, unless it fails. */
static bool publish(struct probe *probe, struct attachment *attachment, GError **error)
{
	HOLD(probe);

	if (!registry_add(probe->set->registry, probe, error))
		return false;
	attachment->source.layout->probe = probe->number;
	probe->attachment = attachment;
	stream_init(&probe->stream, &attachment->source, probe->set->limits.history);
	probe_announce(probe);
	return true;
}

static bool start(struct probe *probe, GError **error)
{
	CHANGE_SITES(probe, probe->settings.plan);
	struct attachment *attachment = probe_attach(probe, &probe->settings, NULL, error);

	probe->target_watch = target_watch_new(probe->settings.plan, probe->lease);
	if (attachment)
		capture_set_output(attachment->capture, capture_can_count(attachment->capture),
				   true);
	if (attachment && capture_arm(attachment->capture, true, error) && work_commit(error) &&
	    publish(probe, attachment, error))
		return true;
	g_clear_pointer(&attachment, attachment_free);
	return lease_is_broken(probe->lease) && refuse_rewritten(error);
}

bool probe_install(struct probe *probe, struct target *target, GError **error)
{
	struct probe_set *set = probe->set;
	HOLD_CHANGING(probe);

	probe->target = target;
	if (make_plan(probe, error) && start(probe, error)) {
		timeline_add(set->timeline, probe);
		return true;
	}
	if (probe->lease)
		file_watcher_drop_lease(set->watcher, probe->lease);
	registry_release_slot(set->registry);
	return false;
}

/* Takes it out of the kernel and ends its stream. Needs `changing`. */
static void retire(struct probe *probe)
{
	if (!probe->attachment)
		return;

	CHANGE_SITES(probe, probe->settings.plan);
	lock_take(&probe->lock);
	probe->ending = probe_breach(probe) ?: "it is being removed";
	lock_release(&probe->lock);
	probe_disarm(probe, NULL);
	probe_count_missed(probe);
	probe_count_unpaired(probe);

	lock_take(&probe->lock);
	stream_end(&probe->stream);
	struct attachment *attachment = g_steal_pointer(&probe->attachment);
	owned(target_watch) target_watch = g_steal_pointer(&probe->target_watch);
	struct lease *lease = g_steal_pointer(&probe->lease);
	probe_announce(probe);
	lock_release(&probe->lock);

	timeline_remove(probe->set->timeline, probe);
	attachment_free(attachment);
	if (lease)
		file_watcher_drop_lease(probe->set->watcher, lease);
	since_close(probe->set, probe->settings.start);
}

static bool is_written(struct probe *probe)
{
	HOLD(probe);
	return probe->attachment && probe_breach(probe);
}

void probe_retire_if_written(struct probe *probe)
{
	if (!is_written(probe))
		return;

	/* A change that is under way may give it another start. */
	HOLD_CHANGING(probe);
	if (probe_breach(probe))
		retire(probe);
}

bool probe_has_ended(struct probe *probe)
{
	HOLD(probe);
	return probe->ending;
}

void probe_shed_history(struct probe *probe)
{
	if (probe->is_removed && !journal_readers(&probe->stream.journal))
		stream_empty(&probe->stream);
}

/* A reference to a removed probe may be kept for good, and must not keep its files open. */
static void shed_files(struct probe *probe)
{
	struct plan *blank = plan_new(probe->settings.plan->kind);

	blank->args = g_strdup("");
	blank->source = g_strdup("none: the probe has been removed");
	settings_clear(&probe->settings);
	probe->settings = settings_default(blank, NULL);
	g_clear_pointer(&probe->target, target_unref);
	g_clear_pointer(&probe->process, scope_unref);
}

void probe_remove(struct probe *probe)
{
	HOLD_CHANGING(probe);

	if (probe->is_removed)
		return;
	retire(probe);

	HOLD(probe);
	probe->is_removed = true;
	shed_files(probe);
	probe_shed_history(probe);
	registry_remove(probe->set->registry, probe);
}
