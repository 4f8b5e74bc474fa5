#include "fs/engine/timer/skips.h"

#include "fs/engine/bpf/map.h"
#include "fs/system/kernel_error.h"

#include <bpf/bpf.h>
#include <stddef.h>
#include <string.h>

#define CACHE_LINE 128
#define MOST_MARKS 8

/*
 * In struct perf_event, the attributes are followed by one word of three 16-bit sizes, and then by
 * the hrtimer. For our events the sizes are 0, 0 and 8.
 */
#define SIZES UINT64_C(0x800000000)

#define WORD (-8) /* on the stack */

/* The kernel takes these threads for idle while they cool a CPU. */
static const char cooling_threads[][sizeof(uint64_t) + 1] = {"idle_inj", "kidle_in"};

struct skips {
	uint64_t tag;	   /* in the events' config1, which a cpu-clock does not use */
	int tag_offset;	   /* from the hrtimer */
	struct map *marks; /* for each CPU, the runs since the latest tick was looked at */
	unsigned cpus;
	int link;
};

/* The kernel answers a size that is too small with its own. */
static int size_of_attributes(void)
{
	struct perf_event_attr attributes = {.size = 1};

	perf_open(&attributes, 0, -1, 0);
	return (int)attributes.size;
}

struct skips *skips_new(const struct engine *engine, struct perf_event_attr *attributes,
			GError **error)
{
	struct map *marks = map_new_shared("marks", (size_t)engine->cpus * CACHE_LINE, error);

	if (!marks)
		return NULL;

	struct skips *skips = g_new(struct skips, 1);
	*skips = (struct skips){
		.tag = (uint64_t)g_random_int() << 32 | g_random_int(),
		.tag_offset = (int)offsetof(struct perf_event_attr, config1) -
			      size_of_attributes() - (int)sizeof(SIZES),
		.marks = marks,
		.cpus = engine->cpus,
		.link = -1,
	};
	attributes->config1 = skips->tag;
	return skips;
}

void skips_free(struct skips *skips)
{
	map_free(skips->marks);
	g_free(skips);
}

/* R1 = the address of this CPU's marks, and R0 = their number. */
static void emit_find_marks(struct code *code, const struct skips *skips, struct label impossible)
{
	emit_call(code, BPF_FUNC_get_smp_processor_id);
	emit_branch_constant(code, BPF_JGE, R0, (int32_t)skips->cpus, impossible);
	emit_alu_constant(code, BPF_MUL, R0, CACHE_LINE);
	emit_shared(code, R1, skips->marks, 0);
	emit_alu(code, BPF_ADD, R1, R0);
	emit_load(code, sizeof(uint64_t), R0, R1, 0);
}

void emit_mark_run(struct code *code, const struct skips *skips)
{
	struct label done = code_label(code);

	code_comment(code, "tell the counting program that this tick was not skipped");
	emit_find_marks(code, skips, done);
	emit_alu_constant(code, BPF_ADD, R0, 1);
	emit_store(code, sizeof(uint64_t), R1, 0, R0);
	code_place(code, done);
}

/* R6 holds the hrtimer. A read that fails gives 0. */
static void emit_unless_word(struct code *code, int offset, uint64_t expected, struct label target)
{
	emit_address(code, R1, R10, WORD);
	emit_constant(code, R2, sizeof(uint64_t));
	emit_address(code, R3, R6, offset);
	emit_call(code, BPF_FUNC_probe_read_kernel);
	emit_load(code, sizeof(uint64_t), R0, R10, WORD);
	emit_constant(code, R1, expected);
	emit_branch(code, BPF_JNE, R0, R1, target);
}

static void emit_if_idle(struct code *code, struct label target)
{
	emit_call(code, BPF_FUNC_get_current_pid_tgid);
	emit_branch_constant(code, BPF_JEQ, R0, 0, target);
	emit_address(code, R1, R10, 2 * WORD);
	emit_constant(code, R2, 2 * sizeof(uint64_t));
	emit_call(code, BPF_FUNC_get_current_comm);
	emit_load(code, sizeof(uint64_t), R0, R10, 2 * WORD);
	for (size_t i = 0; i < G_N_ELEMENTS(cooling_threads); i++) {
		uint64_t beginning;

		memcpy(&beginning, cooling_threads[i], sizeof(beginning));
		emit_constant(code, R1, beginning);
		emit_branch(code, BPF_JEQ, R0, R1, target);
	}
}

void emit_unless_skipped(struct code *code, const struct skips *skips, struct label target)
{
	emit_load(code, sizeof(uint64_t), R6, R1, 0);
	emit_unless_word(code, skips->tag_offset, skips->tag, target);
	emit_unless_word(code, -(int)sizeof(SIZES), SIZES, target);
	emit_find_marks(code, skips, target);
	emit_store_constant(code, sizeof(uint64_t), R1, 0, 0);
	emit_branch_constant(code, BPF_JNE, R0, 0, target);
	emit_if_idle(code, target);
}

bool skips_attach(struct skips *skips, int program, GError **error)
{
	skips->link = bpf_raw_tracepoint_open("hrtimer_expire_exit", program);
	return skips->link >= 0 || refuse_from_kernel(error, errno, "count a timer's ticks");
}

void skips_detach(struct skips *skips)
{
	owned_close(&skips->link);
	skips->link = -1;
}

bool skips_go_unseen(const struct skips *skips)
{
	for (size_t cpu = 0; cpu < skips->cpus; cpu++)
		if (*(const _Atomic uint64_t *)(skips->marks->memory + cpu * CACHE_LINE) >
		    MOST_MARKS)
			return true;
	return false;
}
