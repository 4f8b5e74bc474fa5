/*
 * One helper takes the cgroup from an array, which a sleepable program may not use. The other gives
 * the id of the thread's cgroup at a level of the hierarchy, and Linux 5.10 lacks it.
 */
#include "fs/engine/scope/cgroups.h"

#include "fs/engine/bpf/map.h"
#include "fs/system/kernel_error.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <linux/stat.h>
#include <sys/syscall.h>

/* A cgroup's id is its folder's inode number. */
#define ROOT_ID 1

/* A mount may show only a part of the hierarchy, as in a cgroup namespace. */
#define MOST_HIDDEN_LEVELS 64

struct subtree {
	struct map *array; /* or NULL, and then the rest is used */
	uint64_t id;
	unsigned least_level;
	unsigned most_level;
};

static bool fill_array(struct subtree *subtree, int folder, GError **error)
{
	struct map_shape one = {BPF_MAP_TYPE_CGROUP_ARRAY, sizeof(uint32_t), sizeof(folder), 1, 0};
	uint32_t first = 0;

	subtree->array = map_new("cgroup", one, error);
	return subtree->array &&
	       (bpf_map_update_elem(subtree->array->descriptor, &first, &folder, BPF_ANY) == 0 ||
		refuse_from_kernel(error, errno, "give the cgroup to a BPF program"));
}

/* Climbs to the top of the mount. Above that could be anything, even the same hierarchy again. */
static bool find_levels(struct subtree *subtree, int folder, GError **error)
{
	g_autoptr(GString) path = g_string_new(".");

	for (struct statx about;; g_string_append(path, "/.."), subtree->least_level++) {
		if (syscall(SYS_statx, folder, path->str, 0, STATX_INO, &about) < 0)
			return refuse_from_kernel(error, errno, "find the cgroup's place");
		subtree->id = subtree->id ?: about.stx_ino;
		if (about.stx_ino == ROOT_ID) {
			subtree->most_level = subtree->least_level;
			return true;
		}
		if (about.stx_attributes & STATX_ATTR_MOUNT_ROOT ||
		    subtree->least_level == MOST_HIDDEN_LEVELS) {
			subtree->most_level = subtree->least_level + MOST_HIDDEN_LEVELS;
			return true;
		}
	}
}

struct subtree *subtree_new(int folder, bool is_sleepable, GError **error)
{
	struct subtree *subtree = g_new0(struct subtree, 1);

	if (is_sleepable ? find_levels(subtree, folder, error) : fill_array(subtree, folder, error))
		return subtree;
	subtree_free(subtree);
	return NULL;
}

void subtree_free(struct subtree *subtree)
{
	g_clear_pointer(&subtree->array, map_free);
	g_free(subtree);
}

/* The helper gives 0 for a level below the thread's own cgroup. */
static void emit_search_levels(struct code *code, const struct subtree *subtree,
			       struct label outside)
{
	struct label next = code_label(code), inside = code_label(code);

	emit_constant(code, R8, subtree->least_level);
	code_place(code, next);
	emit_move(code, R1, R8);
	emit_call(code, BPF_FUNC_get_current_ancestor_cgroup_id);
	emit_constant(code, R1, subtree->id);
	emit_branch(code, BPF_JEQ, R0, R1, inside);
	if (subtree->most_level > subtree->least_level) {
		emit_branch_constant(code, BPF_JEQ, R0, 0, outside);
		emit_alu_constant(code, BPF_ADD, R8, 1);
		emit_branch_constant(code, BPF_JLE, R8, (int32_t)subtree->most_level, next);
	}
	emit_jump(code, outside);
	code_place(code, inside);
}

void emit_unless_in_subtree(struct code *code, const struct subtree *subtree, struct label target)
{
	if (!subtree->array) {
		emit_search_levels(code, subtree, target);
		return;
	}
	emit_map(code, R1, subtree->array);
	emit_constant(code, R2, 0);
	emit_call(code, BPF_FUNC_current_task_under_cgroup);
	emit_branch_constant(code, BPF_JNE, R0, 1, target);
}
