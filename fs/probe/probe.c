#include "fs/probe/probe.h"

#include "fs/probe/notice.h"
#include "fs/probe/point_name.h"
#include "fs/probe/pump.h"
#include "fs/probe/watcher.h"
#include "fs/tree/kinds.h"

/* A hit that only the new settings accept looks like a straggler, so the wait must end. */
#define LOOKS_FOR_STRAGGLERS 100
#define PAUSE_BETWEEN_LOOKS_US 5000

/* The rest of the block changes the plan's sites in the kernel. */
#define CHANGE(probe, plan) ENGINE_BATCH((probe)->tree->engine, (plan)->sites->len)

static struct settings settings_copy(const struct settings *settings)
{
	return (struct settings){
		.plan = plan_ref(settings->plan),
		.filter = g_strdup(settings->filter),
		.scope = settings->scope ? scope_ref(settings->scope) : NULL,
		.stack = settings->stack,
	};
}

static void settings_clear(struct settings *settings)
{
	g_clear_pointer(&settings->plan, plan_unref);
	g_clear_pointer(&settings->filter, g_free);
	g_clear_pointer(&settings->scope, scope_unref);
}

struct probe *probe_ref(struct probe *probe)
{
	return g_atomic_rc_box_acquire(probe);
}

static void probe_clear(struct probe *probe)
{
	if (probe->number)
		stream_destroy(&probe->stream);
	settings_clear(&probe->settings);
	g_clear_pointer(&probe->watch, target_watch_unref);
	g_clear_pointer(&probe->target, target_unref);
	g_free(probe->path);
	g_free(probe->function);
	g_free(probe->point_name);
	g_mutex_clear(&probe->changing);
	g_mutex_clear(&probe->inspecting);
}

void probe_unref(struct probe *probe)
{
	g_atomic_rc_box_release_full(probe, (GDestroyNotify)probe_clear);
}

GPtrArray *probes_copy(struct tree *tree)
{
	HOLD(tree);
	GPtrArray *copy = g_ptr_array_new_with_free_func((GDestroyNotify)probe_unref);

	for (unsigned i = 0; i < tree->probes->len; i++)
		g_ptr_array_add(copy, probe_ref(tree->probes->pdata[i]));
	return copy;
}

struct probe *probe_by_number(struct tree *tree, uint64_t number)
{
	for (unsigned i = 0; i < tree->probes->len; i++) {
		struct probe *probe = tree->probes->pdata[i];

		if (probe->number == number)
			return probe;
	}
	return NULL;
}

static struct attachment *open_attachment(const struct probe *probe,
					  const struct settings *settings, const bool *omitted,
					  GError **error)
{
	struct attach_options options = {
		.plan = settings->plan,
		.lease = probe->lease,
		.target = probe->target,
		.point = probe->point_name,
		.probe = probe->number,
		.filter = settings->filter,
		.scope = settings->scope,
		.stack = settings->stack,
		.omitted = omitted,
		.resolver = probe->tree->resolver,
		.notify = notice_from_capture,
		.notify_data = probe->tree,
	};

	return attachment_open(probe->tree->engine, &options, error);
}

static bool disarm(struct probe *probe, GError **error)
{
	struct attachment *attachment = probe->attachment;

	lock_take(&probe->tree->lock);
	calls_suspend(&attachment->source.calls, record_clock());
	lock_release(&probe->tree->lock);
	return !probe->is_enabled || capture_arm(attachment->capture, false, error);
}

static bool take_slot(struct tree *tree, GError **error)
{
	HOLD(tree);

	if (tree->probe_count >= tree->limits.probes)
		return refuse(
			error, ENOSPC,
			"the limit of %zu probes is reached; remove one (probes/ lists them), or "
			"mount with a larger -o max_probes=",
			tree->limits.probes);
	tree->probe_count++;
	return true;
}

static void release_slot(struct tree *tree)
{
	HOLD(tree);
	tree->probe_count--;
}

/* Overrules any other error, which a file that changes under the parser may have caused. */
static bool refuse_rewritten(GError **error)
{
	g_clear_error(error);
	return refuse(error, EBUSY,
		      "the file was being written or replaced while the probe was made; make it "
		      "again when that is done");
}

static bool is_on_leased_file(const struct plan *plan, const struct lease *lease)
{
	struct stat parsed;

	return plan->kind != PLAN_PROGRAM ||
	       (lease && fstat(plan->file, &parsed) == 0 &&
		parsed.st_dev == lease->identity.st_dev && parsed.st_ino == lease->identity.st_ino);
}

/* The lease comes first, so that the file cannot change unnoticed once it has been parsed. */
static bool resolve(struct probe *probe, struct node *holder, GError **error)
{
	struct settings *settings = &probe->settings;

	if (holder->kind->scope && !holder->kind->scope(holder, &settings->scope, error))
		return false;

	int file = holder->kind->file ? holder->kind->file(holder) : -1;
	if (file >= 0)
		probe->lease = watcher_take_lease(probe->tree->watcher, file);
	probe->target = holder->kind->target(holder, error);
	if (probe->target)
		settings->plan =
			target_plan(probe->target, probe->function, &probe->point, NULL, error);
	if ((probe->lease && watcher_finds_broken(probe->tree->watcher, probe->lease)) ||
	    (settings->plan && !is_on_leased_file(settings->plan, probe->lease)))
		return refuse_rewritten(error);
	return settings->plan;
}

/* Takes over the attachment, unless the mount is going away. */
static bool enlist(struct probe *probe, struct attachment *attachment, struct node *folder,
		   const char *name, mode_t type, GError **error)
{
	struct tree *tree = probe->tree;
	HOLD(tree);

	if (tree->is_closing)
		return refuse(error, EBUSY, "probefs is shutting down; mount it again");
	if (lease_is_broken(probe->lease)) /* the janitor may have looked for it already */
		return refuse_rewritten(error);
	probe->number = attachment->source.layout->probe = ++tree->last_number;
	probe->attachment = attachment;
	stream_init(&probe->stream, &attachment->source, tree->limits.history);
	g_ptr_array_add(tree->probes, probe_ref(probe));
	if (type) {
		struct child child = {.kind = type == S_IFREG ? &probe_file_kind
					      : attachment->source.layout->is_call
						      ? &call_folder_kind
						      : &probe_folder_kind};

		probe->node = node_attach(folder, name, &child, probe);
		node_pin(probe->node);
		probe->node->references++;
	}
	pump_add(tree->pump, probe);
	return true;
}

static bool start(struct probe *probe, struct node *folder, const char *name, mode_t type,
		  GError **error)
{
	CHANGE(probe, probe->settings.plan);
	struct attachment *attachment = open_attachment(probe, &probe->settings, NULL, error);

	probe->watch = target_watch_new(probe->settings.plan, probe->lease);
	if (attachment && attachment_arm(attachment, error) &&
	    enlist(probe, attachment, folder, name, type, error))
		return true;
	g_clear_pointer(&attachment, attachment_free);
	return lease_is_broken(probe->lease) && refuse_rewritten(error);
}

struct probe *probe_install(struct node *folder, const char *name, mode_t type, struct node **node,
			    GError **error)
{
	struct node *function = folder->variant == POINT_ENTRY ? folder : folder->parent;
	owned(probe) probe = g_atomic_rc_box_new0(struct probe);

	probe->tree = folder->tree;
	probe->path = node_path(folder, name);
	probe->function = g_strdup(function->name);
	probe->point_name =
		folder == function ? g_strdup(name) : g_strconcat(folder->name, "/", name, NULL);
	probe->settings.filter = g_strdup("");
	probe->is_enabled = true;
	g_mutex_init(&probe->changing);
	g_mutex_init(&probe->inspecting);
	if (!point_name_parse(folder->variant, name, &probe->point, error) ||
	    !take_slot(probe->tree, error))
		return NULL;

	/* Nobody may remove it before its node has been handed over. */
	g_autoptr(GMutexLocker) changing = g_mutex_locker_new(&probe->changing);
	if (!resolve(probe, function->parent, error) || !start(probe, folder, name, type, error)) {
		if (probe->lease)
			watcher_drop_lease(probe->tree->watcher, probe->lease);
		release_slot(probe->tree);
		return NULL;
	}
	if (type)
		*node = probe->node;
	return g_steal_pointer(&probe);
}

static void check_missed(struct probe *probe)
{
	struct unrecorded unrecorded = capture_unrecorded(probe->attachment->capture);

	HOLD(probe->tree);
	probe->records_checked = probe->stream.records;
	if (stream_note_unrecorded(&probe->stream, &unrecorded))
		pump_announce(probe->tree->pump, probe);
}

/* If the answer would have to wait for a large batch, the last one stands. */
static void check_fault(struct probe *probe, bool is_crowded)
{
	if (is_crowded && capture_fault_waits(probe->attachment->capture))
		return;

	const char *fault = probe_fault(probe);
	HOLD(probe->tree);
	probe->fault = fault;
}

bool probe_inspect(struct probe *probe, bool with_fault)
{
	bool is_crowded = engine_is_busy(probe->tree->engine);

	/* Each in a queue would wait for a pause of its own. */
	if (!is_crowded)
		g_mutex_lock(&probe->inspecting);
	else if (!g_mutex_trylock(&probe->inspecting))
		return false;

	bool is_unchanging = g_mutex_trylock(&probe->changing);
	if (is_unchanging && probe->attachment) {
		if (with_fault)
			check_fault(probe, is_crowded);
		check_missed(probe);
	}
	if (is_unchanging)
		g_mutex_unlock(&probe->changing);
	g_mutex_unlock(&probe->inspecting);
	return is_unchanging;
}

void probe_retire(struct probe *probe)
{
	struct tree *tree = probe->tree;

	if (!probe->attachment)
		return;

	CHANGE(probe, probe->settings.plan);
	lock_take(&tree->lock);
	probe->ending =
		lease_is_broken(probe->lease) ? probe->lease->breach : "it is being removed";
	lock_release(&tree->lock);
	disarm(probe, NULL);

	/* Only an empty ring shows what was skipped in it. */
	lock_take(&tree->lock);
	stream_catch_up(&probe->stream);
	lock_release(&tree->lock);
	check_missed(probe);

	lock_take(&tree->lock);
	stream_end(&probe->stream);
	struct attachment *attachment = g_steal_pointer(&probe->attachment);
	owned(target_watch) watch = g_steal_pointer(&probe->watch);
	struct lease *lease = g_steal_pointer(&probe->lease);
	pump_drop(tree->pump, probe);
	lock_release(&tree->lock);

	attachment_free(attachment);
	if (lease)
		watcher_drop_lease(tree->watcher, lease);
}

void probe_shed_history(struct probe *probe)
{
	if (probe->is_removed && !journal_readers(&probe->stream.journal))
		stream_empty(&probe->stream);
}

/* The kernel may keep a removed probe's node for good, as it does after a read that outlived it. */
static void shed_files(struct probe *probe)
{
	struct plan *blank = plan_new(probe->settings.plan->kind);

	blank->args = g_strdup("");
	blank->source = g_strdup("none: the probe has been removed");
	settings_clear(&probe->settings);
	probe->settings = (struct settings){.plan = blank, .filter = g_strdup("")};
	g_clear_pointer(&probe->target, target_unref);
}

void probe_remove(struct probe *probe)
{
	g_autoptr(GMutexLocker) changing = g_mutex_locker_new(&probe->changing);
	struct tree *tree = probe->tree;

	probe_retire(probe);

	HOLD(tree);
	if (!g_ptr_array_remove(tree->probes, probe))
		return;
	tree->probe_count--;
	probe->is_removed = true;
	shed_files(probe);
	probe_shed_history(probe);
	if (probe->node) {
		node_unpin(probe->node);
		node_detach(probe->node);
		node_unref(g_steal_pointer(&probe->node), 1);
	}
	probe_unref(probe);
}

static void cut_over(struct probe *probe)
{
	HOLD(probe->tree);

	stream_cut(&probe->stream);
	for (int left = LOOKS_FOR_STRAGGLERS; stream_awaits_stragglers(&probe->stream, !left);
	     left--) {
		pump_announce(probe->tree->pump, probe);
		lock_release(&probe->tree->lock);
		g_usleep(PAUSE_BETWEEN_LOOKS_US);
		lock_take(&probe->tree->lock);
	}
	pump_announce(probe->tree->pump, probe);
}

/* Returns the attachment that is left unused: the old one, or on failure the successor. */
static struct attachment *hand_over(struct probe *probe, struct attachment *successor,
				    GError **error)
{
	struct tree *tree = probe->tree;

	lock_take(&tree->lock);
	stream_begin_change(&probe->stream, &successor->source);
	pump_announce(tree->pump, probe);
	lock_release(&tree->lock);

	if (!probe->is_enabled || attachment_arm(successor, error)) {
		cut_over(probe);
		check_missed(probe);
		disarm(probe, NULL);
	}

	HOLD(tree);
	struct attachment *unused = successor;
	if (stream_finish_change(&probe->stream)) {
		unused = probe->attachment;
		probe->attachment = successor;
		probe->fault = NULL;
	}
	pump_announce(tree->pump, probe);
	return unused;
}

bool probe_check_alive(const struct probe *probe, GError **error)
{
	return (probe->attachment && !lease_is_broken(probe->lease)) ||
	       refuse(error, ENOENT,
		      "this probe has been removed, or its file rewritten; make it again");
}

static bool replace_attachment(struct probe *probe, const struct settings *settings,
			       const bool *omitted, GError **error)
{
	CHANGE(probe, settings->plan);
	struct attachment *successor = open_attachment(probe, settings, omitted, error);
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

	HOLD(probe->tree);
	struct settings old = probe->settings;
	probe->settings = settings_copy(settings);
	settings_clear(&old);
	stream_clear(&probe->stream);
	return true;
}

void probe_take_out(struct probe *probe, const bool *omitted)
{
	CHANGE(probe, probe->settings.plan);
	const struct plan *plan = probe->settings.plan;
	bool keeps_some = memchr(omitted, false, plan->sites->len) &&
			  replace_attachment(probe, &probe->settings, omitted, NULL);
	g_autofree char *calls = plan_describe_omitted(plan, keeps_some ? omitted : NULL);

	if (!keeps_some)
		disarm(probe, NULL);

	HOLD(probe->tree);
	struct attachment *attachment = probe->attachment;
	attachment->is_taken_out = !keeps_some;
	g_free(attachment->unseen);
	attachment->unseen = g_strdup_printf(
		"hits that give no event took over %zu%% of a CPU, so sites were taken out. No "
		"longer seen: %s; write 1 to enable to put them back, or mount with a larger -o "
		"max_overhead=",
		probe->tree->limits.overhead, calls);
	stream_add_notice(&probe->stream, attachment->unseen);
	pump_announce(probe->tree->pump, probe);
}

const char *probe_fault(const struct probe *probe)
{
	struct capture *capture = probe->attachment->capture;

	return probe->is_enabled ? capture_fault(capture) : NULL;
}

static void set_enabled(struct probe *probe, bool on)
{
	HOLD(probe->tree);

	probe->is_enabled = on;
	probe->fault = NULL;
	pump_catch_up(probe->tree->pump, probe);
	if (on)
		calls_resume(&probe->attachment->source.calls);
}

bool probe_enable(struct probe *probe, bool on, GError **error)
{
	CHANGE(probe, probe->settings.plan);

	if (!on) {
		bool is_off = disarm(probe, error);

		check_missed(probe);
		set_enabled(probe, !is_off);
		return is_off;
	}

	bool was_enabled = probe->is_enabled;
	if (!was_enabled)
		set_enabled(probe, true);

	/* If another tool or the overhead guard has been at its sites, it is installed afresh. */
	struct attachment *attachment = probe->attachment;
	if ((!attachment->unseen && (was_enabled || attachment_arm(attachment, NULL)) &&
	     !probe_fault(probe)) ||
	    probe_renew(probe, error))
		return true;
	set_enabled(probe, was_enabled);
	return false;
}
