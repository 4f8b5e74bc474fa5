#include "tests/differential/rig.h"

#include "fs/engine/bpf/load.h"

#include <bpf/bpf.h>
#include <sys/resource.h>

void give_up(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_printerr("%s\n", g_strdup_vprintf(format, arguments));
	va_end(arguments);
	exit(1);
}

/* The kernel runs these two on request, and lets them call the helpers of a probe's program. */
static enum bpf_prog_type type_of(bool is_sleepable)
{
	return is_sleepable ? BPF_PROG_TYPE_SYSCALL : BPF_PROG_TYPE_RAW_TRACEPOINT;
}

static struct map *share(const char *name, size_t size)
{
	GError *error = NULL;
	struct map *map = map_new_shared(name, size, &error);

	if (!map)
		give_up("%s", error->message);
	return map;
}

static bool has_atomics(const struct rig *rig)
{
	owned(code) code = rig_code(rig);

	emit_constant(code, R0, 0);
	emit_compare_and_swap(code, SCRATCH, 0, R0);
	emit_return(code, 0);
	return program_would_load(code, type_of(false), false);
}

struct rig *rig_new(void)
{
	struct rig *rig = g_new(struct rig, 1);
	owned(code) nothing = code_new();

	setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
	rig->scratch_map = share("scratch", sizeof(struct scratch));
	rig->inputs_map = share("inputs", sizeof(struct rig_inputs));
	rig->scratch = (struct scratch *)rig->scratch_map->memory;
	rig->inputs = (struct rig_inputs *)rig->inputs_map->memory;
	emit_return(nothing, 0);
	rig->can_sleep = program_would_load(nothing, type_of(true), true);
	rig->has_atomics = has_atomics(rig);
	return rig;
}

void rig_free(struct rig *rig)
{
	map_free(rig->scratch_map);
	map_free(rig->inputs_map);
	g_free(rig);
}

struct code *rig_code(const struct rig *rig)
{
	struct code *code = code_new();

	emit_shared(code, CONTEXT, rig->inputs_map, 0);
	emit_shared(code, SCRATCH, rig->scratch_map, 0);
	return code;
}

void emit_result(struct code *code, unsigned index)
{
	int result = offsetof(struct rig_inputs, results) + index * sizeof(struct rig_result);

	emit_store_constant(code, 8, CONTEXT, result + offsetof(struct rig_result, is_reached), 1);
	emit_store(code, 8, CONTEXT, result + offsetof(struct rig_result, number), R0);
}

int rig_load(struct code *code, bool is_sleepable, const char *what)
{
	GError *error = NULL;

	emit_return(code, 0);

	int program = program_load(code, "test", type_of(is_sleepable), is_sleepable, &error);
	if (program < 0)
		give_up("%s\n%s", what, error->message);
	return program;
}

void rig_run(const struct rig *rig, int program)
{
	struct bpf_test_run_opts options = {.sz = sizeof(options)};

	memset(rig->inputs->results, 0, sizeof(rig->inputs->results));
	if (bpf_prog_test_run_opts(program, &options) < 0)
		give_up("the kernel does not run the program: %s", g_strerror(errno));
}
