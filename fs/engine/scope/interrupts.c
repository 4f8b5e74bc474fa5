#include "fs/engine/scope/interrupts.h"

#include "fs/engine/bpf/load.h"
#include "fs/engine/bpf/map.h"
#include "fs/engine/common/perf_open.h"
#include "fs/system/comm.h"
#include "fs/system/kernel_error.h"

#include <sched.h>
#include <sys/ioctl.h>

/*
 * preempt_count has a byte for preemption and one for softirqs; in the newest kernels a third for
 * disabled interrupts; and then four bits that count hardirqs, with those for NMIs above them.
 */
#define SERVING_SOFTIRQ 0x100
#define SOFTIRQ_BITS 0xff00
#define HARDIRQ_WIDTH 4
static const unsigned hardirq_shifts[] = {16, 24};

/* On x86 its top bit, of 32 or 64, is set unless a switch is due. */
#define NO_SWITCH_DUE 0x80000000U

#define PIECE 4096
#define WINDOW (8 * PIECE)
#define MOST_WINDOWS 15
#define TASK_BYTES 128
#define LEAST_ROUNDS 2
#define MOST_ROUNDS 8
#define TIMER_PERIOD_NS 1000000
#define PATIENCE_US (20 * G_TIME_SPAN_SECOND)

struct interrupts {
	struct map *per_cpu; /* its element is at one distance from each of a CPU's variables */
	bool is_per_cpu;
	uint64_t offset; /* from that element, or else from the task */
	unsigned shift;	 /* of the count of hardirqs; 0 if nothing was found */
};

/* Shared with the trial's program, which fills it in once whenever `is_taken` is cleared. */
struct snapshot {
	uint64_t window; /* where `words` are to come from; 0 for the start of the task */
	_Atomic uint64_t is_taken;
	uint64_t registers; /* at a switch, these are among the CPU's variables */
	uint64_t element;   /* of `per_cpu` */
	uint32_t words[WINDOW / sizeof(uint32_t)];
};

#define IN_SNAPSHOT(member) ((int)offsetof(struct snapshot, member))

struct context_trial {
	struct interrupts *interrupts;
	struct map *shared;
	int program;
	int switches; /* these two are perf events */
	int timer;
	uint64_t anchor; /* one of the CPU's variables */
	int failure;	 /* an errno, or 0 */
};

struct suspect {
	unsigned word;
	unsigned shift;
};

/* Into R0, as a number: the verifier allows no pointer to leave its element. */
static void emit_element(struct code *code, const struct map *per_cpu, struct label failed)
{
	emit_store_constant(code, sizeof(uint32_t), R10, -8, 0);
	emit_map(code, R1, per_cpu);
	emit_address(code, R2, R10, -8);
	emit_call(code, BPF_FUNC_map_lookup_elem);
	emit_branch_constant(code, BPF_JEQ, R0, 0, failed);
	emit_store(code, sizeof(uint64_t), R0, 0, R0);
	emit_load(code, sizeof(uint64_t), R0, R0, 0);
}

/* From R3 to the snapshot at R7. */
static void emit_copy(struct code *code, int to, unsigned size)
{
	emit_address(code, R1, R7, to);
	emit_constant(code, R2, size);
	emit_call(code, BPF_FUNC_probe_read_kernel);
}

static int load_trial(const struct map *shared, const struct map *per_cpu, GError **error)
{
	owned(code) code = code_new();
	struct label window = code_label(code), taken = code_label(code), end = code_label(code);

	emit_shared(code, R7, shared, 0);
	emit_load(code, sizeof(uint64_t), R0, R7, IN_SNAPSHOT(is_taken));
	emit_branch_constant(code, BPF_JNE, R0, 0, end);
	emit_move(code, R3, R1); /* the real context begins with a pointer to the registers */
	emit_copy(code, IN_SNAPSHOT(registers), sizeof(uint64_t));
	emit_element(code, per_cpu, end);
	emit_store(code, sizeof(uint64_t), R7, IN_SNAPSHOT(element), R0);
	emit_load(code, sizeof(uint64_t), R8, R7, IN_SNAPSHOT(window));
	emit_branch_constant(code, BPF_JNE, R8, 0, window);
	emit_call(code, BPF_FUNC_get_current_task);
	emit_move(code, R3, R0);
	emit_copy(code, IN_SNAPSHOT(words), TASK_BYTES);
	emit_jump(code, taken);

	code_place(code, window);
	for (int at = 0; at < WINDOW; at += PIECE) {
		emit_address(code, R3, R8, at);
		emit_copy(code, IN_SNAPSHOT(words) + at, PIECE);
	}
	code_place(code, taken);
	emit_store_constant(code, sizeof(uint64_t), R7, IN_SNAPSHOT(is_taken), 1);
	code_place(code, end);
	emit_return(code, 0);
	return program_load(code, "trial", BPF_PROG_TYPE_PERF_EVENT, false, error);
}

static struct snapshot *snapshot_of(const struct context_trial *trial)
{
	return (struct snapshot *)trial->shared->memory;
}

/* The timer counts only if it interrupts user code, so this thread then spins. */
static bool take_snapshot(struct context_trial *trial, int event)
{
	struct snapshot *snapshot = snapshot_of(trial);
	int64_t deadline = g_get_monotonic_time() + PATIENCE_US;

	snapshot->is_taken = false;
	ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
	while (!snapshot->is_taken && g_get_monotonic_time() < deadline) {
		if (event == trial->switches)
			g_usleep(100);
		for (int i = 0; i < 10000 && !snapshot->is_taken; i++)
			continue;
	}
	ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
	if (!snapshot->is_taken)
		trial->failure = ETIMEDOUT;
	return !trial->failure;
}

static bool looks_right(const struct snapshot *snapshot, struct suspect suspect, bool in_timer)
{
	const uint32_t *word = &snapshot->words[suspect.word];
	uint32_t context = *word & ~NO_SWITCH_DUE & (~0U << suspect.shift | SOFTIRQ_BITS);

	if (in_timer)
		return context == 1U << suspect.shift;
	return !context && (!snapshot->window || (word[0] & NO_SWITCH_DUE) ||
			    (suspect.word % 2 == 0 && word[1] == NO_SWITCH_DUE));
}

/* Takes a snapshot, and keeps the suspects that it bears out. */
static void sift(struct context_trial *trial, GArray *suspects, bool in_timer)
{
	unsigned kept = 0;

	if (suspects->len && take_snapshot(trial, in_timer ? trial->timer : trial->switches)) {
		struct suspect *all = (struct suspect *)suspects->data;

		for (unsigned i = 0; i < suspects->len; i++)
			if (looks_right(snapshot_of(trial), all[i], in_timer))
				all[kept++] = all[i];
		if (!in_timer)
			trial->anchor = snapshot_of(trial)->registers;
	}
	g_array_set_size(suspects, kept);
}

static bool search_window(struct context_trial *trial, uint64_t window)
{
	g_autoptr(GArray) suspects = g_array_new(FALSE, FALSE, sizeof(struct suspect));

	for (unsigned word = 0; word < (window ? WINDOW : TASK_BYTES) / sizeof(uint32_t); word++)
		for (unsigned i = 0; i < G_N_ELEMENTS(hardirq_shifts); i++)
			g_array_append_vals(suspects, &(struct suspect){word, hardirq_shifts[i]},
					    1);
	snapshot_of(trial)->window = window;
	for (int round = 0; round < (suspects->len > 1 ? MOST_ROUNDS : LEAST_ROUNDS); round++) {
		sift(trial, suspects, false);
		sift(trial, suspects, true);
	}
	if (suspects->len != 1)
		return false;

	struct suspect found = g_array_index(suspects, struct suspect, 0);
	struct interrupts *interrupts = trial->interrupts;
	interrupts->is_per_cpu = window;
	interrupts->offset =
		found.word * sizeof(uint32_t) + (window ? window - snapshot_of(trial)->element : 0);
	interrupts->shift = found.shift;
	return true;
}

/* From the anchor outwards, so as to stay among the CPU's variables. */
static void search(struct context_trial *trial)
{
	bool is_found = search_window(trial, 0);

	for (int i = 0; i < MOST_WINDOWS && !is_found && !trial->failure; i++) {
		int64_t step = i % 2 ? -(i + 1) / 2 : i / 2;

		is_found = search_window(trial, (trial->anchor & -(uint64_t)PIECE) - WINDOW / 2 +
							step * WINDOW);
	}
}

/* Sets errno. */
static int open_event(int program, int cpu, enum perf_sw_ids what)
{
	bool is_timer = what == PERF_COUNT_SW_CPU_CLOCK;
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = PERF_TYPE_SOFTWARE,
		.config = what,
		.sample_period = is_timer ? TIMER_PERIOD_NS : 1,
		.exclude_kernel = is_timer,
		.disabled = 1,
	};
	owned_fd event = perf_open(&attributes, -1, cpu, 0);

	return event < 0 || ioctl(event, PERF_EVENT_IOC_SET_BPF, program) < 0 ? -1
									      : g_steal_fd(&event);
}

/* Returns the CPU; or -1, and sets errno. */
static int stay_on_this_cpu(void)
{
	int cpu = sched_getcpu();

	if (cpu < 0)
		return -1;

	g_autofree cpu_set_t *only = g_malloc0(CPU_ALLOC_SIZE(cpu + 1));
	CPU_SET_S(cpu, CPU_ALLOC_SIZE(cpu + 1), only);
	return sched_setaffinity(0, CPU_ALLOC_SIZE(cpu + 1), only) < 0 ? -1 : cpu;
}

/* In a thread of its own, which can be tied to a CPU. */
static gpointer run_trial(gpointer data)
{
	struct context_trial *trial = data;
	int cpu = stay_on_this_cpu();
	owned_fd switches =
		cpu < 0 ? -1 : open_event(trial->program, cpu, PERF_COUNT_SW_CONTEXT_SWITCHES);
	owned_fd timer =
		switches < 0 ? -1 : open_event(trial->program, cpu, PERF_COUNT_SW_CPU_CLOCK);

	trial->switches = switches;
	trial->timer = timer;
	if (timer < 0)
		trial->failure = errno;
	else
		search(trial);
	return NULL;
}

struct interrupts *interrupts_new(GError **error)
{
	struct map_shape one_word = {BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(uint32_t), sizeof(uint64_t),
				     1, 0};
	struct map *per_cpu = map_new("per_cpu", one_word, error);

	if (!per_cpu)
		return NULL;

	owned(interrupts) interrupts = g_new(struct interrupts, 1);
	*interrupts = (struct interrupts){.per_cpu = per_cpu};

	owned(map) shared = map_new_shared("trial", sizeof(struct snapshot), error);
	owned_fd program = shared ? load_trial(shared, per_cpu, error) : -1;
	if (program < 0)
		return NULL;

	struct context_trial trial = {
		.interrupts = interrupts, .shared = shared, .program = program};
	GThread *thread = g_thread_try_new(DAEMON_COMM, run_trial, &trial, NULL);
	if (thread)
		g_thread_join(thread);
	if (thread && !trial.failure)
		return g_steal_pointer(&interrupts);
	refuse_from_kernel(error, thread ? trial.failure : EAGAIN,
			   "learn to tell interrupts from probefs's own work");
	return NULL;
}

void interrupts_free(struct interrupts *interrupts)
{
	map_free(interrupts->per_cpu);
	g_free(interrupts);
}

bool interrupts_are_known(const struct interrupts *interrupts)
{
	return interrupts->shift;
}

/* Into R0. */
static void emit_preempt_count(struct code *code, const struct interrupts *interrupts,
			       struct label failed)
{
	if (interrupts->is_per_cpu)
		emit_element(code, interrupts->per_cpu, failed);
	else
		emit_call(code, BPF_FUNC_get_current_task);
	emit_constant(code, R3, interrupts->offset);
	emit_alu(code, BPF_ADD, R3, R0);
	emit_address(code, R1, R10, -8);
	emit_constant(code, R2, sizeof(uint32_t));
	emit_call(code, BPF_FUNC_probe_read_kernel);
	emit_load(code, sizeof(uint32_t), R0, R10, -8);
}

/* By the count in R0, which it spoils with R1. */
static void emit_if_in_hardirq(struct code *code, const struct interrupts *interrupts,
			       enum plan_kind kind, struct label target)
{
	emit_alu_constant(code, BPF_AND, R0, (int32_t)~NO_SWITCH_DUE);
	emit_alu_constant(code, BPF_RSH, R0, (int32_t)interrupts->shift);

	/* An NMI counts as a hardirq too, and x86 takes a kprobe's breakpoint as an NMI. */
	emit_move(code, R1, R0);
	emit_alu_constant(code, BPF_RSH, R1, HARDIRQ_WIDTH);
	emit_alu_constant(code, BPF_AND, R0, (1 << HARDIRQ_WIDTH) - 1);
	if (kind == PLAN_KERNEL)
		emit_branch(code, BPF_JGT, R0, R1, target);
	else
		emit_branch_constant(code, BPF_JNE, R0, 0, target);
}

void emit_if_in_interrupt(struct code *code, const struct interrupts *interrupts,
			  enum plan_kind kind, struct label target)
{
	if (!interrupts_are_known(interrupts))
		return;

	struct label in_thread = code_label(code);
	emit_preempt_count(code, interrupts, in_thread);
	emit_branch_constant(code, BPF_JSET, R0, SERVING_SOFTIRQ, target);
	emit_if_in_hardirq(code, interrupts, kind, target);
	code_place(code, in_thread);
}

void emit_kind_of_interrupt(struct code *code, const struct interrupts *interrupts)
{
	struct label in_thread = code_label(code), done = code_label(code);

	if (interrupts_are_known(interrupts)) {
		emit_preempt_count(code, interrupts, in_thread);
		emit_move(code, R2, R0);
		emit_constant(code, R3, 2);
		emit_if_in_hardirq(code, interrupts, PLAN_KERNEL, done);
		emit_constant(code, R3, 1);
		emit_branch_constant(code, BPF_JSET, R2, SERVING_SOFTIRQ, done);
	}
	code_place(code, in_thread);
	emit_constant(code, R3, 0);
	code_place(code, done);
	emit_move(code, R0, R3);
}
