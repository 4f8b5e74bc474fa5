#include "fs/engine/scope/members.h"

#include "fs/engine/bpf/load.h"
#include "fs/engine/bpf/map.h"
#include "fs/engine/scope/task_ids.h"
#include "fs/system/kernel_error.h"

#include <bpf/bpf.h>
#include <sched.h>

/* PID_MAX_LIMIT, to which pid_max can be raised at any time. */
#define PIDS (4 * 1024 * 1024)
#define MOST_PASSES 16

/*
 * Each pid has two bits. Linux 5.10 can change them only by adding, which is safe if nobody else
 * changes the same bit in the same direction. So the daemon sets one, and the program the other.
 */
enum {
	MEMBER_BY_FORK = 1,
	MEMBER_BY_LISTING = 2,
	ENTRY_MASK = 3,
	ENTRY_BITS = 2,
	ENTRIES_IN_WORD = 32 / ENTRY_BITS,
};

/*
 * The kernel skips a raw tracepoint's program while that one is under way on the CPU, and in the
 * newest kernels it can be preempted. Running it twice does no harm, so it is attached several
 * times.
 */
#define FOLLOWERS 3

struct follower {
	int program;
	int link;
};

struct members {
	const struct engine *engine;
	const struct scope *scope;
	unsigned users;
	struct map *table; /* by the pids of the daemon's namespace */
	struct follower followers[FOLLOWERS];
};

static GMutex lock; /* guards this list, and their `users` */
static GSList *all_members;

/* For the pid in R0: its entry in R0, the address of its word in R1, and its shift in R2. */
static void emit_entry(struct code *code, const struct members *members)
{
	emit_move(code, R2, R0);
	emit_alu_constant(code, BPF_AND, R2, ENTRIES_IN_WORD - 1);
	emit_alu_constant(code, BPF_MUL, R2, ENTRY_BITS);
	emit_alu_constant(code, BPF_RSH, R0, __builtin_ctz(ENTRIES_IN_WORD));
	emit_alu_constant(code, BPF_AND, R0, PIDS / ENTRIES_IN_WORD - 1);
	emit_alu_constant(code, BPF_LSH, R0, __builtin_ctz(sizeof(uint32_t)));
	emit_shared(code, R1, members->table, 0);
	emit_alu(code, BPF_ADD, R1, R0);
	emit_load(code, sizeof(uint32_t), R0, R1, 0);
	emit_alu(code, BPF_RSH, R0, R2);
	emit_alu_constant(code, BPF_AND, R0, ENTRY_MASK);
}

void emit_unless_member(struct code *code, const struct members *members, struct label target)
{
	emit_local_pid(code, members->engine);
	emit_entry(code, members);
	emit_branch_constant(code, BPF_JEQ, R0, 0, target);
}

/*
 * task_newtask's arguments are the child and the flags of clone. The child's entry is read before
 * the parent's, since the daemon may be entering both just now, in the other order.
 */
static int load_fork_program(const struct members *members, const struct task_layout *layout,
			     GError **error)
{
	owned(code) code = code_new();
	struct label change = code_label(code), end = code_label(code);

	emit_load(code, sizeof(uint64_t), R0, R1, sizeof(uint64_t));
	emit_branch_constant(code, BPF_JSET, R0, CLONE_THREAD, end);
	emit_load(code, sizeof(uint64_t), R0, R1, 0);
	emit_id_of_task(code, layout);
	emit_branch_constant(code, BPF_JEQ, R0, 0, end);
	emit_entry(code, members);
	emit_move(code, R6, R1);
	emit_move(code, R7, R2);
	emit_constant(code, R8, 0);
	emit_alu(code, BPF_SUB, R8, R0);
	emit_unless_member(code, members, change);
	emit_alu_constant(code, BPF_ADD, R8, MEMBER_BY_FORK);

	code_place(code, change);
	emit_branch_constant(code, BPF_JEQ, R8, 0, end);
	emit_alu(code, BPF_LSH, R8, R7);
	emit_atomic_add(code, sizeof(uint32_t), R6, 0, R8);
	code_place(code, end);
	emit_return(code, 0);
	return program_load(code, "fork", BPF_PROG_TYPE_RAW_TRACEPOINT, false, error);
}

static bool follow_forks(struct members *members, GError **error)
{
	g_autofree struct task_layout *layout = task_layout_find(error);

	for (unsigned i = 0; layout && i < FOLLOWERS; i++) {
		struct follower *follower = &members->followers[i];

		follower->program = load_fork_program(members, layout, error);
		if (follower->program < 0)
			return false;
		follower->link = bpf_raw_tracepoint_open("task_newtask", follower->program);
		if (follower->link < 0)
			return refuse_from_kernel(error, errno, "follow new processes");
	}
	return layout;
}

/* Returns whether it is new. */
static bool enter(struct members *members, pid_t pid)
{
	_Atomic uint32_t *word = (_Atomic uint32_t *)members->table->memory + pid / ENTRIES_IN_WORD;
	unsigned shift = pid % ENTRIES_IN_WORD * ENTRY_BITS;

	if (*word >> shift & ENTRY_MASK)
		return false;
	*word |= (uint32_t)MEMBER_BY_LISTING << shift;
	return true;
}

/* A process may have forked before it was entered, so look again until none is new. */
static bool enter_all(struct members *members, const struct scope *scope, GError **error)
{
	bool has_new = true;

	for (int pass = 0; pass < MOST_PASSES && has_new; pass++) {
		g_autoptr(GArray) processes = scope_list(scope, error);

		if (!processes)
			return false;
		has_new = false;
		for (unsigned i = 0; i < processes->len; i++)
			has_new |= enter(members, g_array_index(processes, pid_t, i));
	}
	return true;
}

static void members_free(struct members *members)
{
	for (unsigned i = 0; i < FOLLOWERS; i++) {
		owned_close(&members->followers[i].link);
		owned_close(&members->followers[i].program);
	}
	map_free(members->table);
	g_free(members);
}
DEFINE_OWNED(members, members_free)

static struct members *members_new(const struct engine *engine, const struct scope *scope,
				   GError **error)
{
	struct map *table =
		map_new_shared("members", PIDS / ENTRIES_IN_WORD * sizeof(uint32_t), error);

	if (!table)
		return NULL;

	owned(members) members = g_new(struct members, 1);
	*members = (struct members){.engine = engine, .scope = scope, .users = 1, .table = table};
	for (unsigned i = 0; i < FOLLOWERS; i++)
		members->followers[i] = (struct follower){-1, -1};
	if (!follow_forks(members, error) || !enter_all(members, scope, error))
		return NULL;
	return g_steal_pointer(&members);
}

static struct members *share(const struct scope *scope)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	for (GSList *each = all_members; each; each = each->next) {
		struct members *members = each->data;

		if (members->scope == scope) {
			members->users++;
			return members;
		}
	}
	return NULL;
}

struct members *members_acquire(const struct engine *engine, const struct scope *scope,
				GError **error)
{
	struct members *members = share(scope);

	if (members)
		return members;
	members = members_new(engine, scope, error);

	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	if (members)
		all_members = g_slist_prepend(all_members, members);
	return members;
}

void members_release(struct members *members)
{
	g_mutex_lock(&lock);
	bool is_last = !--members->users;
	if (is_last)
		all_members = g_slist_remove(all_members, members);
	g_mutex_unlock(&lock);
	if (is_last)
		members_free(members);
}

const char *members_fault(const struct members *members)
{
	for (unsigned i = 0; i < FOLLOWERS; i++)
		if (!program_skips(members->followers[i].program))
			return NULL;
	return "the kernel may have kept a fork from it, so it can lack a process of its scope; "
	       "write the scope again";
}
