/*
 * Every mount makes these trials, so none attaches a program: that would wait for the kernel's
 * mutex on probes, which a neighbour can hold for a minute, and detaching waits for RCU.
 */
#include "fs/engine/bpf/features.h"

#include "fs/engine/bpf/load.h"
#include "fs/engine/bpf/map.h"
#include "fs/engine/bpf/permission.h"
#include "fs/system/kernel_error.h"

#include <bpf/bpf.h>
#include <sys/syscall.h>

/* BPF_TRACE_UPROBE_MULTI and its part of union bpf_attr, which older headers lack. */
#define ATTACH_UPROBE_MULTI 48

struct uprobe_multi_request {
	uint32_t program, target, attach_type, flags;
	uint64_t path, offsets, semaphores, cookies;
	uint32_t count, uprobe_flags;
};

/* A kprobe's program that only returns. Sets errno. */
static int load_empty(unsigned attach_type)
{
	const struct bpf_insn instructions[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
						{.code = BPF_JMP | BPF_EXIT}};
	struct bpf_prog_load_opts options = {.sz = sizeof(options),
					     .expected_attach_type = attach_type};

	return bpf_prog_load(BPF_PROG_TYPE_KPROBE, object_name(), "", instructions,
			     G_N_ELEMENTS(instructions), &options);
}

static bool check_programs(GError **error)
{
	owned_fd program = load_empty(0);

	if (program >= 0)
		return true;
	if (errno == ENOSYS)
		return refuse(
			error, EOPNOTSUPP,
			"there is no bpf system call; the kernel needs CONFIG_BPF_SYSCALL, and "
			"a container's seccomp filter has to allow it");
	if (errno == EINVAL)
		return refuse(error, EOPNOTSUPP,
			      "this kernel cannot run BPF programs at probes; it needs "
			      "CONFIG_BPF_EVENTS");
	return refuse_from_bpf(error, errno, "load a BPF program");
}

static bool check_ring_buffers(GError **error)
{
	owned_fd ring =
		bpf_map_create(BPF_MAP_TYPE_RINGBUF, object_name(), 0, 0, getpagesize(), NULL);

	if (ring < 0 && errno == EINVAL)
		return refuse(error, EOPNOTSUPP,
			      "this kernel has no BPF ring buffers; use Linux 5.10 or later");
	return ring >= 0 || refuse_from_bpf(error, errno, "make a BPF ring buffer");
}

/* For a helper that takes a buffer, its size and the address to read. */
static bool can_read_with(enum bpf_func_id helper, bool is_sleepable)
{
	owned(code) code = code_new();

	emit_address(code, R1, R10, -8);
	emit_constant(code, R2, 8);
	emit_constant(code, R3, 0);
	emit_call(code, helper);
	emit_return(code, 0);
	return program_would_load(code, BPF_PROG_TYPE_KPROBE, is_sleepable);
}

/* Lockdown in confidentiality mode takes the helper away. */
static bool check_kernel_reads(GError **error)
{
	return can_read_with(BPF_FUNC_probe_read_kernel, false) ||
	       refuse_from_kernel(error, errno == EINVAL ? EPERM : errno,
				  "read the kernel's memory with BPF");
}

static bool has_get_func_ip(void)
{
	owned(code) code = code_new();

	emit_call(code, BPF_FUNC_get_func_ip);
	emit_return(code, 0);
	return program_would_load(code, BPF_PROG_TYPE_KPROBE, false);
}

/* A kernel that has such links gets as far as to find that a folder is not a program. */
static bool has_uprobe_multi(void)
{
	owned_fd program = load_empty(ATTACH_UPROBE_MULTI);
	uint64_t offset = 0;
	struct uprobe_multi_request request = {
		.program = program,
		.attach_type = ATTACH_UPROBE_MULTI,
		.path = (uintptr_t) "/",
		.offsets = (uintptr_t)&offset,
		.count = 1,
	};

	return program >= 0 && syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request)) < 0 &&
	       errno == EBADF;
}

bool features_detect(struct features *features, GError **error)
{
	memlock_raise();
	if (!check_programs(error) || !check_ring_buffers(error) || !check_kernel_reads(error))
		return false;
	features->has_sleepable_uprobes = can_read_with(BPF_FUNC_copy_from_user, true);
	features->has_function_address = has_get_func_ip();

	/*
	 * At a uprobe the helper loads all the same, and gives 0 until Linux 6.6. Links for many
	 * uprobes came in that release, and are built on the change that mended it.
	 */
	features->has_uprobe_address = features->has_function_address && has_uprobe_multi();
	return true;
}
