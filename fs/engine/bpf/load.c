#include "fs/engine/bpf/load.h"

#include "fs/engine/bpf/map.h"
#include "fs/engine/bpf/permission.h"

#include <bpf/bpf.h>

/* The helpers that read memory are only for programs under a licence that the GPL can take in. */
#define LICENCE "Dual MIT/GPL"

/* Before Linux 6.4 a log that is too short keeps its beginning, and it is the end that tells. */
#define LOG_SIZE (16 * 1024 * 1024 - 1)
#define LAST_LINES 3

/* Sets errno. `log` is NULL, or has LOG_SIZE bytes. */
static int load(const GArray *assembled, enum bpf_prog_type type, bool is_sleepable, char *log)
{
	g_autofree struct bpf_insn *bits = g_new(struct bpf_insn, assembled->len);
	struct bpf_prog_load_opts options = {
		.sz = sizeof(options),
		.prog_flags = is_sleepable ? BPF_F_SLEEPABLE : 0,
	};

	if (log) {
		options.log_level = 1;
		options.log_size = LOG_SIZE;
		options.log_buf = log;
	}
	for (unsigned i = 0; i < assembled->len; i++)
		bits[i] = g_array_index(assembled, struct code_line, i).bits;
	return bpf_prog_load(type, object_name(), LICENCE, bits, assembled->len, &options);
}

/* As one line, without the figures that end every log. Empty if the verifier had no complaint. */
static char *last_words(char *log)
{
	char *figures = g_strrstr(log, "processed ");

	if (figures)
		*figures = '\0';

	char *start = log + strlen(g_strchomp(log));
	for (unsigned lines = 0; start > log; start--)
		if (start[-1] == '\n' && ++lines == LAST_LINES)
			break;

	g_auto(GStrv) lines = g_strsplit(start, "\n", 0);
	return g_strjoinv(" | ", lines);
}

int program_load(const struct code *code, const char *name, enum bpf_prog_type type,
		 bool is_sleepable, GError **error)
{
	g_autoptr(GArray) assembled = code_assemble(code, error);

	if (!assembled)
		return -1;

	int program = load(assembled, type, is_sleepable, NULL);
	int cause = errno;
	if (program >= 0)
		return program;
	if (cause == EPERM || cause == ENOMEM || cause == EMFILE || cause == ENFILE) {
		refuse_from_bpf(error, cause, "load the BPF program for %s", name);
		return -1;
	}

	g_autofree char *log = g_malloc0(LOG_SIZE);
	program = load(assembled, type, is_sleepable, log);
	if (program >= 0)
		return program;

	g_autofree char *words = last_words(log);
	refuse(error, EIO,
	       "the kernel's verifier rejects this probe's BPF program, which is a bug in probefs; "
	       "please report it with these last words: %s",
	       *words ? words : g_strerror(cause));
	return -1;
}

static struct bpf_prog_info program_info(int program)
{
	struct bpf_prog_info about = {0};
	uint32_t size = sizeof(about);

	bpf_obj_get_info_by_fd(program, &about, &size);
	return about;
}

unsigned program_id(int program)
{
	return program_info(program).id;
}

uint64_t program_skips(int program)
{
	return program_info(program).recursion_misses;
}

bool program_would_load(const struct code *code, enum bpf_prog_type type, bool is_sleepable)
{
	g_autoptr(GArray) assembled = code_assemble(code, NULL);
	owned_fd program = assembled ? load(assembled, type, is_sleepable, NULL) : -1;

	return program >= 0;
}
